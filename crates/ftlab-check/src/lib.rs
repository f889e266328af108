//! Seeded property tests for any scheme, built on the engine's public interface alone.
//!
//! Call [`check`] from a test. One seed picks a [`Case`]; the drive's run of it is a [`Record`];
//! separate checkers judge that, and panic at the first fault.
//!
//! `FTLAB_CASES=N` runs N cases in each test, and `FTLAB_SEED=S` only the case S.

pub mod block_mapped;
mod case;
mod logged;
pub mod page_mapped;
mod record;
mod seeds;
pub mod universal;

use ftlab_ftl::Scheme;

pub use case::{Case, schemes};
pub use record::Record;
pub use seeds::for_each_case;

/// Puts a scheme through the checks that hold for every scheme.
pub fn check(scheme: &'static Scheme) {
    for_each_case(scheme, |case| {
        let record = Record::of(&case);
        universal::check(&case, &record);
        record.collected()
    });
}
