//! A superblock's physical blocks, and the merge that frees one of them.

use ftlab_core::{Error, Result};
use ftlab_nand::{BlockId, Flash, Lpn, Ticket};

use super::super::block_map::{BlockMap, Lbn, next_page};

pub struct Group {
    /// Logical blocks in it.
    pub size: u64,
    /// Oldest first.
    pub blocks: Vec<BlockId>,
    /// The one among them that takes updates.
    pub open: Option<BlockId>,
}

impl Group {
    /// As the fill left it.
    pub fn filled(map: &mut BlockMap, flash: &Flash, lbns: std::ops::Range<u64>) -> Self {
        let size = lbns.end - lbns.start;
        let blocks: Vec<_> = lbns
            .filter_map(|lbn| map.data_block(Lbn(lbn as u32)))
            .collect();
        let is_unfinished =
            |block: &BlockId| next_page(flash, *block) < map.length(Lbn(block.0 as u32));
        let open = blocks.last().copied().filter(is_unfinished);
        // It is about to take other pages, so an offset in it no longer tells whose a page is.
        if let Some(block) = open {
            let lbn = Lbn(block.0 as u32);
            for offset in 0..next_page(flash, block) {
                let lpn = map.lpn(lbn, offset);
                map.set_logged(lpn, map.locate(flash, lpn));
            }
            map.set_data_block(lbn, None);
        }
        Self { size, blocks, open }
    }

    /// Blocks beyond one for each logical block.
    pub fn updates(&self) -> u64 {
        (self.blocks.len() as u64).saturating_sub(self.size)
    }

    pub fn take(&mut self, map: &mut BlockMap) -> Result<BlockId> {
        let block = map.free.take()?;
        self.blocks.push(block);
        Ok(block)
    }

    pub fn erase(
        &mut self,
        map: &mut BlockMap,
        flash: &mut Flash,
        block: BlockId,
        earlier: Ticket,
    ) -> Result<Ticket> {
        self.blocks.retain(|&held| held != block);
        self.open.take_if(|open| *open == block);
        // Only the fill makes data blocks here, each with the number of its logical block.
        let lbn = Lbn(block.0 as u32);
        let is_logical = map.lpn(lbn, 0).0 < map.geometry.logical_pages();
        if is_logical && map.data_block(lbn) == Some(block) {
            map.set_data_block(lbn, None);
        }
        map.erase(flash, block, earlier)
    }

    /// Frees one block, by emptying the fewest and emptiest whose pages fit in one block less.
    /// `victims` is scratch space.
    pub fn merge(
        &mut self,
        map: &mut BlockMap,
        flash: &mut Flash,
        victims: &mut Vec<(u64, BlockId)>,
    ) -> Result<Ticket> {
        let pages = map.geometry.pages_per_block();
        flash.tally.blocks_searched += self.blocks.len() as u64;
        victims.clear();
        victims.extend((self.blocks.iter()).map(|&block| (flash.block(block).live.into(), block)));
        victims.sort_by_key(|&(live, _)| live);

        // The open block either takes copies in the room that it has left, or is a block like any.
        let open = self.open;
        let closed = victims.iter().filter(|victim| Some(victim.1) != open);
        let into_open = open.and_then(|open| enough(closed, pages - next_page(flash, open), pages));
        let into_fresh = enough(victims.iter(), 0, pages)
            .ok_or_else(|| Error::fault("a superblock has no block to spare"))?;
        let ((copies, count), mut target) = match into_open.filter(|&plan| plan <= into_fresh) {
            Some(plan) => (plan, open),
            None => (into_fresh, None),
        };
        victims.retain(|victim| Some(victim.1) != target);
        victims.truncate(count);
        let data_blocks = victims.iter().filter(|victim| Some(victim.1) != open);
        match (copies, count) {
            (0, _) => flash.tally.switch_merges += 1,
            (_, 1) => flash.tally.partial_merges += 1,
            _ => flash.tally.full_merge(data_blocks.count()),
        }

        let mut done = Ticket::DONE;
        for &(_, victim) in victims.iter() {
            for page in 0..next_page(flash, victim) {
                let old = map.geometry.ppn(victim, page);
                let Some(owner) = flash.live_owner(old) else {
                    continue;
                };
                let block = match target.filter(|&block| next_page(flash, block) < pages) {
                    Some(block) => block,
                    None => *target.insert(self.take(map)?),
                };
                let new = map.geometry.ppn(block, next_page(flash, block));
                map.copy(flash, Lpn(owner.number()), old, new)?;
                map.set_logged(Lpn(owner.number()), Some(new));
            }
            done = self.erase(map, flash, victim, done)?;
        }
        // Fresh blocks stay closed, which keeps the cold pages in them apart from new updates.
        self.open = self.open.filter(|&open| next_page(flash, open) < pages);
        Ok(done)
    }
}

/// The live pages and the number of the first blocks that fit in `room` and one block less.
fn enough<'a>(
    blocks: impl Iterator<Item = &'a (u64, BlockId)>,
    room: u64,
    pages: u64,
) -> Option<(u64, usize)> {
    let totals = blocks.scan(0, |total, (live, _)| {
        *total += live;
        Some(*total)
    });
    (totals.zip(1..)).find(|&(total, count)| total <= room + (count as u64 - 1) * pages)
}
