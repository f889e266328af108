//! `page`: the whole map in RAM, the ideal that the papers measure against.

use ftlab_core::Result;
use ftlab_core::settings::{About, Settings};
use ftlab_ftl::gc::{Move, Relocate, Space};
use ftlab_ftl::paged::{MapStatus, PageMap, PageMapped, PageTable, Translate, WholeMap};
use ftlab_ftl::{Ftl, Scheme, Sizes, paged};
use ftlab_nand::{Flash, Lpn, Ppn, Ticket};

const ABOUT: About = About::new(
    "page",
    "The whole page map in RAM: the unbounded reference.",
)
.heeding(&["mapping.address_size"]);

pub const PAGE: Scheme = paged::scheme(ABOUT, build);

fn build(settings: &Settings, flash: &mut Flash, filled: u64) -> Result<Box<dyn Ftl>> {
    let space = paged::filled_space(settings, flash, filled, (0, 0))?;
    let map = RamMap {
        table: PageTable::new(flash, space.fill()),
        ram_bytes: flash.geometry().logical_pages() * settings.address_size(),
    };
    Ok(Box::new(PageMapped::new(space, map)))
}

struct RamMap {
    table: PageTable,
    ram_bytes: u64,
}

impl Translate for RamMap {
    #[inline(always)]
    fn translate(&mut self, _: &mut Space, flash: &mut Flash, lpn: Lpn) -> Result<(Lpn, Ticket)> {
        flash.tally.look_up(true);
        Ok((lpn, Ticket::DONE))
    }
}

impl PageMap for RamMap {
    type Entry = Lpn;
    const IS_IN_RAM: bool = true;

    #[inline(always)]
    fn get(&self, lpn: Lpn) -> Option<Ppn> {
        self.table.get(lpn)
    }

    #[inline(always)]
    fn set(&mut self, lpn: Lpn, ppn: Option<Ppn>, _: Ticket) {
        self.table.set(lpn, ppn);
    }

    fn peek(&self, _: &Flash, lpn: Lpn) -> Result<Option<Ppn>> {
        Ok(self.table.get(lpn))
    }

    #[inline]
    fn table(&self) -> &PageTable {
        &self.table
    }

    fn whole_map(&mut self) -> WholeMap<'_> {
        WholeMap::Ram(&mut self.table)
    }

    fn status(&self) -> MapStatus {
        MapStatus {
            ram_bytes: self.ram_bytes,
            ..MapStatus::default()
        }
    }
}

impl Relocate for RamMap {
    #[inline(always)]
    fn prefetch(&self, _: Option<Lpn>, soon: Lpn, later: Lpn) {
        self.table.prefetch(soon, later);
    }

    fn relocate(&mut self, _: &mut Space, _: &mut Flash, moves: &mut [Move]) -> Result<()> {
        for moved in moves {
            self.table.set(Lpn(moved.owner.number()), Some(moved.to));
        }
        Ok(())
    }
}
