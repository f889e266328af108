//! Whole translation pages in RAM: the cached translation pages (CTP) of TreeFTL and CDFTL.

use ftlab_core::Result;
use ftlab_core::table::Lru;
use ftlab_nand::{Cause, Content, Flash, Lpn, Ppn, Ticket, Tpn};
use rustc_hash::FxHashMap;

use super::{Change, TranslationPages};
use crate::ftl::{Cached, CachedKind};
use crate::gc::Space;

type Changes = FxHashMap<Lpn, Change>;

#[derive(Default)]
struct CachedPage {
    content: Content,
    loaded: Ticket,
    /// Its latest write-back, until which its RAM can't be reused.
    saved: Ticket,
    /// How it differs from its copy in flash.
    changes: Changes,
}

pub struct CachedPages {
    pub in_flash: TranslationPages,
    cached: Lru<CachedPage>,
    /// In the order in which they became dirty.
    dirty: Lru<()>,
    /// Emptied tables, kept so that a load allocates nothing.
    spare: Vec<Changes>,
}

impl CachedPages {
    pub fn new(in_flash: TranslationPages) -> Self {
        Self {
            in_flash,
            cached: Lru::default(),
            dirty: Lru::default(),
            spare: Vec::new(),
        }
    }

    #[inline]
    pub fn held(&self) -> u64 {
        self.cached.len()
    }

    /// The least recently used.
    #[inline]
    pub fn oldest(&self) -> Option<Tpn> {
        self.cached.oldest().map(Tpn)
    }

    pub fn cached(&self) -> Vec<Cached> {
        let cached = |(number, page): (u64, &CachedPage)| Cached {
            kind: CachedKind::TranslationPage,
            number,
            dirty: !page.changes.is_empty(),
        };
        self.cached.iter().map(cached).collect()
    }

    pub fn oldest_dirty(&self) -> Option<Tpn> {
        self.dirty.oldest().map(Tpn)
    }

    #[inline]
    pub fn is_dirty(&self, tpn: Tpn) -> bool {
        self.cached
            .get(tpn.0)
            .is_some_and(|page| !page.changes.is_empty())
    }

    /// The load of a page that is cached.
    #[inline]
    pub fn loaded(&self, tpn: Tpn) -> Option<Ticket> {
        self.cached.get(tpn.0).map(|page| page.loaded)
    }

    /// As [`Self::loaded`], and counts as a use.
    #[inline]
    pub fn touch(&mut self, tpn: Tpn) -> Option<Ticket> {
        self.cached.touch(tpn.0).map(|page| page.loaded)
    }

    /// Only when there is room, from `after` on.
    pub fn load(&mut self, flash: &mut Flash, tpn: Tpn, after: Ticket) -> Result<Ticket> {
        let (content, loaded) = self.in_flash.read(flash, tpn, Cause::MapLoad, after)?;
        let page = CachedPage {
            content,
            loaded,
            saved: loaded,
            changes: self.spare.pop().unwrap_or_default(),
        };
        self.cached.insert(tpn.0, page);
        Ok(loaded)
    }

    #[inline]
    fn change_of(&self, lpn: Lpn) -> Option<&Change> {
        self.cached
            .get(self.in_flash.page_of(lpn).0)?
            .changes
            .get(&lpn)
    }

    /// An entry of a cached page.
    #[inline]
    pub fn get(&self, lpn: Lpn) -> Option<Ppn> {
        self.change_of(lpn)
            .map_or_else(|| self.in_flash.entries().get(lpn), |change| change.ppn)
    }

    pub fn peek(&self, flash: &Flash, lpn: Lpn) -> Result<Option<Ppn>> {
        self.change_of(lpn)
            .map_or_else(|| self.in_flash.peek(flash, lpn), |change| Ok(change.ppn))
    }

    /// False, and nothing changes, if the entry's page is not cached.
    #[inline]
    pub fn change(&mut self, change: Change) -> bool {
        let tpn = self.in_flash.page_of(change.lpn);
        let Some(page) = self.cached.get_mut(tpn.0) else {
            return false;
        };
        if page.changes.is_empty() {
            self.dirty.insert(tpn.0, ());
        }
        page.changes.insert(change.lpn, change);
        true
    }

    /// Programs a cached page at `to`, which was just placed. It needs no read.
    pub fn write_back(
        &mut self,
        (space, flash): (&mut Space, &mut Flash),
        (tpn, to): (Tpn, Ppn),
        after: Ticket,
    ) -> Result<()> {
        if let Some(page) = self.cached.get_mut(tpn.0) {
            let held = (page.content, flash.timeline.join(page.saved, after));
            let changes = page.changes.drain().map(|(_, change)| change);
            let cause = Cause::MapWriteBack;
            (page.content, page.saved) =
                self.in_flash
                    .write((space, flash), (tpn, to), held, changes, cause)?;
            self.dirty.remove(tpn.0);
        }
        Ok(())
    }

    /// Only when it is clean. Its RAM is free when the ticket is done.
    pub fn remove(&mut self, tpn: Tpn) -> Ticket {
        let mut page = self.cached.remove(tpn.0).unwrap_or_default();
        page.changes.clear();
        self.spare.push(page.changes);
        page.saved
    }
}
