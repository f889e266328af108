//! Typed access to a line's fields, with errors that name the field.

use ftlab_core::Op;

use super::record::LEAD_NS;
use super::{Line, Parsed, Place, Problem, Record, Units};
use crate::error::quote;
use crate::text::number::Flaw;
use crate::text::{Fields, number};

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub name: &'static str,
    pub role: Role,
}

impl Column {
    pub const UNUSED: Column = Column::new("unused", Role::Other);

    pub const fn new(name: &'static str, role: Role) -> Column {
        Column { name, role }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Time,
    Host,
    Device,
    Address,
    Size,
    Op,
    Flag,
    Response,
    Other,
}

pub(super) struct Row<'a, 'c> {
    pub columns: &'c [Column],
    pub units: Units,
    pub fields: Fields<'a>,
}

impl<'a> Row<'a, '_> {
    #[inline(always)]
    pub fn whole(&self, index: usize) -> Parsed<u64> {
        self.checked(index, number::whole(self.fields.get(index)))
    }

    #[inline(always)]
    pub fn offset(&self, index: usize) -> Parsed<u64> {
        self.times(index, self.whole(index)?, self.units.offset)
    }

    #[inline(always)]
    pub fn size(&self, index: usize) -> Parsed<u64> {
        self.times(index, self.whole(index)?, self.units.size)
    }

    /// A count of `unit`s, in decimal or after `0x`.
    #[inline(always)]
    pub fn in_either_base(&self, index: usize, unit: u64) -> Parsed<u64> {
        let text = self.fields.get(index);
        let count = match number::after_0x(text) {
            None => number::whole(text),
            Some(digits) if digits.len() > 16 => Err(Flaw::TooLarge),
            Some(_) => number::hexadecimal(text).ok_or(Flaw::Malformed),
        };
        self.times(index, self.checked(index, count)?, unit)
    }

    /// The field's `count` of some larger unit, converted.
    #[inline(always)]
    pub fn times(&self, index: usize, count: u64, unit: u64) -> Parsed<u64> {
        self.checked(index, count.checked_mul(unit).ok_or(Flaw::TooLarge))
    }

    #[inline(always)]
    pub fn time_ns(&self, index: usize) -> Parsed<u64> {
        // Spreadsheets separate with semicolons just where the comma is the decimal mark.
        let decimal_comma = self.fields.separator() == b';';
        let text = self.fields.get(index);
        self.checked(index, self.units.time.parse_ns(text, decimal_comma))
    }

    /// When a request began that took so long, and completed at the time in this field.
    pub fn began_ns(&self, index: usize, took_ns: u64) -> Parsed<u64> {
        let done_ns = self.time_ns(index)?.saturating_add(LEAD_NS);
        Ok(done_ns.saturating_sub(took_ns))
    }

    #[inline(always)]
    pub fn op(&self, index: usize) -> Parsed<Op> {
        let problem = "is not read, write or trim (or r, w or t). Correct or remove the line.";
        op_named(self.fields.get(index)).ok_or_else(|| self.fault(index, problem))
    }

    /// Linux's major number, with the minor number in the next field.
    pub fn device(&self, index: usize) -> Parsed<Place<'static>> {
        let number = |index| {
            let value = u32::try_from(self.whole(index)?);
            self.checked(index, value.map_err(|_| Flaw::TooLarge))
        };
        Ok(Place::Device(number(index)?, number(index + 1)?))
    }

    /// For a field that is not used, since damage there may have swallowed other requests.
    #[inline(always)]
    pub fn check_number(&self, index: usize) -> Parsed<()> {
        let is_number = number::is_number(self.fields.get(index));
        self.checked(index, is_number.then_some(()).ok_or(Flaw::Malformed))
    }

    /// Checks the limits.
    #[inline(always)]
    pub fn request(&self, record: Record<'a>) -> Parsed<Line<'a>> {
        self.within_limits(record).map(Line::Request)
    }

    #[inline(always)]
    pub fn within_limits(&self, record: Record<'a>) -> Parsed<Record<'a>> {
        let Some((role, problem)) = record.excess() else {
            return Ok(record);
        };
        let index = self.columns.iter().position(|column| column.role == role);
        let problem = format!("{problem}. Check its unit, or remove the line.");
        Err(self.fault(index.unwrap_or_default(), &problem))
    }

    #[inline(always)]
    fn checked<T>(&self, index: usize, value: Result<T, Flaw>) -> Parsed<T> {
        value.map_err(|flaw| self.fault(index, flaw.explain()))
    }

    #[cold]
    pub fn fault(&self, index: usize, problem: &str) -> Problem {
        let name = self.columns.get(index).unwrap_or(&Column::UNUSED).name;
        let value = quote(self.fields.get(index));
        Problem::Line(format!("field {} ({name}) {value} {problem}", index + 1))
    }

    #[cold]
    pub fn miscount(&self) -> Problem {
        Problem::Line(format!(
            "expected {} fields ({}) but found {} in {}. Correct or remove the line.",
            self.columns.len(),
            names(self.columns),
            self.fields.len(),
            quote(self.fields.line()),
        ))
    }
}

/// Names the columns of a line whose fields have no fixed places.
pub(super) fn place(columns: &mut Vec<Column>, named: &[(usize, &'static str, Role)]) {
    columns.clear();
    for &(index, name, role) in named {
        columns.resize(columns.len().max(index + 1), Column::UNUSED);
        columns[index] = Column::new(name, role);
    }
}

pub(super) fn names(columns: &[Column]) -> String {
    let names: Vec<_> = columns.iter().map(|column| column.name).collect();
    names.join(", ")
}

#[inline(always)]
pub(super) fn op_named(text: &[u8]) -> Option<Op> {
    match text {
        b"r" | b"R" | b"Read" | b"read" => Some(Op::Read),
        b"w" | b"W" | b"Write" | b"write" => Some(Op::Write),
        b"t" | b"T" => Some(Op::Trim),
        _ => op_in_any_case(text),
    }
}

#[inline(never)]
fn op_in_any_case(text: &[u8]) -> Option<Op> {
    let mut ops = [Op::Read, Op::Write, Op::Trim].into_iter();
    ops.find(|op| text.eq_ignore_ascii_case(op.name().as_bytes()))
}

/// Whether `text` is one of the `names`, which spaces separate, in any letter case.
pub(super) fn is_one_of(text: &[u8], names: &str) -> bool {
    let mut names = names.split(' ');
    names.any(|name| text.eq_ignore_ascii_case(name.as_bytes()))
}
