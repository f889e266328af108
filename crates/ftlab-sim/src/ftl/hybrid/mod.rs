//! Schemes that map whole blocks, most with a few log blocks that take the updates.

use super::Scheme;

pub const SCHEMES: &[&Scheme] = &[];
