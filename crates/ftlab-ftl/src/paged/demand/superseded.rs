//! Old pages that still count as live, because the writes that replaced them loaded no entry.

use ftlab_core::Result;
use ftlab_core::table::{Links, List, Lru};
use ftlab_nand::{Flash, Ticket, Tpn};

use super::{Entries, Slot};
use crate::gc::Space;
use crate::paged::page_table::PageTable;

/// The entries of those writes, by translation page. They are dirty, so each stays cached until
/// its page is read, which tells what it replaced.
#[derive(Default)]
pub struct Superseded {
    by_page: Lru<List>,
    links: Vec<Links>,
    /// By slot: that write's program, which the entry forgets at its next write or trim.
    programs: Vec<Ticket>,
    waiting: u64,
    dropped: u64,
}

impl Superseded {
    #[inline]
    pub fn waiting(&self) -> u64 {
        self.waiting
    }

    /// Old pages ever found and marked dead.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// The translation page that has had such entries longest.
    pub fn oldest(&self) -> Option<Tpn> {
        self.by_page.oldest().map(Tpn)
    }

    pub fn add(&mut self, tpn: Tpn, slot: Slot, programmed: Ticket) {
        if self.links.len() <= slot as usize {
            self.links.resize(slot as usize + 1, Links::default());
            self.programs.resize(slot as usize + 1, Ticket::DONE);
        }
        self.programs[slot as usize] = programmed;
        let list = match self.by_page.get_mut(tpn.0) {
            Some(list) => list,
            None => self.by_page.insert(tpn.0, List::default()),
        };
        list.push_back(&mut self.links, slot);
        self.waiting += 1;
    }

    /// A translation page is being `read`, and says what `old` does.
    pub fn resolve(
        &mut self,
        (space, flash): (&mut Space, &mut Flash),
        (entries, old): (&Entries, &PageTable),
        tpn: Tpn,
        read: Ticket,
    ) -> Result<()> {
        let list = self.by_page.remove(tpn.0).unwrap_or_default();
        for slot in list.iter(&self.links) {
            self.waiting -= 1;
            if let Some(ppn) = old.get(entries.get(slot).lpn) {
                let known = flash.timeline.join(self.programs[slot as usize], read);
                space.invalidate(flash, ppn, known)?;
                self.dropped += 1;
            }
        }
        Ok(())
    }
}
