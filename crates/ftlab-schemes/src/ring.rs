//! `ring`: the whole drive as one circular log. Writes go to its head, and its tail is reclaimed.

use std::collections::HashMap;

use ftlab_core::Result;
use ftlab_core::settings::{About, Settings};
use ftlab_ftl::{Access, Ftl, HostPage, HostRequest, Scheme, Status};
use ftlab_nand::{Cause, Content, Fill, Flash, Gather, Geometry, Lpn, Owner, Ppn, Ticket};

const ABOUT: About = About::new("ring", "A page map over one circular log.");

pub const RING: Scheme = Scheme {
    has_enough_spare: |_, geometry| usable_pages(geometry) > geometry.logical_pages(),
    ..Scheme::new(ABOUT, build)
};

/// The log runs through rows, each one block of every plane.
fn row_pages(geometry: &Geometry) -> u64 {
    geometry.planes() * geometry.pages_per_block()
}

/// One row stays free for the tail's live pages, and one is being filled.
fn usable_pages(geometry: &Geometry) -> u64 {
    geometry.rows().saturating_sub(2) * row_pages(geometry)
}

struct Ring {
    geometry: Geometry,
    /// Where preconditioning put each page. `map` holds only what has changed since.
    fill: Fill,
    map: HashMap<Lpn, Option<Ppn>>,
    live_pages: u64,
    /// Pages ever written, and rows ever erased.
    head: u64,
    tail: u64,
}

fn build(_: &Settings, flash: &mut Flash, filled: u64) -> Result<Box<dyn Ftl>> {
    let geometry = *flash.geometry();
    let fill = Fill::new(&geometry, filled, 0, true);
    flash.preload(fill.clone());
    Ok(Box::new(Ring {
        geometry,
        fill,
        map: HashMap::new(),
        live_pages: filled,
        head: filled,
        tail: 0,
    }))
}

impl Ring {
    fn get(&self, lpn: Lpn) -> Option<Ppn> {
        let changed = self.map.get(&lpn).copied();
        changed.unwrap_or_else(|| self.fill.ppn_of_data(lpn))
    }

    /// The old copy is dead, and may be erased once `replaced` is done.
    fn set(
        &mut self,
        flash: &mut Flash,
        lpn: Lpn,
        ppn: Option<Ppn>,
        replaced: Ticket,
    ) -> Result<()> {
        if let Some(old) = self.get(lpn) {
            flash.invalidate(old, replaced)?;
            self.live_pages -= 1;
        }
        self.live_pages += u64::from(ppn.is_some());
        self.map.insert(lpn, ppn);
        Ok(())
    }

    fn free_pages(&self) -> u64 {
        self.geometry.raw_pages() + self.tail * row_pages(&self.geometry) - self.head
    }

    fn append(
        &mut self,
        flash: &mut Flash,
        lpn: Lpn,
        (content, ready): (Content, Ticket),
        cause: Cause,
    ) -> Result<Ticket> {
        let ppn = self
            .geometry
            .striped(0, self.head % self.geometry.raw_pages());
        self.head += 1;
        let programmed = flash.program(ppn, Owner::Data(lpn), content, cause, ready)?;
        self.set(flash, lpn, Some(ppn), programmed)?;
        Ok(programmed)
    }

    fn reclaim_tail(&mut self, flash: &mut Flash) -> Result<()> {
        let (row, cause) = (self.tail % self.geometry.rows(), Cause::DataCollection);
        for position in 0..row_pages(&self.geometry) {
            let ppn = self.geometry.striped(row, position);
            if let Some(Owner::Data(lpn)) = flash.live_owner(ppn) {
                let read = flash.read(ppn, cause, Ticket::DONE)?;
                self.append(flash, lpn, read, cause)?;
            }
        }
        for plane in 0..self.geometry.planes() {
            flash.erase(self.geometry.block(row, plane), cause, Ticket::DONE)?;
        }
        self.tail += 1;
        Ok(())
    }

    fn read(&self, flash: &mut Flash, page: HostPage) -> Result<Ticket> {
        let read = |ppn| flash.read_part(ppn, page.bytes, Cause::Host, Ticket::DONE);
        let (content, done) = self.get(page.lpn).map(read).transpose()?.unzip();
        flash.deliver(page.lpn, content);
        Ok(done.unwrap_or(Ticket::DONE))
    }

    fn write(&mut self, flash: &mut Flash, page: HostPage) -> Result<Ticket> {
        while self.free_pages() <= row_pages(&self.geometry) {
            self.reclaim_tail(flash)?;
        }
        let (rest, ready) = match self.get(page.lpn).filter(|_| !page.is_whole) {
            Some(old) => flash.read(old, Cause::ReadModifyWrite, Ticket::DONE)?,
            None => (Content::BLANK, Ticket::DONE),
        };
        self.append(
            flash,
            page.lpn,
            (rest.patched(page.content), ready),
            Cause::Host,
        )
    }
}

impl Ftl for Ring {
    fn request(&mut self, flash: &mut Flash, request: &HostRequest) -> Result<Ticket> {
        let mut done = Gather::default();
        for page in request.affected_pages() {
            flash.tally.look_up(true);
            let served = match request.op {
                Access::Read => self.read(flash, page)?,
                Access::Write => self.write(flash, page)?,
                Access::Trim => self
                    .set(flash, page.lpn, None, Ticket::DONE)
                    .map(|()| Ticket::DONE)?,
            };
            flash.timeline.gather(&mut done, served);
        }
        Ok(done.take())
    }

    fn empty_ram(&mut self, _: &mut Flash) -> Result<Ticket> {
        Ok(Ticket::DONE)
    }

    fn locate(&self, _: &Flash, lpn: Lpn) -> Result<Option<Ppn>> {
        Ok(self.get(lpn))
    }

    fn status(&self) -> Status {
        let logical_pages = self.geometry.logical_pages();
        Status {
            ram_bytes: 4 * logical_pages,
            live_pages: self.live_pages,
            effective_spare: 1.0 - logical_pages as f64 / usable_pages(&self.geometry) as f64,
            pages_before_collection: self.free_pages().saturating_sub(row_pages(&self.geometry)),
            ..Status::default()
        }
    }
}
