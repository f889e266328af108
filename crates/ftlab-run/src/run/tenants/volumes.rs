//! A trace's volumes as tenants: one pass over the trace, dealt out to a queue for each.

use std::collections::VecDeque;

use ftlab_core::settings::Settings;
use ftlab_core::{Error, Request, Result};
use ftlab_drive::{Arbiter, Completion, HOST, Replay, TENANTS};
use ftlab_nand::TIMING;
use ftlab_trace::Source;

use super::senders::Senders;
use crate::run::Phase;
use crate::run::progress::Pacer;
use crate::run::trace::Placed;

/// Requests that have been read and have not finished. So many take 1 GiB.
const MOST_HELD: u64 = 1 << 25;

struct Volume {
    is_timed: bool,
    /// How many more it may have under way.
    room: u64,
    /// Those that it would send if it had room.
    held: VecDeque<Request>,
    /// Those that the trace has yet to give, unless it is timed.
    unread: u64,
}

pub struct Volumes<'a> {
    placed: &'a Placed<'a>,
    /// `None` once it has given all that is wanted.
    source: Option<Box<dyn Source + 'a>>,
    batch: Vec<Request>,
    only: Option<usize>,
    volumes: Vec<Volume>,
    /// The timed volumes' requests that have been read, and have yet to arrive.
    coming: VecDeque<Request>,
    timed_unread: u64,
    /// The volumes that may have something to send.
    ready: VecDeque<u32>,
    held: u64,
}

impl<'a> Volumes<'a> {
    pub fn new(
        settings: &Settings,
        placed: &'a Placed,
        only: Option<usize>,
        pacer: &mut Pacer,
    ) -> Result<Self> {
        let given = &settings[TENANTS];
        let volume = |(depth, replay): (&Option<u64>, &Option<Replay>)| {
            let is_timed = settings[TIMING].enabled && *replay == Some(Replay::Timed);
            let usual = if is_timed {
                u64::MAX
            } else {
                settings[HOST].queue_depth
            };
            Volume {
                is_timed,
                room: depth.unwrap_or(usual),
                held: VecDeque::new(),
                unread: 0,
            }
        };
        let mut volumes = Vec::from_iter(given.depths.iter().zip(&given.replays).map(volume));
        // A volume that has no more to send must not read the rest of the trace to learn that.
        let (mut timed_unread, mut done) = (0, 0);
        placed.for_each(|request, _| {
            let is_wanted = only.is_none_or(|only| only == request.volume as usize);
            match &mut volumes[request.volume as usize] {
                volume if volume.is_timed => timed_unread += u64::from(is_wanted),
                volume => volume.unread += u64::from(is_wanted),
            }
            done += 1;
            pacer.tick(done, Phase::Reading, done, placed.requests())
        })?;
        Ok(Self {
            placed,
            source: Some(placed.source(true)?),
            batch: Vec::new(),
            only,
            ready: (0..volumes.len() as u32).collect(),
            volumes,
            coming: VecDeque::new(),
            timed_unread,
            held: 0,
        })
    }

    fn read(&mut self) -> Result<()> {
        let mut source = self.source.take();
        (source.iter_mut()).try_for_each(|source| source.next_batch(&mut self.batch))?;
        self.source = source.filter(|_| !self.batch.is_empty());
        self.placed.place(&mut self.batch);
        let is_wanted = |it: &Request| self.only.is_none_or(|only| only == it.volume as usize);
        for request in self.batch.drain(..).filter(is_wanted) {
            self.held += 1;
            let volume = &mut self.volumes[request.volume as usize];
            if volume.is_timed {
                self.timed_unread -= 1;
                self.coming.push_back(request);
            } else {
                volume.unread -= 1;
                volume.held.push_back(request);
            }
        }
        match (self.held > MOST_HELD, &self.source) {
            (true, _) => Err(Error::input(format!(
                "some volumes fell over {MOST_HELD} requests behind in the trace, which is too many \
                 to hold; shorten it with trace.limit, or set host.tenants=one"
            ))),
            (_, None) => Err(Error::fault("the trace ended early")),
            _ => Ok(()),
        }
    }

    /// Sends the volume's next request, if it has room and one to send.
    fn send_one(&mut self, index: u32, now_ns: u64, arbiter: &mut Arbiter) -> Result<bool> {
        let lacks =
            |volume: &Volume| volume.room > 0 && volume.held.is_empty() && volume.unread > 0;
        while lacks(&self.volumes[index as usize]) {
            self.read()?;
        }
        let volume = &mut self.volumes[index as usize];
        let Some(mut request) = (volume.room > 0).then(|| volume.held.pop_front()).flatten() else {
            return Ok(false);
        };
        if !volume.is_timed {
            request.arrival_ns = now_ns;
        }
        volume.room -= 1;
        arbiter.push(request);
        Ok(true)
    }
}

impl Senders for Volumes<'_> {
    fn send(&mut self, now_ns: u64, arbiter: &mut Arbiter) -> Result<Option<u64>> {
        while let Some(index) = self.ready.pop_front() {
            if self.send_one(index, now_ns, arbiter)? {
                self.ready.push_back(index);
            }
        }
        loop {
            match self.coming.front().copied() {
                None if self.timed_unread > 0 => self.read()?,
                Some(request) if request.arrival_ns <= now_ns => {
                    self.coming.pop_front();
                    self.volumes[request.volume as usize]
                        .held
                        .push_back(request);
                    self.send_one(request.volume, now_ns, arbiter)?;
                }
                next => return Ok(next.map(|request| request.arrival_ns)),
            }
        }
    }

    fn finished(&mut self, done: &Completion) {
        self.volumes[done.request.volume as usize].room += 1;
        self.ready.push_back(done.request.volume);
        self.held -= 1;
    }
}
