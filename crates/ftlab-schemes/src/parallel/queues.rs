//! The three queues. Each has so many operations under way at most, taken in order.

use ftlab_core::Result;
use ftlab_core::table::Lru;
use ftlab_ftl::paged::demand::Slot;
use ftlab_ftl::paged::translation::InFlash;
use ftlab_nand::{Cause, Flash, Gather, Lpn, Ppn, Semaphore, Ticket, Tpn};

use super::Core;

pub struct Queues {
    write_backs: Semaphore,
    loads: Semaphore,
    data: Semaphore,
    /// By translation page, oldest first: the loads that later ones may still join.
    loading: Lru<Load>,
    requests: u64,
    victims: Vec<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Load {
    /// The copy that is being read.
    from: Option<Ppn>,
    read: Ticket,
    request: u64,
}

pub struct Evicted {
    /// Every write-back has a place in its queue.
    pub queued: Ticket,
    /// The room is free.
    pub written: Ticket,
}

/// Runs `work` once it has a place in `queue`, and gives the place back when it is done.
#[inline]
fn through(
    queue: Semaphore,
    flash: &mut Flash,
    after: Ticket,
    work: impl FnOnce(&mut Flash, Ticket) -> Result<Ticket>,
) -> Result<(Ticket, Ticket)> {
    let place = flash.timeline.acquire(queue);
    let ready = flash.timeline.join(after, place);
    let done = work(flash, ready)?;
    flash.timeline.give_back(queue, done);
    Ok((place, done))
}

impl Queues {
    pub fn new(flash: &mut Flash, depth: u64) -> Self {
        let [write_backs, loads, data] = [(); 3].map(|()| flash.timeline.add_semaphore(depth));
        Self {
            write_backs,
            loads,
            data,
            loading: Lru::default(),
            requests: 0,
            victims: Vec::new(),
        }
    }

    pub fn end_request(&mut self) {
        self.requests += 1;
    }

    #[inline]
    pub fn access_data(
        &self,
        flash: &mut Flash,
        translated: Ticket,
        access: impl FnOnce(&mut Flash, Ticket) -> Result<Ticket>,
    ) -> Result<Ticket> {
        Ok(through(self.data, flash, translated, access)?.1)
    }

    /// Reads a translation page through the load queue.
    pub fn read_page(
        &self,
        core: &mut Core,
        flash: &mut Flash,
        tpn: Tpn,
        after: Ticket,
    ) -> Result<Ticket> {
        let (_, read) = through(self.loads, flash, after, |flash, ready| {
            let device = (&mut core.space, flash);
            Ok(core.map.read_page(device, tpn, Cause::MapLoad, ready)?.1)
        })?;
        Ok(read)
    }

    /// Caches an entry. Its load joins one of the same page by this request, or one still under way.
    pub fn load(
        &mut self,
        core: &mut Core,
        flash: &mut Flash,
        lpn: Lpn,
        room: Ticket,
    ) -> Result<Slot> {
        let is_open =
            |load: &Load| load.request == self.requests || !flash.timeline.is_done(load.read);
        while let Some(oldest) = self.loading.oldest()
            && !self.loading.get(oldest).is_some_and(is_open)
        {
            self.loading.remove(oldest);
        }
        let tpn = core.map.entries.page_of(lpn);
        let from = core.map.backing.pages.locate(tpn);
        let open = self
            .loading
            .get(tpn.0)
            .filter(|load| load.from == from && is_open(load));
        let loaded = match open {
            Some(load) => flash.timeline.join(load.read, room),
            None => {
                let read = self.read_page(core, flash, tpn, room)?;
                let request = self.requests;
                self.loading.insert(
                    tpn.0,
                    Load {
                        from,
                        read,
                        request,
                    },
                );
                read
            }
        };
        Ok(core
            .map
            .insert(lpn, core.map.backing.pages.entries().get(lpn), loaded))
    }

    /// Clean entries first, if the cache tracks them; the rest with one write-back for each
    /// translation page, all under way at once.
    pub fn evict(
        &mut self,
        core: &mut Core,
        flash: &mut Flash,
        mut count: u64,
        after: Ticket,
    ) -> Result<Evicted> {
        let (mut queued, mut written) = (Ticket::DONE, Gather::default());
        let map = &mut core.map;
        while let Some(slot) = map.entries.oldest_clean().filter(|_| count > 0) {
            flash
                .timeline
                .gather(&mut written, map.entries.get(slot).loaded);
            map.recency.unlink(slot);
            map.entries.remove(slot);
            count -= 1;
        }
        self.victims.clear();
        map.recency.take_victims(count as usize, &mut self.victims);
        self.victims
            .sort_unstable_by_key(|&slot| map.entries.get(slot).lpn);

        let mut rest = self.victims.as_slice();
        while let Some(&first) = rest.first() {
            let lpn = map.entries.get(first).lpn;
            let (tpn, end) = (map.entries.page_of(lpn), map.entries.page_end(lpn));
            let group;
            (group, rest) =
                rest.split_at(rest.partition_point(|&slot| map.entries.get(slot).lpn.0 < end));
            if group.iter().any(|&slot| map.entries.get(slot).dirty) {
                let done;
                (queued, done) = through(self.write_backs, flash, after, |flash, ready| {
                    map.write_back((&mut core.space, flash), tpn, group, ready)
                })?;
                flash.timeline.gather(&mut written, done);
            }
            for &slot in group {
                flash
                    .timeline
                    .gather(&mut written, map.entries.get(slot).loaded);
                map.entries.remove(slot);
            }
        }
        Ok(Evicted {
            queued,
            written: written.take(),
        })
    }
}
