//! What the drive asks of an FTL, and what an FTL says of itself.

use ftlab_core::{Error, Result};
use ftlab_nand::{Content, Flash, Lpn, Owner, Ppn, Ticket};

use crate::gc::Image;
use crate::{HostRequest, RecoverySettings, Upcoming};

pub trait Ftl: Send {
    /// Issues all of a request's work, and names the ticket that completes it. Each page of a read
    /// goes to [`Flash::deliver`].
    fn request(&mut self, flash: &mut Flash, request: &HostRequest) -> Result<Ticket>;

    /// How long the drive must have had no request before [`Self::idle`] is called; `None` is never.
    fn idle_delay_ns(&self) -> Option<u64> {
        None
    }

    /// One bounded step of background work, when all earlier work has ended. False if there will
    /// be no more before the next request.
    fn idle(&mut self, _flash: &mut Flash) -> Result<bool> {
        Ok(false)
    }

    /// Serves the host's flush request: done when all earlier writes are in flash.
    fn flush(&mut self, _flash: &mut Flash) -> Result<Ticket> {
        Ok(Ticket::DONE)
    }

    /// Writes back all that is dirty in RAM, and leaves the caches empty.
    fn empty_ram(&mut self, flash: &mut Flash) -> Result<Ticket>;

    fn status(&self) -> Status;

    /// For a scheme that is built on [`PageMapped`](crate::paged::PageMapped). The methods that
    /// follow, and collection in idle time, then come from that.
    fn paged(&self) -> Option<&dyn Paged> {
        None
    }

    fn paged_mut(&mut self) -> Option<&mut dyn Paged> {
        None
    }

    /// After a power cut, on an FTL newly built for an empty drive: finds its pages in flash. Every
    /// readable page counts as live until it is invalidated.
    fn recover(&mut self, flash: &mut Flash, how: &RecoverySettings) -> Result<()> {
        let paged = self.paged_mut();
        (paged.ok_or_else(|| Error::fault("the scheme has no recovery"))?).recover(flash, how)
    }

    /// What a read of this page would find through the FTL's own structures, at no cost.
    fn peek(&self, flash: &Flash, lpn: Lpn) -> Result<Option<Content>> {
        let ppn = self.locate(flash, lpn)?;
        ppn.map(|ppn| flash.peek(ppn, Owner::Data(lpn))).transpose()
    }

    /// Where the FTL's own structures put this page in flash, at no cost.
    fn locate(&self, flash: &Flash, lpn: Lpn) -> Result<Option<Ppn>> {
        let hidden = || Error::input("this scheme does not show its map");
        self.paged().ok_or_else(hidden)?.locate(flash, lpn)
    }

    /// What its caches and buffers hold, in any order, for users to look at.
    fn cached(&self) -> Vec<Cached> {
        self.paged().map_or(Vec::new(), Paged::cached)
    }

    /// An FTL may pull the entries of later requests into this machine's cache, where most of a
    /// run's time would otherwise go. It can change no result.
    fn prefetch(&self, flash: &Flash, upcoming: &Upcoming) {
        (self.paged()).inspect(|paged| paged.prefetch(flash, upcoming));
    }
}

/// What all page-mapped schemes do in the same way. See the methods of [`Ftl`] of the same names.
pub trait Paged {
    fn recover(&mut self, flash: &mut Flash, how: &RecoverySettings) -> Result<()>;
    fn locate(&self, flash: &Flash, lpn: Lpn) -> Result<Option<Ppn>>;
    fn cached(&self) -> Vec<Cached>;
    fn prefetch(&self, flash: &Flash, upcoming: &Upcoming);

    /// As [`Ftl::idle`], for `gc.idle`: one bounded step of collection.
    fn collect_when_idle(&mut self, flash: &mut Flash) -> Result<bool>;

    /// Only for a scheme that keeps no map in flash, which is then of no more use.
    fn give_up_image(&mut self, flash: &Flash) -> Image;

    /// Takes over a drive that another scheme has aged, on a scheme newly built for an empty one.
    /// `go_on` is told the share that is done.
    fn adopt(&mut self, flash: &mut Flash, image: &Image, go_on: GoOn) -> Result<()>;
}

pub type GoOn<'a> = &'a mut dyn FnMut(u64, u64) -> Result<()>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Status {
    /// RAM that its tables and buffers would take in a controller.
    pub ram_bytes: u64,
    /// The part of `mapping.cache` that the map holds now, ghost lists included.
    pub cached_map_bytes: u64,
    /// The scheme's own buffer, and the one in front of it.
    pub buffer: Option<BufferStatus>,
    pub write_buffer: Option<BufferStatus>,
    /// Entries in the mapping cache, if there is one, and the most that it holds.
    pub cache_entries: Option<(u64, u64)>,
    /// Flash pages that the FTL's tables point to. The NAND layer must agree.
    pub live_pages: u64,
    pub effective_spare: f64,
    /// Host pages that can still be written before collection starts.
    pub pages_before_collection: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct BufferStatus {
    /// What it holds now.
    pub bytes: u64,
    pub dirty_pages: u64,
}

/// Something that RAM holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cached {
    pub kind: CachedKind,
    /// The logical page, or the translation page.
    pub number: u64,
    pub dirty: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CachedKind {
    Entry,
    TranslationPage,
    /// In the scheme's own buffer.
    DataPage,
    /// In the buffer in front of the scheme.
    WriteBuffer,
}

impl CachedKind {
    pub fn name(self) -> &'static str {
        ["entry", "translation_page", "data_page", "write_buffer"][self as usize]
    }
}
