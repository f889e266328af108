//! Lines, fields and numbers, as people and their programs write them. Knows no trace format.

mod fields;
mod lines;
pub(crate) mod number;

pub(crate) use fields::{Cut, Fields, Splitter, words};
pub(crate) use lines::{Lines, MAX_LINE_BYTES, Window};
