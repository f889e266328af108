//! `mida` (Park and others, 2021): each copy moves a page one stream on.

use ftlab_core::settings::About;
use ftlab_ftl::gc::{Placement, PlacementPolicy, Reclaimed};
use ftlab_nand::Tally;

use super::{STREAMS, classes};

pub const MIDA: Placement = Placement {
    splits_victims: false,
    ..Placement::new(
        About::new(
            "mida",
            "Pages that were copied equally often stay together.",
        )
        .owning(&[&STREAMS]),
        classes,
        |settings, geometry| {
            Box::new(Mida {
                last: classes(settings) - 1,
                blocks: geometry.blocks(),
            })
        },
    )
};

pub struct Mida {
    pub last: usize,
    pub blocks: u64,
}

impl PlacementPolicy for Mida {
    fn place_victim(&mut self, victim: Reclaimed, _: &mut Tally) -> Option<usize> {
        Some((victim.stream + 1).min(self.last))
    }

    /// Each block's stream.
    fn ram_bytes(&self) -> u64 {
        self.blocks
    }
}
