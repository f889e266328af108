//! The five columns of MQSim and SSDsim, in nanoseconds: `938513000 4 264719034 16 0`.

use ftlab_core::Op;

use super::short_cut::Usual;
use super::{
    Column, Columns, Format, Grammar, Line, Parsed, Place, Record, Role, Row, SECTOR_BYTES, Spec,
    TimeUnit, Units, disksim, short_cut,
};
use crate::text::number::Flaw;
use crate::text::{Fields, Scan, number};

pub(super) static SPEC: Spec = Spec {
    name: "mqsim",
    aliases: &["ssdsim"],
    description: "time (ns), device, address (sectors), size (sectors), 0 write or 1 read",
    units: Units::sectors(TimeUnit::Nano),
    recognises,
    grammar: Grammar::Columns(Columns {
        yields_to: Some(Format(&disksim::SPEC)),
        short_cut: Some(short_cut::of::<Plain>),
        ..Columns::new(COLUMNS, parse)
    }),
};

const COLUMNS: &[Column] = &[
    Column::new("time", Role::Time),
    Column::new("device", Role::Device),
    Column::new("address", Role::Address),
    Column::new("size", Role::Size),
    Column::new("type", Role::Op),
];

pub(super) fn recognises(fields: Fields) -> bool {
    fields.len() == 5 && fields.iter().take(4).all(number::is_number)
}

fn parse<'a>(row: &Row<'a, '_>) -> Parsed<Line<'a>> {
    row.request(Record {
        time_ns: time_ns(row)?,
        place: Place::Number(row.whole(1)?),
        offset: row.offset(2)?,
        size: row.size(3)?,
        op: op(row)?,
    })
}

/// Five plain numbers, one space apart. Sixteen digits of sectors can't overflow as bytes.
struct Plain;

impl Usual for Plain {
    #[inline(always)]
    fn read<'a>(scan: &mut Scan<'a>) -> Option<Record<'a>> {
        Some(Record {
            time_ns: scan.large_number(b' ')?,
            place: Place::Number(scan.small_number(b' ')?),
            offset: scan.number(b' ')? * SECTOR_BYTES,
            size: scan.number(b' ')? * SECTOR_BYTES,
            op: *[Op::Write, Op::Read].get(usize::from(scan.last_digit()?))?,
        })
    }
}

fn time_ns(row: &Row) -> Parsed<u64> {
    if row.units.time != TimeUnit::Nano {
        return row.time_ns(0);
    }
    number::whole(row.fields.get(0)).map_err(|flaw| match flaw {
        Flaw::Fractional | Flaw::Grouped => row.fault(
            0,
            "is not a plain whole number of nanoseconds. For milliseconds, give --format disksim.",
        ),
        _ => row.fault(0, flaw.explain()),
    })
}

fn op(row: &Row) -> Parsed<Op> {
    match number::whole(row.fields.get(4)) {
        Ok(0) => Ok(Op::Write),
        Ok(1) => Ok(Op::Read),
        _ => Err(row.fault(
            4,
            "is not 0 (write) or 1 (read). Correct the line, or give --format disksim \
             (flags and milliseconds) or --format tencent (a volume last).",
        )),
    }
}
