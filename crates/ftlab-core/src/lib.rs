//! What all of ftlab shares. It knows nothing of flash.

mod error;
pub mod numbers;
mod request;
mod rng;
mod scatter;
pub mod settings;
pub mod table;
pub mod units;
pub mod warning;
pub mod words;

pub use error::{Error, Result};
pub use request::{Op, Request};
pub use rng::Rng;
pub use scatter::scatter;

/// Keeps rare work from swelling the function that it is part of.
#[inline(never)]
pub fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
    work()
}
