//! WECO (Tjioe et al.): a victim policy, a placement policy, and the schemes with both in place.

mod hot_table;
mod victim;

pub use hot_table::{BY_HOT_TABLE, HOT_TABLE};
pub use victim::{BY_SCORE, SCORE};

use ftlab_ftl::Scheme;

use crate::dftl::DFTL;
use crate::page::PAGE;

const PARTS: &[(&str, &str)] = &[
    ("gc.victim", "weco"),
    ("gc.separation", "weco"),
    ("placement.policy", "none"),
];

pub const WECO_PAGE: Scheme = Scheme {
    about: PAGE.about.renamed(
        "weco-page",
        "page, with victims chosen by wear too, and hot pages kept apart from cold ones.",
    ),
    fixes: PARTS,
    ..PAGE
};

pub const WECO_DFTL: Scheme = Scheme {
    about: DFTL.about.renamed(
        "weco-dftl",
        "dftl, with victims chosen by wear too, and hot pages kept apart from cold ones.",
    ),
    fixes: PARTS,
    ..DFTL
};
