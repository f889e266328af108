//! Your own FTLs. `docs/own-ftl.md` walks through the example.

pub mod ring;

/// Those listed here can be named by `--ftl`.
pub const SCHEMES: &[&ftlab_sim::ftl::Scheme] = &[
    // &ring::SCHEME,
];
