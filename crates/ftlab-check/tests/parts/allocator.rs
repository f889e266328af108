//! `first-channel`: writes go to the dies of channel 0, for as long as those have room.

use ftlab_core::settings::About;
use ftlab_ftl::gc::{Allocation, Allocator, NewPage, Pools};

pub const FIRST_CHANNEL: Allocation = Allocation {
    about: About::new("first-channel", "The dies of one channel."),
    needs_planes: true,
    build: |_, _| Some(Box::new(FirstChannel)),
};

struct FirstChannel;

impl Allocator for FirstChannel {
    fn pool_for(&self, page: NewPage, pools: &Pools) -> Option<usize> {
        let channel = |plane: usize| {
            pools
                .geometry
                .locate(pools.geometry.block(0, plane as u64))
                .channel
        };
        pools.with_room(page).find(|&plane| channel(plane) == 0)
    }
}
