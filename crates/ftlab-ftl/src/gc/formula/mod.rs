//! The steady state of collection, worked out and not replayed: how many pages of each class of
//! write rate are live in the segments of each age.

mod flows;
mod plan;

pub(super) use plan::lay_out;
