//! Alibaba's cloud block storage: `0,R,126703644672,4096,1577808000000626`.

use super::row::op_named;
use super::{Column, Columns, Grammar, Line, Parsed, Place, Record, Role, Row, Spec};
use super::{TimeUnit, Units};
use crate::text::Fields;
use crate::text::number;

pub(super) static SPEC: Spec = Spec {
    name: "alibaba",
    aliases: &[],
    description: "device, R or W, offset (bytes), size (bytes), time (Unix µs)",
    units: Units::bytes(TimeUnit::Micro),
    recognises,
    grammar: Grammar::Columns(Columns::new(COLUMNS, parse)),
};

const COLUMNS: &[Column] = &[
    Column::new("device", Role::Device),
    Column::new("opcode", Role::Op),
    Column::new("offset", Role::Address),
    Column::new("length", Role::Size),
    Column::new("timestamp", Role::Time),
];

/// Many a table has these columns; only a date in microseconds says what its units are.
fn recognises(fields: Fields) -> bool {
    let is_date = number::whole(fields.get(4)).is_ok_and(|time| time.checked_ilog10() == Some(15));
    fields.len() == 5 && op_named(fields.get(1)).is_some() && is_date
}

fn parse<'a>(row: &Row<'a, '_>) -> Parsed<Line<'a>> {
    row.request(Record {
        place: Place::Number(row.whole(0)?),
        op: row.op(1)?,
        offset: row.offset(2)?,
        size: row.size(3)?,
        time_ns: row.time_ns(4)?,
    })
}
