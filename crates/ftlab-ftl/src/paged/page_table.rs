//! Every logical page's physical page: the fill's formula, under the entries that have changed.

use ftlab_core::table::Packed;
use ftlab_nand::{Fill, Flash, Lpn, Ppn};

pub struct PageTable {
    fill: Fill,
    /// One more than the physical page, or 0 for a trimmed page.
    changed: Packed,
}

impl PageTable {
    pub fn new(flash: &Flash, fill: &Fill) -> Self {
        let geometry = flash.geometry();
        Self {
            fill: fill.clone(),
            changed: Packed::new(geometry.logical_pages(), geometry.raw_pages()),
        }
    }

    #[inline(always)]
    pub fn get(&self, lpn: Lpn) -> Option<Ppn> {
        match self.changed.get(lpn.0) {
            Some(stored) => stored.checked_sub(1).map(Ppn),
            None => self.fill.ppn_of_data(lpn),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, lpn: Lpn, ppn: Option<Ppn>) {
        self.changed.set(lpn.0, ppn.map_or(0, |ppn| ppn.0 + 1));
    }

    #[inline(always)]
    pub fn prefetch(&self, soon: Lpn, later: Lpn) {
        self.changed.prefetch(soon.0, later.0);
    }
}
