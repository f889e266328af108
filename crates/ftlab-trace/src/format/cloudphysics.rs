//! CloudPhysics' virtual disks, as CSV: `1,5633898,2a,512,42932745`.

use ftlab_core::Op;

use super::{
    Column, Columns, Grammar, Line, Parsed, Place, Record, Role, Row, Spec, TimeUnit, Units,
};
use crate::text::{Fields, number};

pub(super) static SPEC: Spec = Spec {
    name: "cloudphysics",
    aliases: &[],
    description: "version, time (s), SCSI opcode (hexadecimal), size (bytes), address (sectors)",
    units: Units::mixed(TimeUnit::Second),
    recognises,
    grammar: Grammar::Columns(Columns::new(COLUMNS, parse)),
};

const COLUMNS: &[Column] = &[
    Column::new("version", Role::Other),
    Column::new("time", Role::Time),
    Column::new("op", Role::Op),
    Column::new("size", Role::Size),
    Column::new("lbn", Role::Address),
];

fn recognises(fields: Fields) -> bool {
    let is_version = matches!(number::whole(fields.get(0)), Ok(1 | 2));
    let in_bytes = number::whole(fields.get(3)).is_ok_and(|size| size.is_multiple_of(512));
    fields.len() == 5 && is_version && op(fields.get(2)).is_some() && in_bytes
}

/// The 6-, 10-, 12- and 16-byte commands of SCSI's block command set.
fn op(text: &[u8]) -> Option<Op> {
    match number::hexadecimal(text)? {
        0x08 | 0x28 | 0xa8 | 0x88 => Some(Op::Read),
        0x0a | 0x2a | 0xaa | 0x8a => Some(Op::Write),
        // Write and verify.
        0x2e | 0xae | 0x8e => Some(Op::Write),
        0x35 | 0x91 => Some(Op::Flush),
        _ => None,
    }
}

fn parse<'a>(row: &Row<'a, '_>) -> Parsed<Line<'a>> {
    row.whole(0)?;
    let (time_ns, place) = (row.time_ns(1)?, Place::Number(0));
    let problem = "is not the SCSI opcode of a read (28), a write (2a) or a flush (35). \
                   Correct or remove the line.";
    let op = op(row.fields.get(2)).ok_or_else(|| row.fault(2, problem))?;
    let (size, offset) = (row.size(3)?, row.offset(4)?);
    row.request(match op {
        Op::Flush => Record::flush(time_ns, place),
        _ => Record {
            time_ns,
            place,
            offset,
            size,
            op,
        },
    })
}
