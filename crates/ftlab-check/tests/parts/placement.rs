//! `by-address`: each of a few equal ranges of the logical pages has a stream of its own.

use ftlab_core::settings;
use ftlab_core::settings::About;
use ftlab_ftl::gc::{Page, Placement, PlacementPolicy, Reclaimed};
use ftlab_nand::Tally;

settings!(RANGES: RangeSettings, "placement." => {
    /// The ranges that `by-address` keeps apart.
    ranges: u64 = "2", Count(1, 16);
});

pub const BY_ADDRESS: Placement = Placement::new(
    About::new("by-address", "A stream for each range of pages.").owning(&[&RANGES]),
    |settings| settings[RANGES].ranges as usize,
    |settings, geometry| {
        Box::new(ByAddress {
            ranges: settings[RANGES].ranges,
            pages: geometry.logical_pages(),
        })
    },
);

struct ByAddress {
    ranges: u64,
    pages: u64,
}

impl PlacementPolicy for ByAddress {
    fn place_write(&mut self, page: Page, _: &mut Tally) -> usize {
        (page.lpn.0 * self.ranges / self.pages) as usize
    }

    fn place_victim(&mut self, victim: Reclaimed, _: &mut Tally) -> Option<usize> {
        Some(victim.stream)
    }
}
