//! Cached entries straight over translation pages in flash, as in DFTL.

use ftlab_core::Result;
use ftlab_nand::{Cause, Content, Flash, Lpn, Ppn, Ticket, Tpn};

use super::superseded::Superseded;
use super::{Backing, DemandMap, Entries, Recency, Slot};
use crate::gc::{Move, Space};
use crate::paged::page_table::PageTable;
use crate::paged::recovery::WholeMap;
use crate::paged::translation::{InFlash, TranslationPages};
use crate::paged::{MapStatus, translation};

pub struct FlashMap {
    pub pages: TranslationPages,
    /// Empty unless the scheme writes without loading.
    pub superseded: Superseded,
    /// Empty unless it writes through: the pages of the current request that flash may not name yet.
    pub unsaved: Vec<Lpn>,
}

impl FlashMap {
    pub fn new(pages: TranslationPages) -> Self {
        Self {
            pages,
            superseded: Superseded::default(),
            unsaved: Vec::new(),
        }
    }
}

impl<R: Recency> DemandMap<R, FlashMap> {
    /// Reads and programs one translation page for `victims`, which are among its entries.
    pub fn write_back(
        &mut self,
        (space, flash): (&mut Space, &mut Flash),
        tpn: Tpn,
        victims: &[Slot],
        after: Ticket,
    ) -> Result<Ticket> {
        // Placing can collect, which changes cached entries, so they are gathered after it.
        let to = space.place_map(flash, self, tpn)?;
        let cause = Cause::MapWriteBack;
        let read = self.read_page((space, flash), tpn, cause, after)?;
        let (entries, mut victims) = (&mut self.entries, victims.iter());
        let changes = std::iter::from_fn(|| match self.options.batch_update {
            true => entries.take_change_in(tpn),
            false => victims.find_map(|&slot| entries.take_change(slot)),
        });
        Ok(self
            .backing
            .pages
            .write((space, flash), (tpn, to), read, changes, cause)?
            .1)
    }

    /// Collecting data first could erase a page that flash still names.
    pub fn save_unsaved(&mut self, space: &mut Space, flash: &mut Flash) -> Result<()> {
        while let Some(lpn) = self.backing.unsaved.pop() {
            if let Some(slot) = self
                .entries
                .find(lpn)
                .filter(|&slot| self.entries.get(slot).dirty)
            {
                let (tpn, loaded) = (self.entries.page_of(lpn), self.entries.get(slot).loaded);
                space
                    .sparing_data(|space| self.write_back((space, flash), tpn, &[slot], loaded))?;
            }
        }
        Ok(())
    }
}

/// A backing that keeps the map in translation pages.
pub trait InPages: Backing {
    fn pages(&mut self) -> &mut TranslationPages;

    /// As [`InFlash::follow_in_ram`], for an entry that is not cached on its own.
    #[inline]
    fn follow_in_ram(&mut self, _moved: &Move) -> bool {
        false
    }

    /// A translation page is in RAM once the ticket is done.
    #[inline]
    fn has_read(
        &mut self,
        _: (&mut Space, &mut Flash),
        _: &Entries,
        _: Tpn,
        _: Ticket,
    ) -> Result<()> {
        Ok(())
    }
}

impl<R: Recency, B: InPages> InFlash for DemandMap<R, B> {
    #[inline]
    fn pages(&mut self) -> &mut TranslationPages {
        self.backing.pages()
    }

    #[inline]
    fn follow_in_ram(&mut self, lpn: Lpn, moved: &Move) -> bool {
        self.follow_in_cache(lpn, moved) || self.backing.follow_in_ram(moved)
    }

    #[inline]
    fn read_page(
        &mut self,
        (space, flash): (&mut Space, &mut Flash),
        tpn: Tpn,
        cause: Cause,
        after: Ticket,
    ) -> Result<(Content, Ticket)> {
        let (content, read) = self.pages().read(flash, tpn, cause, after)?;
        (self.backing).has_read((space, flash), &self.entries, tpn, read)?;
        Ok((content, read))
    }
}

impl InPages for FlashMap {
    #[inline]
    fn pages(&mut self) -> &mut TranslationPages {
        &mut self.pages
    }

    #[inline]
    fn has_read(
        &mut self,
        device: (&mut Space, &mut Flash),
        entries: &Entries,
        tpn: Tpn,
        read: Ticket,
    ) -> Result<()> {
        match self.superseded.waiting() {
            0 => Ok(()),
            _ => (self.superseded).resolve(device, (entries, self.pages.entries()), tpn, read),
        }
    }
}

impl Backing for FlashMap {
    #[inline]
    fn save<R: Recency>(
        map: &mut DemandMap<R, Self>,
        device: (&mut Space, &mut Flash),
        victim: Slot,
        after: Ticket,
    ) -> Result<Ticket> {
        let tpn = map.entries.page_of(map.entries.get(victim).lpn);
        map.write_back(device, tpn, &[victim], after)
    }

    #[inline]
    fn fetch<R: Recency>(
        map: &mut DemandMap<R, Self>,
        device: (&mut Space, &mut Flash),
        lpn: Lpn,
        after: Ticket,
    ) -> Result<(Ticket, bool)> {
        let tpn = map.entries.page_of(lpn);
        Ok((map.read_page(device, tpn, Cause::MapLoad, after)?.1, false))
    }

    fn relocate<R: Recency>(
        map: &mut DemandMap<R, Self>,
        (space, flash): (&mut Space, &mut Flash),
        moves: &mut [Move],
    ) -> Result<()> {
        translation::relocate(map, space, flash, moves)
    }

    fn before_erase<R: Recency>(
        map: &mut DemandMap<R, Self>,
        (space, flash): (&mut Space, &mut Flash),
    ) -> Result<()> {
        map.save_unsaved(space, flash)
    }

    fn has_unconfirmed(&self) -> bool {
        self.superseded.oldest().is_some()
    }

    #[inline]
    fn confirm<R: Recency>(
        map: &mut DemandMap<R, Self>,
        device: (&mut Space, &mut Flash),
        page: Option<(Lpn, Ppn)>,
    ) -> Result<bool> {
        let Some(oldest) = map.backing.superseded.oldest() else {
            return Ok(false);
        };
        let tpn = match page {
            None => oldest,
            Some((lpn, ppn)) => match map.entries.find(lpn) {
                Some(slot) if map.entries.get(slot).ppn != Some(ppn) => map.entries.page_of(lpn),
                _ => return Ok(false),
            },
        };
        map.read_page(device, tpn, Cause::MapUpdate, Ticket::DONE)
            .map(|_| true)
    }

    #[inline]
    fn table(&self) -> &PageTable {
        self.pages.entries()
    }

    fn peek(&self, flash: &Flash, lpn: Lpn) -> Result<Option<Ppn>> {
        self.pages.peek(flash, lpn)
    }

    fn whole_map(&mut self) -> WholeMap<'_> {
        WholeMap::Flash(&mut self.pages)
    }

    fn status(&self) -> MapStatus {
        MapStatus {
            dropped_pages: self.superseded.dropped(),
            ..self.pages.status()
        }
    }
}
