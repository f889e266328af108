//! Every scheme that `--ftl` can name.

use std::sync::{LazyLock, Mutex, PoisonError};

use super::*;
use crate::Error;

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

static ALL: LazyLock<Mutex<&[&Scheme]>> =
    LazyLock::new(|| Mutex::new([BUILT_IN, hybrid::SCHEMES].concat().leak()));

pub(super) fn all() -> &'static [&'static Scheme] {
    &ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Scheme {
    /// Whether it comes from another crate.
    pub(crate) fn is_registered(&self) -> bool {
        let mut built_in = BUILT_IN.iter().chain(hybrid::SCHEMES);
        built_in.all(|scheme| scheme.name != self.name)
    }
}

/// Adds schemes from another crate, for the rest of the process.
pub fn register(schemes: &[&'static Scheme]) -> Result<()> {
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    let mut more = all.to_vec();
    for &scheme in schemes {
        let is_plain = |letter: u8| matches!(letter, b'a'..=b'z' | b'0'..=b'9' | b'-');
        if !scheme.name.bytes().all(is_plain) || more.iter().any(|known| known.name == scheme.name)
        {
            return Err(Error::input(format!(
                "a scheme can't be named {}; give it a new name of a-z, 0-9 and -",
                scheme.name
            )));
        }
        more.push(scheme);
    }
    *all = more.leak();
    Ok(())
}
