//! Microsoft Research Cambridge: `128166481075232275,rsrch,1,Write,281358336,45056,94872`.

use super::row::op_named;
use super::{Column, Columns, Grammar, Line, Parsed, Place, Record, Role, Row, Spec};
use super::{TimeUnit, Units};
use crate::Op;
use crate::text::number::{self, is_number};
use crate::text::{Fields, Window};

const TICK_NS: u64 = 100;

pub(super) static SPEC: Spec = Spec {
    name: "msr",
    aliases: &[],
    description: "time (100 ns), host, disk, Read or Write, offset (bytes), size (bytes), \
                  response time",
    units: Units::bytes(TimeUnit::Tick),
    recognises,
    grammar: Grammar::Columns(Columns {
        short_cut: Some(short_cut),
        ..Columns::new(COLUMNS, parse)
    }),
};

const COLUMNS: &[Column] = &[
    Column::new("timestamp", Role::Time),
    Column::new("host", Role::Host),
    Column::new("disk", Role::Device),
    Column::new("type", Role::Op),
    Column::new("offset", Role::Address),
    Column::new("size", Role::Size),
    Column::new("response time", Role::Response),
];

fn recognises(fields: Fields) -> bool {
    let named_host = !is_number(fields.get(1));
    let typed = op_named(fields.get(3)).is_some() || fields.len() == 7 && !is_number(fields.get(3));
    fields.len() >= 6 && named_host && typed && is_number(fields.get(2))
}

fn parse<'a>(row: &Row<'a, '_>) -> Parsed<Line<'a>> {
    let record = Record {
        time_ns: match row.units.time {
            TimeUnit::Tick => row.times(0, row.whole(0)?, TICK_NS)?,
            _ => row.time_ns(0)?,
        },
        place: Place::Disk(host(row)?, row.whole(2)?),
        op: row.op(3)?,
        offset: row.offset(4)?,
        size: row.size(5)?,
    };
    row.check_number(6)?;
    row.request(record)
}

/// A line as the publisher wrote it: a time of 18 digits, a plain host's name, and plain numbers.
fn short_cut(text: &Window) -> Option<(Record<'_>, usize)> {
    let [b'1', second @ b'0'..=b'7', third @ b'0'..=b'9', ..] = *text else {
        return None;
    };
    let leading = 100 + u64::from(second - b'0') * 10 + u64::from(third - b'0');
    let at = &mut 3;
    let ticks = number::long_then(text, at, b',').filter(|_| *at == 19)?;
    let name = &text[19..35];
    let host = &name[..name.iter().position(|byte| !byte.is_ascii_alphanumeric())?];
    *at += host.len() + 1;
    if host.is_empty() || text[*at - 1] != b',' {
        return None;
    }
    let disk = number::short_then(text, at, b',')?;
    let (op, length) = match text.get(*at..)? {
        [b'R', b'e', b'a', b'd', b',', ..] => (Op::Read, 5),
        [b'W', b'r', b'i', b't', b'e', b',', ..] => (Op::Write, 6),
        _ => return None,
    };
    *at += length;
    let record = Record {
        time_ns: (leading * 10u64.pow(15) + ticks) * TICK_NS,
        place: Place::Disk(host, disk),
        op,
        offset: number::long_then(text, at, b',')?,
        size: number::short_then(text, at, b',')?,
    };
    let response = text.get(*at..)?;
    let digits = response.iter().position(|byte| !byte.is_ascii_digit())?;
    let ending = match response[digits..] {
        [b'\n', ..] => 1,
        [b'\r', b'\n', ..] => 2,
        _ => return None,
    };
    (digits > 0 && record.is_ordinary()).then_some((record, *at + digits + ending))
}

/// Strict, since a stray character would silently make a volume of its own.
#[inline]
fn host<'a>(row: &Row<'a, '_>) -> Parsed<&'a [u8]> {
    let text = row.fields.get(1);
    let host = text.strip_suffix(b".").unwrap_or(text);
    let allowed = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
    if (1..=255).contains(&host.len()) && host.iter().all(allowed) {
        return Ok(host);
    }
    Err(row.fault(
        1,
        "is not a host's name. Use ASCII letters, digits, '-', '_' and '.'.",
    ))
}
