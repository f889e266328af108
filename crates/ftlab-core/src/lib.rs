//! What all of ftlab shares. It knows nothing of flash.

mod error;
mod level;
pub mod numbers;
mod permutation;
mod request;
mod rng;
pub mod settings;
pub mod table;
pub mod units;
pub mod warning;
pub mod words;

pub use error::{Error, Result};
pub use level::is_level;
pub use permutation::Permutation;
pub use request::{Op, Request};
pub use rng::Rng;

/// Keeps rare work from swelling the function that it is part of.
#[inline(never)]
pub fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
    work()
}
