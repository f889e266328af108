//! A scheme's caches and buffer stay within `mapping.cache`.

use ftlab_ftl::MAPPING;

use crate::{Case, Record};

pub fn within_budget(case: &Case, record: &Record) {
    let (held, budget) = (record.most_cached_bytes, case.settings[MAPPING].cache);
    assert!(held <= budget, "held {held} bytes of a budget of {budget}");
}
