//! `dac` (Chiang, Lee and Chang, 1999): an overwrite moves a page up a stream, and a copy down.

use ftlab_core::settings::About;
use ftlab_ftl::gc::{GoesBy, Page, Placement, PlacementPolicy, Reclaimed};
use ftlab_nand::Tally;

use super::{STREAMS, classes};

pub const DAC: Placement = Placement {
    splits_victims: false,
    has_history: true,
    goes_by: GoesBy::Past,
    ..Placement::new(
        About::new("dac", "Overwrites raise a page, and copies lower it.").owning(&[&STREAMS]),
        classes,
        |settings, geometry| {
            Box::new(Dac {
                hottest: classes(settings) - 1,
                pages: geometry.logical_pages(),
            })
        },
    )
};

struct Dac {
    hottest: usize,
    pages: u64,
}

impl PlacementPolicy for Dac {
    fn place_write(&mut self, page: Page, _: &mut Tally) -> usize {
        page.stream.map_or(0, |old| (old + 1).min(self.hottest))
    }

    /// What the fill or wear levelling laid down is cold.
    fn place_victim(&mut self, victim: Reclaimed, _: &mut Tally) -> Option<usize> {
        Some(victim.age.map_or(0, |_| victim.stream.saturating_sub(1)))
    }

    /// Each page's stream, in as few bits as it takes.
    fn ram_bytes(&self) -> u64 {
        let bits = usize::BITS - self.hottest.leading_zeros();
        (self.pages * u64::from(bits)).div_ceil(8)
    }
}
