//! Single mapping entries in RAM: the cached mapping table (CMT), less its order of eviction.

use ftlab_core::table::{Adaptive, Divisor, Links, List};
use ftlab_nand::{Lpn, Ppn, Ticket, Tpn};
use prefetch_index::prefetch_index;

use super::index::Index;
use crate::ftl::{Cached, CachedKind};
use crate::paged::translation::Change;

/// An entry's place in the cache. Slots count from 0, and are reused.
pub type Slot = u32;

#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub lpn: Lpn,
    pub ppn: Option<Ppn>,
    /// The load that brings it in.
    pub loaded: Ticket,
    /// The program of the page that it names.
    pub programmed: Ticket,
    pub dirty: bool,
}

pub struct Entries {
    slots: Index,
    entries: Vec<Entry>,
    vacant: Vec<Slot>,
    entries_per_page: Divisor,
    /// Each translation page's dirty entries, so that a batch update scans nothing.
    dirty: Adaptive<List>,
    /// The clean ones, by last use or write-back, if they are to leave first.
    clean: Option<List>,
    links: Vec<Links>,
}

impl Entries {
    /// Bytes of this machine's memory for an entry, its links and its share of the index, at the
    /// peak: the index is held twice as it grows.
    pub const ENTRY_MEMORY: u64 = 176;

    pub fn new(slots: Index, entries_per_page: u64, map_pages: u64) -> Self {
        Self {
            slots,
            entries: Vec::new(),
            vacant: Vec::new(),
            entries_per_page: Divisor::new(entries_per_page),
            dirty: Adaptive::new(map_pages),
            clean: None,
            links: Vec::new(),
        }
    }

    /// Only while empty. Makes [`Self::oldest_clean`] work.
    pub fn track_clean(&mut self) {
        self.clean = Some(List::default());
    }

    #[inline]
    pub fn held(&self) -> u64 {
        (self.entries.len() - self.vacant.len()) as u64
    }

    #[inline(always)]
    pub fn find(&self, lpn: Lpn) -> Option<Slot> {
        self.slots.get(lpn)
    }

    #[inline(always)]
    pub fn prefetch(&self, next: Option<Lpn>, soon: Lpn) {
        self.slots.prefetch(soon);
        next.inspect(|&next| self.prefetch_slot(self.slots.guess(next)));
    }

    #[inline(always)]
    fn prefetch_slot(&self, slot: Slot) {
        prefetch_index(&self.entries, slot as usize);
        prefetch_index(&self.links, slot as usize);
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> &Entry {
        &self.entries[slot as usize]
    }

    pub fn cached(&self) -> Vec<Cached> {
        let held = (0..)
            .zip(&self.entries)
            .filter(|&(slot, entry)| self.find(entry.lpn) == Some(slot));
        held.map(|(_, entry)| Cached {
            kind: CachedKind::Entry,
            number: entry.lpn.0,
            dirty: entry.dirty,
        })
        .collect()
    }

    #[inline]
    pub fn page_of(&self, lpn: Lpn) -> Tpn {
        Tpn(self.entries_per_page.split(lpn.0).0)
    }

    /// The first logical page after those that share a translation page with this one.
    pub fn page_end(&self, lpn: Lpn) -> u64 {
        (self.page_of(lpn).0 + 1) * self.entries_per_page.get()
    }

    #[inline]
    pub fn touch(&mut self, slot: Slot) {
        if let Some(clean) = &mut self.clean
            && !self.entries[slot as usize].dirty
        {
            clean.move_to_back(&mut self.links, slot);
        }
    }

    #[inline]
    pub fn oldest_clean(&self) -> Option<Slot> {
        self.clean?.front()
    }

    #[inline(always)]
    pub fn insert(&mut self, lpn: Lpn, ppn: Option<Ppn>, loaded: Ticket) -> Slot {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.entries.push(Entry::default());
            self.links.push(Links::default());
            self.entries.len() as Slot - 1
        });
        self.entries[slot as usize] = Entry {
            lpn,
            ppn,
            loaded,
            ..Entry::default()
        };
        self.slots.insert(lpn, slot);
        if let Some(clean) = &mut self.clean {
            clean.push_back(&mut self.links, slot);
        }
        slot
    }

    /// Only when it is clean.
    #[inline]
    pub fn remove(&mut self, slot: Slot) {
        if let Some(clean) = &mut self.clean {
            clean.remove(&mut self.links, slot);
        }
        self.slots.remove(self.entries[slot as usize].lpn);
        // While most look-ups miss, entries leave in the order of their slots.
        if let Some(later) = self.entries.get(slot as usize + 8) {
            self.slots.prefetch(later.lpn);
            // Its dirty neighbours are written back with it.
            if later.dirty {
                for neighbour in self.links[slot as usize + 8].neighbours() {
                    self.prefetch_slot(neighbour);
                }
            }
        }
        self.vacant.push(slot);
    }

    #[inline]
    pub fn update(&mut self, slot: Slot, ppn: Option<Ppn>, programmed: Ticket) {
        let entry = &mut self.entries[slot as usize];
        (entry.ppn, entry.programmed) = (ppn, programmed);
        if !std::mem::replace(&mut entry.dirty, true) {
            let (tpn, _) = self.entries_per_page.split(entry.lpn.0);
            if let Some(clean) = &mut self.clean {
                clean.remove(&mut self.links, slot);
            }
            self.dirty.entry(tpn).push_back(&mut self.links, slot);
        }
    }

    /// Marks an entry clean, and gives what the caller must now save.
    #[inline]
    pub fn take_change(&mut self, slot: Slot) -> Option<Change> {
        let entry = &mut self.entries[slot as usize];
        if !std::mem::take(&mut entry.dirty) {
            return None;
        }
        let (tpn, _) = self.entries_per_page.split(entry.lpn.0);
        self.dirty.entry(tpn).remove(&mut self.links, slot);
        if let Some(clean) = &mut self.clean {
            clean.push_back(&mut self.links, slot);
        }
        Some(Change {
            lpn: entry.lpn,
            ppn: entry.ppn,
            programmed: entry.programmed,
        })
    }

    /// As [`Self::take_change`], for any dirty entry of a translation page.
    #[inline]
    pub fn take_change_in(&mut self, tpn: Tpn) -> Option<Change> {
        self.take_change(self.dirty.get(tpn.0)?.front()?)
    }
}
