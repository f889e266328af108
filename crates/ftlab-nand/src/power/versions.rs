//! The entries in each copy of a translation page, kept as changes to the copy before.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{Content, Fill, Lpn, Ppn};

/// A chain of changes this long is merged into one link, which bounds memory and look-ups.
const MOST_LINKS: u32 = 32;

type Entry = (Lpn, Option<Ppn>);

struct Version {
    earlier: Option<Arc<Version>>,
    links: u32,
    /// Whether the first copy was the fill's, and not an empty page.
    from_fill: bool,
    changes: Vec<Entry>,
}

impl Version {
    /// Oldest first.
    fn all_changes(&self) -> impl Iterator<Item = Entry> {
        let chain = std::iter::successors(Some(self), |version| version.earlier.as_deref());
        let chain: Vec<_> = chain.collect();
        (chain.into_iter().rev()).flat_map(|version| version.changes.iter().copied())
    }
}

/// By fingerprint, each with the number of flash pages that hold it.
#[derive(Default)]
pub struct Versions(FxHashMap<Content, (Arc<Version>, u32)>);

impl Versions {
    pub fn derive(&mut self, old: Content, new: Content, changes: Vec<Entry>) {
        let earlier = self.0.get(&old).map(|known| Arc::clone(&known.0));
        let mut version = Version {
            links: earlier.as_ref().map_or(0, |earlier| earlier.links + 1),
            from_fill: (earlier.as_ref())
                .map_or(old != Content::BLANK, |earlier| earlier.from_fill),
            earlier,
            changes,
        };
        if version.links == MOST_LINKS {
            let merged: FxHashMap<_, _> = version.all_changes().collect();
            version.changes = merged.into_iter().collect();
            (version.earlier, version.links) = (None, 0);
        }
        self.0.insert(new, (Arc::new(version), 0));
    }

    pub fn add_copy(&mut self, content: Content) {
        if let Some((_, copies)) = self.0.get_mut(&content) {
            *copies += 1;
        }
    }

    pub fn drop_copy(&mut self, content: Content) {
        match self.0.get_mut(&content) {
            Some((_, 1)) => _ = self.0.remove(&content),
            Some((_, copies)) => *copies -= 1,
            None => {}
        }
    }

    /// What the copy with this fingerprint says of the logical pages in `span`.
    pub fn entries(&self, content: Content, span: Range<u64>, fill: &Fill) -> Vec<Option<Ppn>> {
        let version = self.0.get(&content).map(|known| &known.0);
        let from_fill = version.is_none_or(|version| version.from_fill);
        let filled = |lpn| fill.ppn_of_data(Lpn(lpn)).filter(|_| from_fill);
        let mut entries: Vec<_> = span.clone().map(filled).collect();
        for (lpn, ppn) in version
            .into_iter()
            .flat_map(|version| version.all_changes())
        {
            entries[(lpn.0 - span.start) as usize] = ppn;
        }
        entries
    }
}
