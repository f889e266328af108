//! DiskSim's five columns, in milliseconds: `7961.833 0 20228336 8 0`.

use ftlab_core::Op;

use super::short_cut::Usual;
use super::{
    Column, Columns, Grammar, Line, Parsed, Place, Record, Role, Row, SECTOR_BYTES, Spec, TimeUnit,
    Times, Units, mqsim, short_cut,
};
use crate::text::{Fields, Scan, number};

const READ_FLAG: u64 = 1;

pub(super) static SPEC: Spec = Spec {
    name: "disksim",
    aliases: &[],
    description: "time (ms), device, address (sectors), size (sectors), \
                  flags (hexadecimal; odd is a read)",
    units: Units::sectors(TimeUnit::Milli),
    recognises,
    grammar: Grammar::Columns(Columns {
        doubt,
        short_cut: Some(short_cut::of::<Plain>),
        ..Columns::new(COLUMNS, parse)
    }),
};

const COLUMNS: &[Column] = &[
    Column::new("time", Role::Time),
    Column::new("device", Role::Device),
    Column::new("address", Role::Address),
    Column::new("size", Role::Size),
    Column::new("flags", Role::Op),
];

/// Only a fraction tells these milliseconds from MQSim's nanoseconds.
fn recognises(fields: Fields) -> bool {
    number::shows_fraction(fields.get(0)) && mqsim::recognises(fields)
}

/// A table of floats writes nanoseconds as `938513000.0`, which would run a million times slow.
fn doubt(times: &Times) -> Option<&'static str> {
    (times.all_whole_ms && times.mean_gap_ns >= 1_000_000_000).then_some(
        "the times have a decimal point but are all whole and far apart, so their unit is unclear. \
         Give --format mqsim for nanoseconds or --format disksim for milliseconds.",
    )
}

fn parse<'a>(row: &Row<'a, '_>) -> Parsed<Line<'a>> {
    row.request(Record {
        time_ns: row.time_ns(0)?,
        place: Place::Number(row.whole(1)?),
        offset: row.offset(2)?,
        size: row.size(3)?,
        op: op(row)?,
    })
}

/// Plain numbers, one space apart, with a point in the time and one digit of flags.
struct Plain;

impl Usual for Plain {
    #[inline(always)]
    fn read<'a>(scan: &mut Scan<'a>) -> Option<Record<'a>> {
        Some(Record {
            time_ns: scan.decimal::<6>(Some(b' '))?,
            place: Place::Number(scan.small_number(b' ')?),
            offset: scan.number(b' ')? * SECTOR_BYTES,
            size: scan.number(b' ')? * SECTOR_BYTES,
            op: [Op::Write, Op::Read][(u64::from(scan.last_digit()?) & READ_FLAG) as usize],
        })
    }
}

fn op(row: &Row) -> Parsed<Op> {
    let text = row.fields.get(4);
    // A table of floats writes the flags as `1.0`; the lowest bit is the same in either base.
    match number::hexadecimal(text).or_else(|| number::whole(text).ok()) {
        Some(flags) if flags & READ_FLAG != 0 => Ok(Op::Read),
        Some(_) => Ok(Op::Write),
        None => Err(row.fault(
            4,
            "is not a hexadecimal number. Write 1 for a read and 0 for a write.",
        )),
    }
}
