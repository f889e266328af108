//! A full drive as a formula, so that filling takes no time and no memory.

use std::sync::Arc;

use crate::{Band, BlockId, Geometry, Lpn, Owner, Ppn, Steady, Tpn};

/// The first `data` logical pages, dealt to the planes in turn, a flash page's worth at a time;
/// then, in blocks of their own and dealt the same way, the first `map` translation pages.
/// Or the same pages as long use leaves them, if it has a [`Steady`].
#[derive(Clone)]
pub struct Fill {
    geometry: Geometry,
    data: u64,
    map: u64,
    whole_stripes: bool,
    in_block_order: bool,
    full_rows: u64,
    steady: Option<Arc<Steady>>,
}

impl Fill {
    /// With `whole_stripes`, no row holds both kinds of page.
    pub fn new(geometry: &Geometry, data: u64, map: u64, whole_stripes: bool) -> Self {
        Self {
            geometry: *geometry,
            data,
            map,
            whole_stripes,
            in_block_order: false,
            full_rows: data / (geometry.planes() * geometry.pages_per_block()),
            steady: None,
        }
    }

    pub fn in_steady_state(self, steady: Steady) -> Self {
        Self {
            full_rows: 0,
            steady: Some(Arc::new(steady)),
            ..self
        }
    }

    #[inline(always)]
    pub fn steady(&self) -> Option<&Steady> {
        self.steady.as_deref()
    }

    /// Whole blocks are dealt in place of pages, so logical page n is physical page n.
    pub fn in_block_order(geometry: &Geometry, data: u64) -> Self {
        Self {
            in_block_order: true,
            ..Self::new(geometry, data, 0, false)
        }
    }

    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    pub fn data_pages(&self) -> u64 {
        self.data
    }

    pub fn map_pages(&self) -> u64 {
        self.map
    }

    /// Rows, from the first, that hold data in every page.
    #[inline]
    pub fn full_rows(&self) -> u64 {
        self.full_rows
    }

    /// How many of `pages`, dealt in turn, a plane gets.
    fn dealt(&self, pages: u64, plane: u64) -> u64 {
        self.geometry.dealt(pages, self.geometry.planes(), plane)
    }

    pub fn first_map_row(&self, plane: u64) -> u64 {
        let plane = if self.whole_stripes { 0 } else { plane };
        self.dealt(self.data, plane)
            .div_ceil(self.geometry.pages_per_block())
    }

    #[inline(always)]
    pub fn ppn_of_data(&self, lpn: Lpn) -> Option<Ppn> {
        (lpn.0 < self.data).then(|| match &self.steady {
            Some(steady) => steady.ppn_of(Owner::Data(lpn)),
            None if self.in_block_order => Ppn(lpn.0),
            None => self.geometry.striped(0, lpn.0),
        })
    }

    pub fn ppn_of_map(&self, tpn: Tpn) -> Option<Ppn> {
        (tpn.0 < self.map).then(|| {
            if let Some(steady) = &self.steady {
                return steady.ppn_of(Owner::Map(tpn));
            }
            let (flash_page, _) = self.geometry.flash_page_and_slot(tpn.0);
            let first_row = self.first_map_row(flash_page % self.geometry.planes());
            self.geometry.striped(first_row, tpn.0)
        })
    }

    /// Whose page the fill put here, given that it put one.
    #[inline(never)]
    pub(crate) fn owner(&self, ppn: Ppn) -> Owner {
        if let Some(steady) = &self.steady {
            return steady.owner(ppn).unwrap_or(Owner::Data(Lpn(0)));
        }
        if self.in_block_order {
            return Owner::Data(Lpn(ppn.0));
        }
        let (block, page) = self.geometry.block_and_page(ppn);
        let (row, plane) = self.geometry.row_and_plane(block);
        let (_, slot) = self.geometry.flash_page_and_slot(page);
        let position = |row| {
            let before = row * self.geometry.pages_per_block() + page - slot;
            before * self.geometry.planes() + plane * self.geometry.units_per_page() + slot
        };
        if position(row) < self.data {
            Owner::Data(Lpn(position(row)))
        } else {
            Owner::Map(Tpn(position(row.saturating_sub(self.first_map_row(plane)))))
        }
    }

    /// Pages that it leaves live in a block.
    pub(crate) fn live(&self, block: BlockId) -> u64 {
        match &self.steady {
            Some(steady) => steady.live(block.0..block.0 + 1),
            None => self.programmed(block),
        }
    }

    /// Pages that it leaves live on the drive, and all that it programs.
    pub(crate) fn totals(&self) -> (u64, u64) {
        let pages = |band: &Band| (band.blocks.end - band.blocks.start) * band.programmed;
        let (live, steady) = (self.data + self.map, self.steady());
        (live, steady.map_or(live, |it| it.bands().map(pages).sum()))
    }

    /// Pages that it programs in a block.
    #[inline(never)]
    pub(crate) fn programmed(&self, block: BlockId) -> u64 {
        let per_block = self.geometry.pages_per_block();
        if block.0 < self.full_rows * self.geometry.planes() {
            return per_block;
        }
        if let Some(steady) = &self.steady {
            return steady.band_of(block).map_or(0, |band| band.programmed);
        }
        if self.in_block_order {
            return self.data.saturating_sub(block.0 * per_block).min(per_block);
        }
        let (row, plane) = self.geometry.row_and_plane(block);
        let (pages, row) = match row.checked_sub(self.first_map_row(plane)) {
            Some(map_row) => (self.map, map_row),
            None => (self.data, row),
        };
        let left = self.dealt(pages, plane).saturating_sub(row * per_block);
        left.min(per_block)
    }
}
