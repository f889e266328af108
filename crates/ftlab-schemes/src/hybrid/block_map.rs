//! Where each logical page lies: at its own offset in its data block, unless a log has it.

use ftlab_core::Result;
use ftlab_core::table::{Divisor, Packed};
use ftlab_ftl::HostPage;
use ftlab_nand::{
    BlockId, Cause, Content, Fill, Flash, Gather, Geometry, Lpn, Meter, Owner, Ppn, Ticket,
};

use super::free::FreeBlocks;
use super::logical_blocks;

/// What a read of a page's out-of-band record transfers.
const OOB_BYTES: u64 = 16;

/// A logical block number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lbn(pub u32);

pub struct BlockMap {
    pub geometry: Geometry,
    pub free: FreeBlocks,
    pages: Divisor,
    /// The fill puts logical block n, for n below this, in block n.
    filled_blocks: u64,
    /// One more than each logical block's data block, or 0 for none.
    data: Packed,
    /// One more than the page in a log that holds a logical page, or 0 for none.
    logged: Packed,
    /// Logged copies that have died, if the scheme wants to know.
    pub dropped: Option<Vec<(BlockId, Lbn)>>,
    pub live_pages: u64,
    /// The current request's look-ups so far, which run in turn.
    translated: Ticket,
    /// All that the current request waits for.
    outstanding: Gather,
}

impl BlockMap {
    pub fn new(flash: &mut Flash, filled: u64) -> Self {
        let geometry = *flash.geometry();
        flash.preload(Fill::in_block_order(&geometry, filled));
        let filled_blocks = filled.div_ceil(geometry.pages_per_block());
        Self {
            geometry,
            free: FreeBlocks::new(&geometry, filled_blocks),
            pages: Divisor::new(geometry.pages_per_block()),
            filled_blocks,
            data: Packed::new(logical_blocks(&geometry), geometry.blocks()),
            logged: Packed::new(geometry.logical_pages(), geometry.raw_pages()),
            dropped: None,
            live_pages: filled,
            translated: Ticket::DONE,
            outstanding: Gather::default(),
        }
    }

    /// A page's logical block, and its offset there.
    #[inline]
    pub fn split(&self, lpn: Lpn) -> (Lbn, u64) {
        let (lbn, offset) = self.pages.split(lpn.0);
        (Lbn(lbn as u32), offset)
    }

    #[inline]
    pub fn lpn(&self, lbn: Lbn, offset: u64) -> Lpn {
        Lpn(u64::from(lbn.0) * self.pages.get() + offset)
    }

    /// Pages in a logical block; the last one may be short.
    #[inline]
    pub fn length(&self, lbn: Lbn) -> u64 {
        (self.geometry.logical_pages() - self.lpn(lbn, 0).0).min(self.pages.get())
    }

    #[inline]
    pub fn data_block(&self, lbn: Lbn) -> Option<BlockId> {
        let lbn = u64::from(lbn.0);
        match self.data.get(lbn) {
            Some(stored) => stored.checked_sub(1).map(BlockId),
            None => (lbn < self.filled_blocks).then_some(BlockId(lbn)),
        }
    }

    pub fn set_data_block(&mut self, lbn: Lbn, block: Option<BlockId>) {
        let stored = block.map_or(0, |block| block.0 + 1);
        self.data.set(lbn.0.into(), stored);
    }

    #[inline]
    pub fn logged(&self, lpn: Lpn) -> Option<Ppn> {
        self.logged.get(lpn.0)?.checked_sub(1).map(Ppn)
    }

    #[inline]
    pub fn set_logged(&mut self, lpn: Lpn, ppn: Option<Ppn>) {
        self.logged.set(lpn.0, ppn.map_or(0, |ppn| ppn.0 + 1));
    }

    #[inline]
    pub fn prefetch(&self, flash: &Flash, [next, soon, later]: [Lpn; 3]) {
        self.logged.prefetch(soon.0, later.0);
        let (lbn, offset) = self.split(next);
        if let Some(block) = self.data_block(lbn) {
            let ppn = self.geometry.ppn(block, offset);
            flash.prefetch_block(ppn);
            flash.prefetch_page(ppn);
        }
    }

    /// The live copy, if there is one.
    #[inline]
    pub fn locate(&self, flash: &Flash, lpn: Lpn) -> Option<Ppn> {
        self.logged(lpn).or_else(|| {
            let (lbn, offset) = self.split(lpn);
            let ppn = self.geometry.ppn(self.data_block(lbn)?, offset);
            flash.live_owner(ppn).map(|_| ppn)
        })
    }

    /// Whether the page's own place in its data block can still be programmed.
    #[inline]
    pub fn is_vacant(&self, flash: &Flash, lpn: Lpn) -> bool {
        let (lbn, offset) = self.split(lpn);
        self.data_block(lbn)
            .is_none_or(|block| offset >= next_page(flash, block))
    }

    pub fn read(&mut self, flash: &mut Flash, page: HostPage) -> Result<()> {
        let Some(ppn) = self.locate(flash, page.lpn) else {
            flash.deliver(page.lpn, None);
            return Ok(());
        };
        let (content, read) = flash.read_part(ppn, page.bytes, Cause::Host, self.translated)?;
        flash.deliver(page.lpn, Some(content));
        self.wait_for(flash, read);
        Ok(())
    }

