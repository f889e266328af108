//! Handing an aged drive's blocks from one scheme to another.

use ftlab_core::Result;
use ftlab_nand::{Flash, Lpn, Ppn};

use super::image::{Image, LaidSegment, Owners, Segments, State};
use super::{Homeless, Used};
use crate::gc::Pools;
use crate::gc::pool::{Open, Stream};

impl Pools {
    /// Only without translation pages. It uses up the free segments, so the space is of no more use.
    pub(crate) fn give_up_image(&mut self, flash: &Flash) -> Image {
        let mut owners = Owners::new(&self.geometry);
        for ppn in (0..self.geometry.raw_pages()).map(Ppn) {
            if let Some(owner) = flash.live_owner(ppn) {
                owners.set(ppn, Lpn(owner.number()));
            }
        }
        let segments = Segments {
            age: self.age,
            turns: self.turns.clone(),
            pools: (0..self.pools.len()).map(|pool| self.list(pool)).collect(),
        };
        Image { segments, owners }
    }

    fn list(&mut self, pool: usize) -> Vec<LaidSegment> {
        let mut states = Vec::new();
        let from = &mut self.pools[pool];
        for &Open { row, written } in from.open.iter().flatten() {
            states.push((row, State::Open { written }));
        }
        while let Some(free) = from.open_segment(Stream::FIRST) {
            states.push((free.row, State::Free));
        }
        let mut is_full = vec![true; self.geometry.rows() as usize];
        for &(row, _) in &states {
            is_full[row as usize] = false;
        }
        // A victim that is partly emptied counts as the oldest.
        let mut full: Vec<_> = (0..self.geometry.rows()).collect();
        full.retain(|&row| is_full[row as usize]);
        full.sort_by_cached_key(|&row| self.segment_mut(pool, row).sealed);
        let full = full.into_iter().map(|row| {
            let changed = self.pools[pool].candidates.changed(row as u32);
            (row, State::Full { changed })
        });
        let states: Vec<_> = full.chain(states).collect();
        let laid = states.into_iter().map(|(row, state)| LaidSegment {
            row: row as u32,
            erases: self.segment_mut(pool, row).erases,
            stream: self.segment_mut(pool, row).stream,
            state,
        });
        laid.collect()
    }

    /// Only for a new space on an empty drive. If this scheme needs more room than the one that
    /// aged the drive, as for translation pages, the emptiest segments are freed as after a cut.
    pub(crate) fn take_image(
        &mut self,
        flash: &mut Flash,
        image: &Image,
        go_on: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<Vec<Homeless>> {
        self.age = image.segments.age;
        let map_turn = self.turns[Stream::MAP.index()];
        self.turns.clone_from(&image.segments.turns);
        self.turns[Stream::MAP.index()] = map_turn;
        let (mut homeless, mut pages) = (Vec::new(), 0);
        let mut used: Vec<Vec<Used>> = image.segments.pools.iter().map(|_| Vec::new()).collect();
        // Row by row, so that this machine's tables are written in order.
        let mut in_order = Vec::new();
        for (pool, segments) in image.segments.pools.iter().enumerate() {
            in_order.extend(
                (0u32..)
                    .zip(segments)
                    .map(|(place, segment)| (segment.row, pool, place)),
            );
        }
        in_order.sort_unstable();
        for (_, pool, place) in in_order {
            let segment = &image.segments.pools[pool][place as usize];
            used[pool].extend(self.lay(flash, &image.owners, (pool, segment), place.into())?);
            pages += self.provision.segment_pages;
            go_on(pages)?;
        }
        for (pool, (segments, used)) in image.segments.pools.iter().zip(used).enumerate() {
            let (freed, mut kept) = self.choose_freed(used);
            let free = segments
                .iter()
                .filter(|segment| matches!(segment.state, State::Free));
            let mut free: Vec<_> = free.map(|segment| u64::from(segment.row)).collect();
            for segment in freed {
                self.evacuate(flash, pool, segment.row, &mut homeless)?;
                free.push(segment.row);
            }
            kept.sort_unstable_by_key(|segment| segment.written);
            self.enter(flash, pool, &kept, &free);
        }
        Ok(homeless)
    }

    /// Puts a segment's wear and pages in flash. `None` if it is free.
    fn lay(
        &self,
        flash: &mut Flash,
        owners: &Owners,
        (pool, segment): (usize, &LaidSegment),
        place: u64,
    ) -> Result<Option<Used>> {
        let (row, width) = (u64::from(segment.row), self.provision.width);
        let (pages, open, changed) = match segment.state {
            State::Free => (0, None, None),
            State::Open { written } => (written, Some(written), None),
            State::Full { changed } => (self.provision.segment_pages, None, changed),
        };
        let mut ends = vec![0; width as usize];
        if pages == self.provision.segment_pages {
            ends.fill(self.geometry.pages_per_block());
        } else {
            let first = self.block_at(pool, row, 0);
            for position in 0..pages {
                let (block, page) =
                    (self.geometry).block_and_page(self.page_at(pool, row, position));
                ends[(block.0 - first.0) as usize] = page + 1;
            }
        }
        let mut live = 0;
        for (member, programmed) in (0..).zip(ends) {
            let block = self.block_at(pool, row, member);
            let contents = (0..programmed).map(|page| owners.get(self.geometry.ppn(block, page)));
            flash.lay(block, segment.erases, place + 1, contents)?;
            live += u64::from(flash.block(block).live);
        }
        Ok((!matches!(segment.state, State::Free)).then_some(Used {
            row,
            live: [live, 0],
            written: place,
            stream: segment.stream,
            open,
            changed,
        }))
    }
}
