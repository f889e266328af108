//! DFTL whose translation pages are always current, so that its directory loses no write.
//!
//! A write ends when the translation page that names it is in flash, and no block is erased while
//! the newest translation page in flash names a page of it.

use ftlab_core::Result;
use ftlab_ftl::paged::demand::{DemandMap, FlashMap, SegmentedLru};
use ftlab_ftl::paged::{PageMap, PageMapped, Translate};
use ftlab_ftl::{Access, Ftl, HostRequest, Paged, Status};
use ftlab_nand::{Flash, Gather, Ticket};

pub struct WriteThrough(pub PageMapped<DemandMap<SegmentedLru, FlashMap>>);

impl Ftl for WriteThrough {
    fn request(&mut self, flash: &mut Flash, request: &HostRequest) -> Result<Ticket> {
        let core = &mut self.0;
        if request.op == Access::Read {
            return core.request(flash, request);
        }
        let mut done = Gather::default();
        for page in request.affected_pages() {
            let translation = core.map.translate(&mut core.space, flash, page.lpn)?;
            let served = core.serve(flash, (request.op, page), translation)?;
            flash.timeline.gather(&mut done, served);
            core.map.backing.unsaved.push(page.lpn);
        }
        core.map.save_unsaved(&mut core.space, flash)?;
        for also in [
            core.map.backing.pages.take_written(),
            core.map.end_request(flash),
        ] {
            flash.timeline.gather(&mut done, also);
        }
        Ok(done.take())
    }

    fn empty_ram(&mut self, flash: &mut Flash) -> Result<Ticket> {
        self.0.empty_ram(flash)
    }

    fn paged(&self) -> Option<&dyn Paged> {
        Some(&self.0)
    }

    fn paged_mut(&mut self) -> Option<&mut dyn Paged> {
        Some(&mut self.0)
    }

    fn status(&self) -> Status {
        self.0.status()
    }
}