    /// Gives the copy that died.
    pub fn trim(&mut self, flash: &mut Flash, lpn: Lpn) -> Result<Option<Ppn>> {
        let old = self.locate(flash, lpn);
        if let Some(old) = old {
            self.drop_copy(flash, lpn, old, self.translated)?;
            self.live_pages -= 1;
        }
        Ok(old)
    }

    /// Writes a page that [`Self::is_vacant`] to its data block.
    pub fn write_in_place(
        &mut self,
        flash: &mut Flash,
        page: HostPage,
        after: Ticket,
    ) -> Result<()> {
        let (lbn, offset) = self.split(page.lpn);
        let block = match self.data_block(lbn) {
            Some(block) => block,
            None => self.free.take()?,
        };
        self.write(flash, page, self.geometry.ppn(block, offset), after)?;
        self.set_data_block(lbn, Some(block));
        Ok(())
    }

    /// Writes to the next page of a log block, and says whether that filled it.
    #[inline]
    pub fn append(
        &mut self,
        flash: &mut Flash,
        page: HostPage,
        log: BlockId,
        after: Ticket,
    ) -> Result<bool> {
        let place = next_page(flash, log);
        let new = self.geometry.ppn(log, place);
        self.write(flash, page, new, after)?;
        self.set_logged(page.lpn, Some(new));
        Ok(place + 1 == self.pages.get())
    }

    /// Programs a host page and drops its old copy. The caller maps the new one.
    #[inline]
    pub fn write(
        &mut self,
        flash: &mut Flash,
        page: HostPage,
        new: Ppn,
        after: Ticket,
    ) -> Result<()> {
        let old = self.locate(flash, page.lpn);
        let ready = flash.timeline.join(after, self.translated);
        let (rest, ready) = match old.filter(|_| !page.is_whole) {
            Some(old) => flash.read(old, Cause::ReadModifyWrite, ready)?,
            None => (Content::BLANK, ready),
        };
        let (owner, content) = (Owner::Data(page.lpn), rest.patched(page.content));
        let programmed = flash.program(new, owner, content, Cause::Host, ready)?;
        match old {
            Some(old) => self.drop_copy(flash, page.lpn, old, programmed)?,
            None => self.live_pages += 1,
        }
        self.wait_for(flash, programmed);
        Ok(())
    }

    /// Moves a live page for a merge. The caller maps the new copy.
    #[inline]
    pub fn copy(&mut self, flash: &mut Flash, lpn: Lpn, old: Ppn, new: Ppn) -> Result<Ticket> {
        let (content, read) = flash.read(old, Cause::Merge, Ticket::DONE)?;
        let programmed = flash.program(new, Owner::Data(lpn), content, Cause::Merge, read)?;
        self.drop_copy(flash, lpn, old, programmed)?;
        Ok(programmed)
    }

    #[inline]
    fn drop_copy(&mut self, flash: &mut Flash, lpn: Lpn, old: Ppn, after: Ticket) -> Result<()> {
        if self.logged(lpn).is_some() {
            self.set_logged(lpn, None);
            let copy = (self.geometry.block_and_page(old).0, self.split(lpn).0);
            if let Some(dropped) = &mut self.dropped {
                dropped.push(copy);
            }
        }
        flash.invalidate(old, after)
    }

    /// Erases a block, which is then free, and gives the end of both that and `earlier`.
    pub fn erase(&mut self, flash: &mut Flash, block: BlockId, earlier: Ticket) -> Result<Ticket> {
        let erased = flash.erase(block, Cause::Merge, Ticket::DONE)?;
        self.free.give_back(block);
        Ok(flash.timeline.join(earlier, erased))
    }

    /// Reads a page's out-of-band record as the request's next step of translation.
    pub fn read_record(&mut self, flash: &mut Flash, ppn: Ppn) -> Result<Ticket> {
        let (_, read) = flash.read_part(ppn, OOB_BYTES, Cause::OobRead, self.translated)?;
        flash.measure(Meter::Loading, self.translated, read);
        self.translated = read;
        Ok(read)
    }

    /// The request's translation also waits for a record that another request is reading.
    pub fn await_record(&mut self, flash: &mut Flash, read: Ticket) {
        let translated = flash.timeline.join(self.translated, read);
        flash.measure(Meter::Waiting, self.translated, translated);
        self.translated = translated;
    }

    #[inline]
    pub fn wait_for(&mut self, flash: &mut Flash, ticket: Ticket) {
        flash.timeline.gather(&mut self.outstanding, ticket);
    }

    /// The ticket that completes the request.
    #[inline]
    pub fn end_request(&mut self, flash: &mut Flash) -> Ticket {
        let translated = std::mem::replace(&mut self.translated, Ticket::DONE);
        flash.timeline.join(self.outstanding.take(), translated)
    }
}

/// The lowest page of a block that can still be programmed.
#[inline]
pub fn next_page(flash: &Flash, block: BlockId) -> u64 {
    flash.block(block).next_page.into()
}
