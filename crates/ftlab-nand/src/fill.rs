//! A drive written once in order, as a formula, so that filling takes no time and no memory.

use crate::{BlockId, Geometry, Lpn, Owner, Ppn, Tpn};

/// The first `data` logical pages, dealt to the planes in turn, a flash page's worth at a time;
/// then, in blocks of their own and dealt the same way, the first `map` translation pages.
#[derive(Clone, Copy, Debug)]
pub struct Fill {
    geometry: Geometry,
    data: u64,
    map: u64,
    whole_stripes: bool,
    in_block_order: bool,
    full_rows: u64,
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
        }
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
        (lpn.0 < self.data).then(|| match self.in_block_order {
            true => Ppn(lpn.0),
            false => self.geometry.striped(0, lpn.0),
        })
    }

    pub fn ppn_of_map(&self, tpn: Tpn) -> Option<Ppn> {
        (tpn.0 < self.map).then(|| {
            let (flash_page, _) = self.geometry.flash_page_and_slot(tpn.0);
            let first_row = self.first_map_row(flash_page % self.geometry.planes());
            self.geometry.striped(first_row, tpn.0)
        })
    }

    /// Whose page the fill put here, given that it put one.
    #[inline(never)]
    pub(crate) fn owner(&self, ppn: Ppn) -> Owner {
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

    /// Pages that the fill programs in a block.
    #[inline(never)]
    pub(crate) fn programmed(&self, block: BlockId) -> u64 {
        let per_block = self.geometry.pages_per_block();
        if block.0 < self.full_rows * self.geometry.planes() {
            return per_block;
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
