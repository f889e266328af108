//! The trace formats. Each is one file that fills in a [`Spec`], and one entry in [`FORMATS`].

mod alibaba;
mod biosnoop;
mod blkparse;
pub(crate) mod blktrace;
mod cloudphysics;
mod column_map;
mod columns;
pub(crate) mod detect;
mod disksim;
mod etw;
mod fio;
mod fiu;
mod header;
mod mqsim;
mod msr;
mod names;
pub mod options;
mod record;
mod row;
mod short_cut;
mod spc;
mod systor;
mod table;
mod tencent;
mod titles;
mod tracepoint;
mod units;
mod volumes;

use std::fmt;

use crate::Options;
use crate::text::Fields;
pub use column_map::ColumnMap;
use columns::{Columns, ColumnsParser};
pub(crate) use record::{Aside, LEAD_NS, MAX_SIZE};
pub(crate) use record::{Line, Notes, Parsed, Place, Problem, Record, TOO_LONG};
use row::{Column, Role, Row};
pub(crate) use short_cut::ShortCut;
pub use table::{RowFilter, Thousands};
pub use units::{TimeUnit, Units};
pub(crate) use volumes::{MAX_VOLUMES, Volumes, folded};

/// In the order that users see them.
static FORMATS: [Format; 16] = [
    Format(&spc::SPEC),
    Format(&msr::SPEC),
    Format(&mqsim::SPEC),
    Format(&disksim::SPEC),
    Format(&fiu::SPEC),
    Format(&blkparse::SPEC),
    Format(&blktrace::SPEC),
    Format(&tracepoint::SPEC),
    Format(&biosnoop::SPEC),
    Format(&fio::SPEC),
    Format(&cloudphysics::SPEC),
    Format(&etw::SPEC),
    Format(&alibaba::SPEC),
    Format(&tencent::SPEC),
    Format(&systor::SPEC),
    Format(&table::SPEC),
];

pub(crate) const SECTOR_BYTES: u64 = 512;

struct Spec {
    name: &'static str,
    aliases: &'static [&'static str],
    description: &'static str,
    units: Units,
    /// Whether a line has this format's shape. Lenient, so that parsing gets to name a bad field.
    recognises: fn(Fields) -> bool,
    grammar: Grammar,
}

enum Grammar {
    /// Every line is a request, with the same columns.
    Columns(Columns),
    /// Lines are of several kinds, or earlier ones say how to read later ones.
    Lines {
        /// Whether a line above the requests gives the format away.
        announces: fn(Fields) -> bool,
        parser: fn(Units, &Options) -> Box<dyn Parser>,
    },
    Binary,
}

/// Reads one file's lines, in order.
pub(crate) trait Parser {
    fn parse<'a>(&'a mut self, line: &'a [u8]) -> Parsed<Line<'a>>;

    /// Those of the lines so far.
    fn units(&self) -> Units;

    fn unstated(&self) -> Unstated {
        Unstated::default()
    }

    /// The time's field, counted from 1; `None` if the lines so far have had no times.
    fn time_field(&self) -> Option<usize>;

    /// The fields of the line just parsed.
    fn fields<'a>(&'a self, line: &'a [u8]) -> Fields<'a>;

    /// Why there has been no request, if more is known than that.
    fn why_empty(&self) -> Option<String> {
        None
    }
}

/// The units that are only assumed, since other programs write the same columns in others.
#[derive(Clone, Copy, Default)]
pub(crate) struct Unstated {
    pub time: bool,
    pub offset: bool,
    pub size: bool,
}

/// What a whole file's times look like.
pub(crate) struct Times {
    pub mean_gap_ns: u64,
    pub all_whole_ms: bool,
}

/// A kind of trace file.
#[derive(Clone, Copy)]
pub struct Format(&'static Spec);

impl Format {
    pub fn all() -> &'static [Format] {
        &FORMATS
    }

    /// Finds a format by its name or an alias, in any letter case.
    pub fn named(name: &str) -> Option<Format> {
        let matches = |known: &&str| known.eq_ignore_ascii_case(name.trim());
        let mut formats = FORMATS.into_iter();
        formats.find(|format| matches(&format.0.name) || format.0.aliases.iter().any(matches))
    }

    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// One line with the columns and their units.
    pub fn description(self) -> &'static str {
        self.0.description
    }

    /// Whether [`Options::event`] matters.
    pub fn has_events(self) -> bool {
        [
            &blkparse::SPEC,
            &blktrace::SPEC,
            &tracepoint::SPEC,
            &biosnoop::SPEC,
        ]
        .map(Format)
        .contains(&self)
    }

    /// What its records' times are where the file's clock reads 0.
    pub(crate) fn zero_ns(self) -> u64 {
        let stamps_completions = [&etw::SPEC, &biosnoop::SPEC].map(Format).contains(&self);
        if stamps_completions { LEAD_NS } else { 0 }
    }

    /// Whether its publisher's clock is known to count whole seconds.
    pub(crate) fn is_coarse(self) -> bool {
        [&cloudphysics::SPEC, &tencent::SPEC]
            .map(Format)
            .contains(&self)
    }

    pub(crate) fn is_binary(self) -> bool {
        matches!(self.0.grammar, Grammar::Binary)
    }

    pub(crate) fn units(self, options: &Options) -> Units {
        Units {
            time: options.time_unit.unwrap_or(self.0.units.time),
            offset: options.offset_unit.unwrap_or(self.0.units.offset),
            size: options.size_unit.unwrap_or(self.0.units.size),
        }
    }

    /// `None` for a binary format. `provisional` says that the format was detected from the first
    /// lines alone.
    pub(crate) fn parser(self, options: &Options, provisional: bool) -> Option<Box<dyn Parser>> {
        let units = self.units(options);
        match &self.0.grammar {
            Grammar::Columns(columns) => {
                Some(Box::new(ColumnsParser::new(columns, units, provisional)))
            }
            Grammar::Lines { parser, .. } => Some(parser(units, options)),
            Grammar::Binary => None,
        }
    }

    pub(crate) fn short_cut(self, options: &Options) -> Option<ShortCut> {
        let short_cut = self.columns()?.short_cut;
        // A scan casts bytes to words.
        short_cut.filter(|_| cfg!(target_endian = "little") && self.units(options) == self.0.units)
    }

    /// Why, having read a whole file, detection should ask rather than settle on this format.
    pub(crate) fn doubt(self, times: &Times) -> Option<&'static str> {
        (self.columns()?.doubt)(times)
    }

    fn columns(self) -> Option<&'static Columns> {
        match &self.0.grammar {
            Grammar::Columns(columns) => Some(columns),
            _ => None,
        }
    }
}

impl PartialEq for Format {
    fn eq(&self, other: &Format) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Format {}

impl fmt::Debug for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
