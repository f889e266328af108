//! Tencent's cloud block storage: `1538323199,105352008,584,1,1576`.

use ftlab_core::Op;

use super::{
    Column, Columns, Grammar, Line, Parsed, Place, Record, Role, Row, Spec, TimeUnit, Units,
};
use crate::text::{Fields, number};

pub(super) static SPEC: Spec = Spec {
    name: "tencent",
    aliases: &[],
    description: "time (Unix s), address (sectors), size (sectors), 0 read or 1 write, volume",
    units: Units::sectors(TimeUnit::Second),
    recognises,
    grammar: Grammar::Columns(Columns::new(COLUMNS, parse)),
};

const COLUMNS: &[Column] = &[
    Column::new("timestamp", Role::Time),
    Column::new("offset", Role::Address),
    Column::new("size", Role::Size),
    Column::new("type", Role::Op),
    Column::new("volume", Role::Device),
];

/// MQSim's lines are five numbers too, but seldom open with a date, and never have such a device.
fn recognises(fields: Fields) -> bool {
    let at_least = |index, least| number::whole(fields.get(index)).is_ok_and(|n| n >= least);
    let is_date = at_least(0, 1_000_000_000) && !at_least(0, 4_000_000_000);
    let is_op = matches!(number::whole(fields.get(3)), Ok(0 | 1));
    fields.len() == 5 && is_op && (is_date || at_least(1, 1 << 16))
}

fn parse<'a>(row: &Row<'a, '_>) -> Parsed<Line<'a>> {
    row.request(Record {
        time_ns: row.time_ns(0)?,
        offset: row.offset(1)?,
        size: row.size(2)?,
        op: match number::whole(row.fields.get(3)) {
            Ok(0) => Op::Read,
            Ok(1) => Op::Write,
            _ => return Err(row.fault(3, "is not 0 (read) or 1 (write). Correct the line.")),
        },
        place: Place::Number(row.whole(4)?),
    })
}
