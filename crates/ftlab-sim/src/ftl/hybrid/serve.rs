//! The way of a read, write or trim through any scheme that maps blocks.

use super::logical_blocks;
use super::store::Store;
use crate::Result;
use crate::ftl::{Access, Ftl, HostPage, HostRequest, Status};
use crate::nand::{Flash, Lpn, Ppn};
use crate::timing::Ticket;

/// Where a page stands in its request's run: its pages of one logical block, which rise.
#[derive(Clone, Copy)]
pub struct Run {
    pub op: Access,
    pub request_bytes: u64,
    pub is_first: bool,
    pub is_last: bool,
    pub is_whole_block: bool,
}

/// Where a scheme puts updates, and how it gets their blocks back: what sets it apart.
pub trait Placement: Send {
    /// Counts the look-up of a page, and does any flash reads that it needs.
    #[inline]
    fn look_up(&mut self, _: &mut Store, flash: &mut Flash, _: HostPage, _: Run) -> Result<()> {
        flash.tally.look_up(true);
        Ok(())
    }

    fn write(
        &mut self,
        store: &mut Store,
        flash: &mut Flash,
        page: HostPage,
        run: Run,
    ) -> Result<()>;

    /// A trim has dropped this copy of the page.
    fn trimmed(&mut self, _: &mut Store, _: &mut Flash, _: Lpn, _: Ppn) -> Result<()> {
        Ok(())
    }

    fn empty_cache(&mut self) {}

    /// Log blocks that can be taken before the first merge for want of one; 0 after that merge.
    fn blocks_left(&self, store: &Store) -> u64;
}

/// What a scheme takes of the controller and of the spare.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub ram_bytes: u64,
    pub log_blocks: u64,
}

struct Hybrid<P> {
    store: Store,
    placement: P,
    footprint: Footprint,
    run: Vec<HostPage>,
}

pub fn assemble(
    store: Store,
    placement: impl Placement + 'static,
    footprint: Footprint,
) -> Box<dyn Ftl> {
    Box::new(Hybrid {
        store,
        placement,
        footprint,
        run: Vec::new(),
    })
}

impl<P: Placement> Hybrid<P> {
    fn serve_run(&mut self, flash: &mut Flash, request: &HostRequest) -> Result<()> {
        let (store, placement, pages) = (&mut self.store, &mut self.placement, self.run.len());
        for (index, page) in self.run.drain(..).enumerate() {
            let run = Run {
                op: request.op,
                request_bytes: request.size,
                is_first: index == 0,
                is_last: index + 1 == pages,
                is_whole_block: pages as u64 == store.length(store.split(page.lpn).0),
            };
            placement.look_up(store, flash, page, run)?;
            match request.op {
                Access::Read => store.read(flash, page)?,
                Access::Write => placement.write(store, flash, page, run)?,
                Access::Trim => {
                    if let Some(old) = store.trim(flash, page.lpn)? {
                        placement.trimmed(store, flash, page.lpn, old)?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl<P: Placement> Ftl for Hybrid<P> {
    fn request(&mut self, flash: &mut Flash, request: &HostRequest) -> Result<Ticket> {
        for page in request.affected_pages() {
            let ends_run = self.run.last().is_some_and(|last| {
                page.lpn <= last.lpn || self.store.split(page.lpn).0 != self.store.split(last.lpn).0
            });
            if ends_run {
                self.serve_run(flash, request)?;
            }
            self.run.push(page);
        }
        self.serve_run(flash, request)?;
        Ok(self.store.end_request(flash))
    }

    fn flush(&mut self, _: &mut Flash) -> Result<Ticket> {
        self.placement.empty_cache();
        Ok(Ticket::DONE)
    }

    fn locate(&self, flash: &Flash, lpn: Lpn) -> Result<Option<Ppn>> {
        Ok(self.store.locate(flash, lpn))
    }

    fn prefetch(&self, flash: &Flash, upcoming: [Lpn; 3]) {
        self.store.prefetch(flash, upcoming);
    }

    fn status(&self) -> Status {
        let (geometry, footprint) = (&self.store.geometry, self.footprint);
        let pages = geometry.pages_per_block();
        let pages_in_use = (logical_blocks(geometry) + footprint.log_blocks) * pages;
        Status {
            ram_bytes: footprint.ram_bytes,
            cached_map_bytes: 0,
            buffer: None,
            cache_entries: None,
            live_pages: self.store.live_pages,
            effective_spare: 1.0 - geometry.logical_pages() as f64 / pages_in_use as f64,
            pages_before_collection: self.placement.blocks_left(&self.store) * pages,
        }
    }
}
