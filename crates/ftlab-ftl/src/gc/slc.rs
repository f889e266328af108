//! The SLC cache: segments that take the host's writes at one bit a cell, until they are *folded*,
//! which is to collect them into dense segments.
//!
//! Such a segment uses only its last pages, and the others count as dead. Its pool keeps a free
//! segment for each that the cache may yet take, so a write into the cache needs no collection.

use std::collections::VecDeque;

use ftlab_core::Result;
use ftlab_core::settings::Settings;
use ftlab_nand::{Flash, Geometry, Ppn};

use super::pool::{Open, Stream};
use super::victim::Choice;
use super::{Pools, Provision, SLC, SlcPolicy};

/// For each pool.
#[derive(Clone, Copy, Debug)]
pub struct SlcSize {
    /// What a segment holds.
    pub pages: u64,
    pub most_segments: u64,
    /// Those of them that come out of the spare.
    pub set_aside: u64,
}

impl SlcSize {
    pub(super) fn new(settings: &Settings, geometry: &Geometry, width: u64) -> Self {
        let (given, per_page) = (&settings[SLC], geometry.units_per_page());
        let flash_pages = (geometry.pages_per_block() / per_page / given.bits).max(1);
        let row_bytes = flash_pages * geometry.flash_page_size() * geometry.planes();
        let most_segments = given.size.div_ceil(row_bytes);
        Self {
            pages: flash_pages * per_page * width,
            most_segments,
            set_aside: most_segments * u64::from(given.policy == SlcPolicy::Static),
        }
    }
}

impl Provision {
    /// The most segments that the cache may have in a pool with so many live pages.
    pub(super) fn slc_limit(&self, geometry: &Geometry, live: u64) -> u64 {
        let unused = (geometry.logical_pages() / self.pools).saturating_sub(live);
        // Each open segment can fill with new data before the limit is next looked at.
        let lent = (unused / self.segment_pages).saturating_sub(self.open_data_segments + 1);
        lent.clamp(self.slc.set_aside, self.slc.most_segments)
    }
}

/// A pool's part of the cache.
#[derive(Default)]
pub(super) struct Cached {
    /// Oldest first.
    pub full: VecDeque<u32>,
    /// Those, any open one, and any that is being folded.
    pub segments: u64,
    limit: u64,
    /// The free segments that are kept for it.
    pub owed: u64,
}

impl Pools {
    /// After each change to a pool's free segments.
    pub(super) fn size_cache(&mut self, pool: usize) {
        if self.provision.slc.most_segments > 0 {
            let limit = (self.provision).slc_limit(&self.geometry, self[pool].live[0]);
            let cached = &mut self[pool].cached;
            (cached.limit, cached.owed) = (limit, limit.saturating_sub(cached.segments));
        }
    }

    /// The next page of a pool's cache, unless that is full.
    pub(super) fn place_in_cache(&mut self, flash: &mut Flash, pool: usize) -> Result<Option<Ppn>> {
        let (stream, provision) = (Stream::slc(&self.provision), self.provision);
        if self[pool].open[stream.index()].is_none() {
            self.size_cache(pool);
            if self[pool].cached.owed == 0 || self.not_the_maps(pool) <= provision.floor + 1 {
                self.turns[stream.index()] = (pool + 1) % self.pools.len();
                return Ok(None);
            }
            self[pool].cached.segments += 1;
            let row = self.open_segment(pool, stream)?.row;
            let written = provision.segment_pages - provision.slc.pages;
            self[pool].open[stream.index()] = Some(Open { row, written });
            for member in 0..provision.width {
                flash.set_slc(self.block_at(pool, row, member), true);
            }
        }
        self.pass_turn(pool, stream);
        self.next_page(pool, stream).map(Some)
    }

    /// The oldest segment of the cache, if that has outgrown its limit, or if the drive is idle
    /// and has room for the copies.
    pub(super) fn due_for_folding(&self, pool: usize) -> Option<Choice> {
        let (cached, has_room) = (
            &self[pool].cached,
            self.available(pool) > self.provision.reserve,
        );
        let row = *cached.full.front()?;
        let is_due = cached.segments > cached.limit || self.is_idle && has_room;
        is_due.then_some(Choice { row, examined: 0 })
    }
}
