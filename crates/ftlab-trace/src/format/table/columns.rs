//! Reads a table's rows, once it is known where its columns are.

use std::time::UNIX_EPOCH;

use ftlab_core::{Op, Request};

use super::filter;
use super::thousands::{Thousands, ungrouped};
use crate::format::column_map::COLUMNS;
use crate::format::row::{is_one_of, op_named};
use crate::format::{Column, ColumnMap, Line, Notes, Parsed, Place, Problem, Record, Row};
use crate::text::number::Flaw;
use crate::text::{Fields, number};

pub const TIME: usize = 0;
pub const OP: usize = 1;
pub const OFFSET: usize = 2;
pub const SIZE: usize = 3;
pub const VOLUME: usize = 4;
const FUA: usize = 5;
const HINT: usize = 6;

const LONGEST_VOLUME: usize = 255;

pub struct Columns {
    /// Where each column is, by [`TIME`] and the others.
    pub at: [Option<usize>; COLUMNS],
    pub columns: Vec<Column>,
    pub knows_time_unit: bool,
    pub filter: filter::Placed,
    pub thousands: Option<Thousands>,
}

/// The number of fields, with any empty ones at the end.
pub fn width(fields: Fields) -> usize {
    let separator = fields.separator();
    let line = fields.line().iter().rev();
    let tail = line.take_while(|&&byte| byte == separator || b" \"".contains(&byte));
    fields.len()
        + tail
            .filter(|&&byte| byte == separator && byte != b' ')
            .count()
}

impl Columns {
    pub fn read<'a>(&self, row: &Row<'a, '_>, map: &ColumnMap) -> Parsed<Line<'a>> {
        let count = row.fields.len();
        if count != self.columns.len() && !(count..=width(row.fields)).contains(&self.columns.len())
        {
            return Err(row.miscount());
        }
        if !self.filter.keeps(row.fields) {
            return Ok(Line::Other);
        }
        let at = |role: usize| self.at[role].unwrap_or_default();
        let (op, mut notes) = op(row, at(OP), map)?;
        notes.fua |= self.at[FUA].map_or(Ok(false), |at| flag(row, at))?;
        if let Some(at) = self.at[HINT].filter(|_| op == Op::Write) {
            notes.hint = hint(row, at)?;
        }
        let time_ns = self.at[TIME].map_or(Ok(0), |at| self.time_ns(row, at))?;
        let place = self.at[VOLUME].map_or(Ok(Place::Number(0)), |at| volume(row, at))?;
        let record = row.within_limits(match op {
            Op::Flush => Record::flush(time_ns, place),
            _ => Record {
                time_ns,
                place,
                offset: self.amount(row, at(OFFSET), row.units.offset)?,
                size: self.amount(row, at(SIZE), row.units.size)?,
                op,
            },
        });
        Ok(Line::Noted(record?, notes))
    }

    #[inline(always)]
    fn amount(&self, row: &Row, at: usize, unit: u64) -> Parsed<u64> {
        let text = row.fields.get(at);
        row.in_either_base(at, unit).or_else(|problem| {
            if let Some(number) = ungrouped(text, self.thousands) {
                let count = number::whole(&number).map_err(|flaw| row.fault(at, flaw.explain()));
                return row.times(at, count?, unit);
            }
            let is_grouped = number::whole(text) == Err(Flaw::Grouped);
            Err(if is_grouped {
                grouped(row, at)
            } else {
                problem
            })
        })
    }

    fn time_ns(&self, row: &Row, at: usize) -> Parsed<u64> {
        let text = row.fields.get(at);
        if text.get(4) == Some(&b'-') && text.get(7) == Some(&b'-') {
            let problem = "is not a date such as 2024-01-05 12:30:00.25, in UTC or with no zone. \
                           Convert the column to UTC, or correct the line.";
            return date_ns(text).ok_or_else(|| row.fault(at, problem));
        }
        let (ungrouped, mark) = (
            ungrouped(text, self.thousands),
            self.thousands.map(Thousands::mark),
        );
        let number = ungrouped.as_deref().unwrap_or(text);
        if mark.is_some_and(|mark| number.contains(&mark[0])) {
            let problem = "has the mark of trace.thousands out of place. Correct one of them.";
            return Err(row.fault(at, problem));
        }
        let decimal_comma = mark.is_some() || row.fields.separator() == b';';
        let time_ns =
            row.units
                .time
                .parse_ns(number, decimal_comma)
                .map_err(|flaw| match flaw {
                    Flaw::Grouped => grouped(row, at),
                    _ => row.fault(at, flaw.explain()),
                })?;
        if !self.knows_time_unit {
            let problem = "nothing says what unit the times are in. \
                           Set trace.time_unit to ns, us, ms or s.";
            return Err(Problem::File(problem.into()));
        }
        Ok(time_ns)
    }
}

