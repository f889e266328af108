//! The end of a segment's round: it is closed early or found worn least, withdrawn, and freed.

use ftlab_core::Result;
use ftlab_nand::Flash;

use super::Pools;
use crate::gc::pool::{Class, Open, Segment, Stream};

impl Pools {
    /// The erases and row of the pool's least worn full segment, if wear is tracked.
    pub(crate) fn least_worn(&mut self, pool: usize) -> Option<(u32, u32)> {
        let mut filled = self.pools[pool].by_wear.as_ref()?.filled.clone();
        // A segment that the fill left open is listed when it becomes full.
        let first = filled.find(|&row| {
            let segment = self.segment_mut(pool, row);
            segment.erases == 0 && segment.sealed != 0
        });
        let by_wear = self.pools[pool].by_wear.as_mut()?;
        by_wear.filled.start = first.unwrap_or(filled.end);
        let listed = by_wear.sealed.first().copied();
        listed
            .into_iter()
            .chain(first.map(|row| (0, row as u32)))
            .min()
    }

    /// Makes a full segment a victim.
    pub(in crate::gc) fn withdraw(&mut self, pool: usize, row: u32) -> Segment {
        self.tell_policy(pool);
        let segment = self.segment_mut(pool, row.into());
        segment.sealed = 0;
        let segment = *segment;
        match segment.stream == Stream::slc(&self.provision) {
            true => self.pools[pool].cached.full.retain(|&other| other != row),
            false => self.pools[pool].withdraw(row, &segment, self.provision.segment_pages),
        }
        segment
    }

    /// For a segment that has just been erased. Gives its erases.
    pub(crate) fn free(&mut self, flash: &mut Flash, pool: usize, row: u32) -> Result<u32> {
        let segment = self.segment_mut(pool, row.into());
        segment.erases += 1;
        let (erases, stream) = (segment.erases, segment.stream);
        self.wear.note_erase(erases);
        self.pools[pool].give_back(row, stream.class());
        self.pools[pool].cached.segments -= u64::from(stream == Stream::slc(&self.provision));
        self.size_cache(pool);
        // A translation segment can be collected in the middle of a data victim's copies.
        if stream.class() == Class::Data && self.pools[pool].candidates.weighs_wear(self.now()) {
            self.close_stale(flash, pool)?;
        }
        Ok(erases)
    }

    /// Only a closed segment can be a victim, so a stream that is hardly written would hold the
    /// least wear down for ever, until wear alone picked the victims. This closes each open one that
    /// has fewer erases than every full one of its pool. Its unwritten pages then count as dead.
    fn close_stale(&mut self, flash: &mut Flash, pool: usize) -> Result<()> {
        let Some((least, _)) = self.least_worn(pool) else {
            return Ok(());
        };
        for stream in Stream::all(&self.provision).skip(1) {
            if let Some(Open { row, written }) = self.pools[pool].open[stream.index()]
                && self.segment_mut(pool, row).erases < least
            {
                if self.geometry.flash_page_and_slot(written).1 != 0 {
                    flash.pad(self.page_at(pool, row, written))?;
                }
                for member in 0..self.provision.width {
                    flash.close(self.block_at(pool, row, member));
                }
                self.seal(pool, stream, row);
            }
        }
        Ok(())
    }

    /// Pads every part-filled flash page, so that it is programmed.
    pub(crate) fn pad_open_pages(&mut self, flash: &mut Flash) -> Result<()> {
        for pool in 0..self.pools.len() {
            for stream in Stream::all(&self.provision).chain([Stream::slc(&self.provision)]) {
                let Some(mut open) = self.pools[pool].open[stream.index()] else {
                    continue;
                };
                let end = open
                    .written
                    .next_multiple_of(self.geometry.units_per_page());
                if end > open.written {
                    flash.pad(self.page_at(pool, open.row, open.written))?;
                    open.written = end;
                    self.pools[pool].open[stream.index()] = Some(open);
                    if end == self.provision.segment_pages {
                        self.seal(pool, stream, open.row);
                    }
                }
            }
        }
        Ok(())
    }
}
