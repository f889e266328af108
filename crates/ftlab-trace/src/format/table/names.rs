//! Which of a table's columns is which, going by its header.

use super::columns::{TIME, VOLUME};
use crate::error::quote;
use crate::format::column_map::COLUMNS;
use crate::format::row::is_one_of;
use crate::format::{Column, Parsed, Problem, Role, header};
use crate::text::Fields;

/// Each with its own names, in order of preference.
pub const ROLES: [(Column, &str); COLUMNS] = [
    (
        Column::new("time", Role::Time),
        "arrival_ns arrival time timestamp",
    ),
    (Column::new("op", Role::Op), "op"),
    (Column::new("offset", Role::Address), "offset"),
    (Column::new("size", Role::Size), "size"),
    (Column::new("volume", Role::Device), "volume"),
    (Column::new("fua", Role::Flag), "fua"),
    (Column::new("hint", Role::Flag), "hint"),
];

/// Names that leave no doubt, unless another column may be the same thing.
const TIMES: &str = "ts arrivaltime arrivaltimestamp datetime";
const VOLUMES: &str = "volumeid vol disk diskid disknum disknumber device deviceid dev devno \
                       drive lun asu";

pub fn text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}

/// The column that the user means by a name, or by a number from 1.
pub fn given(column: &str, width: usize, header: Option<Fields>) -> Option<usize> {
    match column.parse::<usize>() {
        Ok(number) => number.checked_sub(1).filter(|&at| at < width),
        Err(_) => header?
            .iter()
            .position(|name| name.eq_ignore_ascii_case(column.as_bytes())),
    }
}

/// The column that has one of the role's own names, however it is spelled, and no other role.
pub fn own(role: usize, header: Fields, taken: &[Option<usize>]) -> Option<usize> {
    let free = || {
        header
            .iter()
            .enumerate()
            .filter(|(at, _)| !taken.contains(&Some(*at)))
    };
    let found = ROLES[role].1.split(' ').find_map(|own| {
        let exact = free().find(|(_, name)| is_one_of(name, own));
        exact.or_else(|| free().find(|(_, name)| header::bare(&text(name)) == own))
    });
    found.map(|(at, _)| at)
}

/// A column that may hold the times or the volumes is used or asked about, and never ignored.
pub fn likely(role: usize, header: Fields, taken: &[Option<usize>]) -> Parsed<Option<usize>> {
    let (roles, plain): (&[_], _) = match role {
        TIME => (&[Role::Time], TIMES),
        VOLUME => (&[Role::Device, Role::Host], VOLUMES),
        _ => return Ok(None),
    };
    let is_plain = |at: usize| is_one_of(header::bare(&text(header.get(at))).as_bytes(), plain);
    let may_be = |&at: &usize| {
        let role = header::role(&text(header.get(at)));
        !taken.contains(&Some(at)) && (is_plain(at) || role.is_some_and(|it| roles.contains(&it)))
    };
    match (0..header.len()).filter(may_be).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [only] if is_plain(only) => Ok(Some(only)),
        ref several => {
            let names: Vec<_> = several
                .iter()
                .take(5)
                .map(|&at| quote(header.get(at)))
                .collect();
            Err(Problem::File(format!(
                "the column {} may be each request's {key}. In trace.columns, give {key}=NAME to \
                 use it, or {key}=none to do without.",
                names.join(" or "),
                key = ROLES[role].0.name
            )))
        }
    }
}
