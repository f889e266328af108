//! `oracle`: the "future knowledge" of SepBIT's paper. Stream n takes the pages that will die after
//! the host has filled n more blocks in every plane, and the last stream all the rest.

use ftlab_core::settings::About;
use ftlab_ftl::gc::{Future, GoesBy, PLACEMENT, Page, Placement, PlacementPolicy, Reclaimed};
use ftlab_nand::Tally;

use super::{STREAMS, classes};

const TIME_BYTES: u64 = 4;

pub const ORACLE: Placement = Placement {
    goes_by: GoesBy::Future,
    ..Placement::new(
        About::new("oracle", "It knows when each page will die.").owning(&[&STREAMS]),
        classes,
        |settings, geometry| {
            let future = settings[PLACEMENT].state::<Future>();
            Box::new(Oracle {
                future: future.expect("a drive supplies its future").clone(),
                row_pages: geometry.raw_pages() / geometry.rows(),
                last: classes(settings) - 1,
                pages: geometry.logical_pages(),
            })
        },
    )
};

struct Oracle {
    future: Future,
    row_pages: u64,
    last: usize,
    pages: u64,
}

impl PlacementPolicy for Oracle {
    fn place_write(&mut self, page: Page, _: &mut Tally) -> usize {
        let life = self.future.window().life_left(page.lpn);
        life.map_or(self.last, |life| {
            self.last.min((life / self.row_pages) as usize)
        })
    }

    fn place_copy(&mut self, page: Page, _: Reclaimed, tally: &mut Tally) -> usize {
        self.place_write(page, tally)
    }

    /// Each page's time of death.
    fn ram_bytes(&self) -> u64 {
        self.pages * TIME_BYTES
    }
}
