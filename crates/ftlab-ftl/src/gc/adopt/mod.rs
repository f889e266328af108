//! Taking over the blocks of a drive whose power was cut, or that another scheme has aged.
//!
//! A cut can leave a pool with no free segment and none wholly dead. So the emptiest segments are freed
//! through RAM: their live pages are read, they are erased, and the caller writes those pages anew.

mod aged;
mod image;

use std::collections::BTreeSet;

use ftlab_core::Result;
use ftlab_nand::{Cause, Content, Flash, Oob, Owner, Ticket};

use super::Pools;
use super::pool::{Class, Open, Segment, Stream};

pub use image::{Image, Owners};

/// A live page that only RAM holds, from when the ticket is done.
pub type Homeless = (Owner, Content, Ticket);

/// A segment that is not wholly erased.
struct Used {
    row: u64,
    /// By class. A stripe whose erase was cut short can hold both.
    live: [u64; 2],
    /// Rises in the order in which the pool's segments were written.
    written: u64,
    stream: Stream,
    /// The pages that it has so far, if that stream goes on filling it.
    open: Option<u64>,
    /// The age at which it last lost a page, if that is known.
    changed: Option<u64>,
}

impl Pools {
    /// Only for a new space, and once flash knows which pages are live. Segments that were open count
    /// as full, since the pages next to a torn one are not to be trusted.
    pub(crate) fn adopt(&mut self, flash: &mut Flash) -> Result<Vec<Homeless>> {
        let mut homeless = Vec::new();
        for pool in 0..self.pools.len() {
            let mut used = Vec::new();
            for row in 0..self.geometry.rows() {
                used.extend(self.survey(flash, pool, row)?);
            }
            let (freed, mut kept) = self.choose_freed(used);
            for segment in freed {
                self.evacuate(flash, pool, segment.row, &mut homeless)?;
            }
            kept.sort_unstable_by_key(|segment| (segment.written, segment.row));
            let mut free: BTreeSet<_> = (0..self.geometry.rows()).collect();
            kept.iter()
                .for_each(|segment| _ = free.remove(&segment.row));
            let mut free = Vec::from_iter(free);
            free.sort_by_cached_key(|&row| self.erases(flash, pool, row));
            self.enter(flash, pool, &kept, &free);
        }
        Ok(homeless)
    }

    fn survey(&self, flash: &Flash, pool: usize, row: u64) -> Result<Option<Used>> {
        let mut blocks = (0..self.provision.width).map(|member| self.block_at(pool, row, member));
        if blocks.all(|block| flash.block(block).next_page == 0) {
            return Ok(None);
        }
        let mut live = [0; 2];
        for position in 0..self.provision.segment_pages {
            if let Some(owner) = flash.live_owner(self.page_at(pool, row, position)) {
                live[usize::from(matches!(owner, Owner::Map(_)))] += 1;
            }
        }
        // The dead pages of a drive that was adopted have no records.
        let mut written = 0;
        for page in 0..self.geometry.pages_per_block() {
            match flash
                .durable()?
                .oob(self.geometry.ppn(self.block_at(pool, row, 0), page))
            {
                Oob::Unreadable => continue,
                Oob::Written { sequence, .. } => written = sequence,
                Oob::Erased => {}
            }
            break;
        }
        Ok(Some(Used {
            row,
            live,
            written,
            stream: if live[1] > 0 {
                Stream::MAP
            } else {
                Stream::FIRST
            },
            open: None,
            changed: None,
        }))
    }

    /// The segments to free so that a pool is above its reserve and within its limits; and the rest.
    fn choose_freed(&self, mut used: Vec<Used>) -> (Vec<Used>, Vec<Used>) {
        let provision = &self.provision;
        used.sort_unstable_by_key(|segment| (segment.live[0] + segment.live[1], segment.row));
        let (mut freed, mut kept): (Vec<_>, Vec<_>) = used
            .into_iter()
            .partition(|segment| !segment.live.contains(&0));
        let mut live =
            [0, 1].map(|class| kept.iter().map(|segment| segment.live[class]).sum::<u64>());
        let mut segments = [Class::Data, Class::Map].map(|class| {
            kept.iter()
                .filter(|segment| segment.stream.class() == class)
                .count() as u64
        });
        freed.extend(kept.extract_if(.., |segment| {
            let class = segment.stream.class() as usize;
            let taken = segments[0] + segments[1].max(provision.map_segments);
            let gains_room =
                segment.stream.class() == Class::Data || segments[1] > provision.map_segments;
            let frees = gains_room && taken + provision.reserve >= self.geometry.rows()
                || live[class] > provision.most_live[class];
            if frees {
                live[class] -= segment.live[class];
                segments[class] -= 1;
            }
            frees
        }));
        (freed, kept)
    }

    fn evacuate(
        &self,
        flash: &mut Flash,
        pool: usize,
        row: u64,
        homeless: &mut Vec<Homeless>,
    ) -> Result<()> {
        for position in 0..self.provision.segment_pages {
            let ppn = self.page_at(pool, row, position);
            if let Some(owner) = flash.live_owner(ppn) {
                let (content, read) = flash.read(ppn, Cause::Recovery, Ticket::DONE)?;
                flash.invalidate(ppn, Ticket::DONE)?;
                homeless.push((owner, content, read));
            }
        }
        for member in 0..self.provision.width {
            flash.erase(
                self.block_at(pool, row, member),
                Cause::Recovery,
                Ticket::DONE,
            )?;
        }
        Ok(())
    }

    fn erases(&self, flash: &Flash, pool: usize, row: u64) -> u32 {
        let blocks = (0..self.provision.width).map(|member| self.block_at(pool, row, member));
        let erases = blocks.map(|block| flash.block(block).erases);
        erases.max().unwrap_or(0)
    }

    /// Tells an empty pool of its segments: `kept`, oldest first, and `free`, in the order of reuse.
    fn enter(&mut self, flash: &Flash, pool: usize, kept: &[Used], free: &[u64]) {
        for row in 0..self.geometry.rows() {
            let erases = self.erases(flash, pool, row);
            (1..=erases).for_each(|number| self.wear.note_erase(number));
            self.segment_mut(pool, row).erases = erases;
            self.pools[pool].open_segment(Stream::FIRST);
        }
        self.pools[pool].open.fill(None);
        let (mut full, mut open) = (Vec::new(), Vec::new());
        for used in kept {
            let (class, row) = (used.stream.class(), used.row);
            let erases = self.segment_mut(pool, row).erases;
            let into = &mut self.pools[pool];
            into.live[class as usize] += used.live[class as usize];
            into.map_segments += u64::from(class == Class::Map);
            let mut segment = Segment {
                is_untold: false,
                live: used.live[class as usize] as u32,
                erases,
                stream: used.stream,
                sealed: 0,
            };
            if let Some(written) = used.open {
                open.push((used.stream, Open { row, written }));
            } else {
                segment.sealed = into.seal(Stream::FIRST, row as u32, erases);
                full.push((used.changed.unwrap_or(self.age), row as u32, segment));
            }
            *self.segment_mut(pool, row) = segment;
        }
        let into = &mut self.pools[pool];
        full.sort_by_key(|&(changed, ..)| changed);
        for (changed, row, segment) in full {
            into.offer(row, &segment, self.provision.segment_pages, changed);
        }
        for (stream, open) in open {
            into.open[stream.index()] = Some(open);
        }
        for &row in free {
            into.give_back(row as u32, Class::Data);
        }
        self.size_cache(pool);
    }
}
