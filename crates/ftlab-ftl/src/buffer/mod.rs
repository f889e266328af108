//! Data pages in RAM: a write buffer in front of any FTL, and the store that a scheme's own uses.

mod blocks;
mod held;
mod in_front;
mod settings;
mod store;

pub use in_front::{check, in_front_of};
pub use settings::*;
pub use store::PageStore;
