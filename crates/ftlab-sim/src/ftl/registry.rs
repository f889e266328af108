//! Every scheme that `--ftl` can name.

use super::*;

static BUILT_IN: &[&Scheme] = &[
    &page::SCHEME,
    &dftl::SCHEME,
    &cdftl::SCHEME,
    &parallel::SCHEME,
    &weco::PAGE,
    &weco::DFTL,
    &hat::SCHEME,
    &buffered::tree::SCHEME,
    &buffered::tree::PAGE_LRU,
    &buffered::aps::SCHEME,
    &buffered::jtl::SCHEME,
];

pub(super) fn all() -> &'static [&'static Scheme] {
    static ALL: std::sync::LazyLock<Vec<&Scheme>> =
        std::sync::LazyLock::new(|| [BUILT_IN, hybrid::SCHEMES].concat());
    &ALL
}
