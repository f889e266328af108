//! Log blocks that each serve one logical block: BAST's, NFTL's replacement blocks, and the
//! sequential ones of FAST and LAST.

use ftlab_core::Result;
use ftlab_core::table::{Chunked, Links, List};
use ftlab_ftl::HostPage;
use ftlab_nand::{BlockId, Flash, Geometry, Lpn, Ticket};

use super::block_map::{BlockMap, Lbn, next_page};

#[derive(Clone, Copy)]
struct Log {
    block: BlockId,
    /// How many pages, from its first, lie at their own offsets.
    ordered: u64,
}

pub struct DedicatedLogs {
    logs: Chunked<Option<Log>>,
    /// Their logical blocks, least recently written first.
    order: List,
    links: Chunked<Links>,
    count: u64,
    capacity: u64,
    has_run_out: bool,
}

impl DedicatedLogs {
    pub fn new(geometry: &Geometry, capacity: u64) -> Self {
        let logical_blocks = super::logical_blocks(geometry);
        Self {
            logs: Chunked::new(logical_blocks),
            order: List::default(),
            links: Chunked::new(logical_blocks),
            count: 0,
            capacity,
            has_run_out: false,
        }
    }

    /// RAM for so many: each one's block and logical block, and the offset that each page holds.
    pub fn ram_bytes(geometry: &Geometry, blocks: u64, address_size: u64) -> u64 {
        let pages = geometry.pages_per_block();
        let offset_size = if pages <= 256 { 1 } else { 2 };
        blocks * (2 * address_size + pages * offset_size)
    }

    #[inline]
    pub fn block_of(&self, lbn: Lbn) -> Option<BlockId> {
        Some(self.logs.value(lbn.0.into())?.block)
    }

    /// 0 once one has been merged to make room; until then, the blocks not in use and at least 1.
    pub fn blocks_left(&self) -> u64 {
        u64::from(!self.has_run_out) * (self.capacity - self.count).max(1)
    }

    /// Whether the page is the next in a log block that is in order so far.
    #[inline]
    pub fn continues(&self, map: &BlockMap, flash: &Flash, lpn: Lpn) -> bool {
        let (lbn, offset) = map.split(lpn);
        (self.logs.value(lbn.0.into()))
            .is_some_and(|log| offset == log.ordered && offset == next_page(flash, log.block))
    }

    /// Whether a write can go to the page's own place in its data block. Not if the log block has
    /// taken that offset in order, since a switch would then leave the page behind.
    #[inline]
    pub fn is_first_write(&self, map: &BlockMap, flash: &Flash, lpn: Lpn) -> bool {
        let (lbn, offset) = map.split(lpn);
        map.is_vacant(flash, lpn)
            && (self.logs.value(lbn.0.into())).is_none_or(|log| offset >= log.ordered)
    }

    /// BAST's rule: a page that is no update goes to its data block, unless it continues a log.
    #[inline]
    pub fn is_in_place(&self, map: &BlockMap, flash: &Flash, lpn: Lpn) -> bool {
        self.is_first_write(map, flash, lpn) && !self.continues(map, flash, lpn)
    }

    /// Writes to the logical block's log block, which is merged as soon as it is full.
    pub fn append(
        &mut self,
        map: &mut BlockMap,
        flash: &mut Flash,
        page: HostPage,
        mut after: Ticket,
    ) -> Result<()> {
        let (lbn, offset) = map.split(page.lpn);
        let mut log = match self.logs.value(lbn.0.into()) {
            Some(log) => log,
            None => {
                if self.count == self.capacity {
                    let merged = self.merge_oldest(map, flash)?;
                    after = flash.timeline.join(after, merged);
                }
                self.count += 1;
                self.order.push_back(&mut self.links, lbn.0);
                let block = map.free.take()?;
                Log { block, ordered: 0 }
            }
        };
        log.ordered += u64::from(offset == log.ordered && offset == next_page(flash, log.block));
        *self.logs.entry(lbn.0.into()) = Some(log);
        self.order.move_to_back(&mut self.links, lbn.0);
        let is_full = map.append(flash, page, log.block, after)?;
        if is_full || log.ordered == map.length(lbn) {
            let merged = self.merge(map, flash, lbn)?;
            map.wait_for(flash, merged);
        }
        Ok(())
    }

    pub fn merge_oldest(&mut self, map: &mut BlockMap, flash: &mut Flash) -> Result<Ticket> {
        let Some(oldest) = self.order.front() else {
            return Ok(Ticket::DONE);
        };
        self.has_run_out = true;
        flash.tally.blocks_searched += 1;
        self.merge(map, flash, Lbn(oldest))
    }

    /// Merges the logical block's log block, if it has one.
    pub fn merge(&mut self, map: &mut BlockMap, flash: &mut Flash, lbn: Lbn) -> Result<Ticket> {
        let Some(log) = self.remove(lbn) else {
            return Ok(Ticket::DONE);
        };
        if log.ordered == next_page(flash, log.block) {
            return map.adopt(flash, lbn, log.block);
        }
        flash.tally.full_merge(1);
        let gathered = map.gather(flash, lbn)?;
        map.erase(flash, log.block, gathered)
    }

    /// Frees a random log block by a full merge of every logical block with a live page in it.
    /// Their own log blocks are left dead, and go too.
    pub fn reclaim_random(
        &mut self,
        map: &mut BlockMap,
        flash: &mut Flash,
        victim: BlockId,
    ) -> Result<Ticket> {
        let (mut done, mut data_blocks) = (Ticket::DONE, 0);
        for page in 0..next_page(flash, victim) {
            let Some(owner) = flash.live_owner(map.geometry.ppn(victim, page)) else {
                continue;
            };
            let (lbn, _) = map.split(Lpn(owner.number()));
            let gathered = map.gather(flash, lbn)?;
            done = flash.timeline.join(done, gathered);
            if let Some(log) = self.remove(lbn) {
                done = map.erase(flash, log.block, done)?;
            }
            data_blocks += 1;
        }
        match data_blocks {
            0 => flash.tally.switch_merges += 1,
            _ => flash.tally.full_merge(data_blocks),
        }
        map.erase(flash, victim, done)
    }

    fn remove(&mut self, lbn: Lbn) -> Option<Log> {
        let log = self.logs.value(lbn.0.into())?;
        *self.logs.entry(lbn.0.into()) = None;
        self.order.remove(&mut self.links, lbn.0);
        self.count -= 1;
        Some(log)
    }
}
