//! `by-address`: each of a few equal ranges of the logical pages has a stream of its own.

use ftlab_core::settings;
use ftlab_core::settings::About;
use ftlab_ftl::Sender;
use ftlab_ftl::gc::{Placement, PlacementPolicy, Reclaimed};
use ftlab_nand::{Lpn, Tally};

settings!(RANGES: RangeSettings, "placement." => {
    /// The ranges that `by-address` keeps apart.
    ranges: u64 = "2", Count(1, 16);
});

pub const BY_ADDRESS: Placement = Placement {
    about: About::new("by-address", "A stream for each range of pages.").owning(&[&RANGES]),
    streams: |settings| settings[RANGES].ranges as usize,
    has_history: false,
    build: |settings, geometry| {
        Box::new(ByAddress {
            ranges: settings[RANGES].ranges,
            pages: geometry.logical_pages(),
        })
    },
};

struct ByAddress {
    ranges: u64,
    pages: u64,
}

impl PlacementPolicy for ByAddress {
    fn place_write(&mut self, lpn: Lpn, _: Sender, _: &mut Tally) -> usize {
        (lpn.0 * self.ranges / self.pages) as usize
    }

    fn place_victim(&mut self, victim: Reclaimed, _: &mut Tally) -> Option<usize> {
        Some(victim.stream)
    }
}
