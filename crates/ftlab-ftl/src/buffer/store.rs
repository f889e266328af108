//! Data pages in RAM, in order of last use: what both kinds of buffer are made of.

use ftlab_core::settings::Settings;
use ftlab_core::table::Lru;
use ftlab_nand::{Flash, Lpn, Resource, Ticket};

use super::BUFFER;
use crate::{BufferStatus, Cached, CachedKind};

/// `H` is what the buffer holds of a page.
pub struct PageStore<H> {
    /// Each with whether it is dirty.
    pages: Lru<(H, bool)>,
    dirty_pages: u64,
    /// Kept only once something writes them back in turn.
    dirty_order: Option<Lru<()>>,
    ram: Resource,
    access_ns: u64,
}

impl<H: Copy + Default> PageStore<H> {
    /// `name` is that of its RAM among a result's `busy` parts.
    pub fn new(settings: &Settings, flash: &mut Flash, name: &'static str) -> Self {
        Self {
            pages: Lru::default(),
            dirty_pages: 0,
            dirty_order: None,
            ram: flash.timeline.add_resource(name),
            access_ns: settings[BUFFER].access,
        }
    }

    /// One page moves between the host and RAM.
    #[inline]
    pub fn copy(&self, flash: &mut Flash, after: Ticket) -> Ticket {
        flash.tally.ram_ns += u128::from(self.access_ns);
        let after = flash.after_acceptance(after);
        flash.timeline.occupy(self.ram, self.access_ns, after)
    }

    #[inline]
    pub fn pages(&self) -> u64 {
        self.pages.len()
    }

    pub fn status(&self, mapped_size: u64) -> BufferStatus {
        BufferStatus {
            bytes: self.pages() * mapped_size,
            dirty_pages: self.dirty_pages,
        }
    }

    pub fn cached(&self, kind: CachedKind) -> impl Iterator<Item = Cached> {
        self.pages.iter().map(move |(number, &(_, dirty))| Cached {
            kind,
            number,
            dirty,
        })
    }

    #[inline]
    pub fn get(&self, lpn: Lpn) -> Option<H> {
        Some(self.pages.get(lpn.0)?.0)
    }

    #[inline]
    pub fn dirty(&self, lpn: Lpn) -> Option<H> {
        let &(held, is_dirty) = self.pages.get(lpn.0)?;
        is_dirty.then_some(held)
    }

    /// As [`Self::get`], and counts as a use. Also says whether it is dirty.
    #[inline]
    pub fn touch(&mut self, lpn: Lpn) -> Option<(H, bool)> {
        self.pages.touch(lpn.0).copied()
    }

    #[inline]
    pub fn oldest(&self) -> Option<Lpn> {
        self.pages.oldest().map(Lpn)
    }

    /// For a buffer that holds clean pages too, makes [`Self::oldest_dirty`] work from now on.
    pub fn keep_dirty_order(&mut self) {
        self.dirty_order.get_or_insert_with(|| {
            let mut order = Lru::default();
            for (lpn, _) in self.pages.iter().filter(|(_, page)| page.1) {
                order.insert(lpn, ());
            }
            order
        });
    }

    /// The one that was [`Self::put`] longest ago.
    #[inline]
    pub fn oldest_dirty(&self) -> Option<Lpn> {
        let order = self.dirty_order.as_ref();
        order.map_or_else(|| self.oldest(), |order| order.oldest().map(Lpn))
    }

    /// Adds a page as the newest, or changes one where it is in the order of use.
    #[inline]
    pub fn put(&mut self, lpn: Lpn, held: H, is_dirty: bool) {
        let page = match self.pages.get_mut(lpn.0) {
            Some(page) => page,
            None => self.pages.insert(lpn.0, (held, false)),
        };
        let (_, was_dirty) = std::mem::replace(page, (held, is_dirty));
        self.note(lpn, was_dirty, is_dirty);
    }

    #[inline]
    pub fn remove(&mut self, lpn: Lpn) -> Option<(H, bool)> {
        (self.pages.remove(lpn.0)).inspect(|&(_, was_dirty)| self.note(lpn, was_dirty, false))
    }

    #[inline]
    fn note(&mut self, lpn: Lpn, was_dirty: bool, is_dirty: bool) {
        self.dirty_pages = self.dirty_pages + u64::from(is_dirty) - u64::from(was_dirty);
        match &mut self.dirty_order {
            Some(order) if is_dirty => _ = order.insert(lpn.0, ()),
            Some(order) => _ = order.remove(lpn.0),
            None => {}
        }
    }
}