#[cold]
fn grouped(row: &Row, at: usize) -> Problem {
    let mark = if row.fields.get(at).contains(&b'.') {
        "dot"
    } else {
        "comma"
    };
    let problem = format!("may have a thousands separator. If so, set trace.thousands={mark}.");
    // Skipping would keep only the small numbers.
    let (Problem::Line(problem) | Problem::File(problem)) = row.fault(at, &problem);
    Problem::File(problem)
}

fn date_ns(text: &[u8]) -> Option<u64> {
    let text = str::from_utf8(text).ok().filter(|text| text.is_ascii())?;
    let text = text.to_ascii_uppercase();
    let mut zones = ["Z", "+00:00", "+0000", " UTC"].into_iter();
    let local = zones
        .find_map(|zone| text.strip_suffix(zone))
        .unwrap_or(&text);
    // The library lets some text after the seconds pass.
    let is_fraction = |byte: u8| byte.is_ascii_digit() || byte == b'.';
    let date = Some(local).filter(|local| local.bytes().skip(19).all(is_fraction))?;
    let since = humantime::parse_rfc3339_weak(date)
        .ok()?
        .duration_since(UNIX_EPOCH);
    since.ok()?.as_nanos().try_into().ok()
}

pub fn op(row: &Row, at: usize, map: &ColumnMap) -> Parsed<(Op, Notes)> {
    let text = row.fields.get(at);
    let op = match map.op(text).or_else(|| op_named(text)) {
        Some(op) => op,
        None if is_one_of(text, "flush f sync") => Op::Flush,
        None if is_one_of(text, "discard d unmap") => Op::Trim,
        None => {
            let problem = "is not read, write, trim or flush. \
                           Add the table's own codes to trace.columns, as in read=0,write=1.";
            let op = rwbs(text).ok_or_else(|| row.fault(at, problem))?;
            return Ok((op, Notes::of_rwbs(text)));
        }
    };
    Ok((op, Notes::default()))
}

fn flag(row: &Row, at: usize) -> Parsed<bool> {
    match row.fields.get(at) {
        text if is_one_of(text, "1 1.0 true yes") => Ok(true),
        text if text.is_empty() || is_one_of(text, "0 0.0 false no") => Ok(false),
        _ => Err(row.fault(at, "is not 1, 0, true or false. Correct it.")),
    }
}

fn hint(row: &Row, at: usize) -> Parsed<u8> {
    match number::whole(row.fields.get(at)) {
        Ok(hint) if hint <= Request::HIGHEST_HINT.into() => Ok(hint as u8),
        _ if row.fields.get(at).is_empty() => Ok(0),
        _ => Err(row.fault(
            at,
            "is not a whole number from 0 to 250. Correct it, or give hint=none in trace.columns.",
        )),
    }
}

/// Linux's flags, such as `WS` or `RA`: perhaps a flush first, one operation, and what qualifies it.
fn rwbs(text: &[u8]) -> Option<Op> {
    let flags = text.to_ascii_uppercase();
    let (op, rest) = match flags.as_slice() {
        [b'F', b'N' | b'F', rest @ ..] => (Op::Flush, rest),
        [b'F', b'W', rest @ ..] | [b'W', rest @ ..] => (Op::Write, rest),
        [b'R', rest @ ..] => (Op::Read, rest),
        [b'D', rest @ ..] => (Op::Trim, rest),
        _ => return None,
    };
    rest.iter().all(|flag| b"FASM".contains(flag)).then_some(op)
}

fn volume<'a>(row: &Row<'a, '_>, at: usize) -> Parsed<Place<'a>> {
    let text = row.fields.get(at);
    let text = text.strip_suffix(b".").unwrap_or(text);
    match number::whole(text) {
        Ok(number) => Ok(Place::Number(number)),
        // It would not show, and would make a volume of its own.
        Err(_) if text.iter().any(u8::is_ascii_control) => {
            Err(row.fault(at, "has a control character. Remove it."))
        }
        Err(_) if (1..=LONGEST_VOLUME).contains(&text.len()) => Ok(Place::Name(text)),
        Err(_) => Err(row.fault(
            at,
            "is not a number, or a name of 1 to 255 bytes. Correct it.",
        )),
    }
}
