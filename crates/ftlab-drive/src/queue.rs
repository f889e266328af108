//! The requests that wait in the host, those in the device, and those that have finished.

use std::collections::VecDeque;

use ftlab_core::{Op, Request};

#[derive(Clone, Copy, Debug)]
pub struct Completion {
    /// Counts submitted requests from 0.
    pub id: u64,
    pub request: Request,
    pub pages: u64,
    /// When it left the host's queue for the device.
    pub start_ns: u64,
    pub finish_ns: u64,
    /// A read of pages that were all never written, or trimmed.
    pub found_nothing: bool,
}

impl Completion {
    /// Flushes and reads of nothing would flatter the latency of the rest.
    #[inline(always)]
    pub fn counts_in_latency(&self) -> bool {
        self.request.op != Op::Flush && !self.found_nothing
    }
}

#[derive(Default)]
pub(crate) struct HostQueue {
    pub submitted: u64,
    /// Each with its id.
    pub waiting: VecDeque<(u64, Request)>,
    /// A request keeps one place while it is in the device.
    places: Vec<Completion>,
    vacant: Vec<u32>,
    pub finished: Vec<Completion>,
}

impl HostQueue {
    #[inline(always)]
    pub fn in_flight(&self) -> usize {
        self.places.len() - self.vacant.len()
    }

    /// Gives its place.
    #[inline(always)]
    pub fn enter(&mut self, completion: Completion) -> u32 {
        let place = self.vacant.pop().unwrap_or_else(|| {
            self.places.push(completion);
            self.places.len() as u32 - 1
        });
        self.places[place as usize] = completion;
        place
    }

    #[inline(always)]
    pub fn finish(&mut self, place: u32, finish_ns: u64) {
        let done = self.places[place as usize];
        self.finished.push(Completion { finish_ns, ..done });
        self.vacant.push(place);
    }

    /// Oldest first, with their ids.
    pub fn in_device(&self) -> Vec<(u64, Request)> {
        let mut held = Vec::from_iter(self.places.iter().map(|it| Some((it.id, it.request))));
        (self.vacant.iter()).for_each(|&place| held[place as usize] = None);
        let mut held = Vec::from_iter(held.into_iter().flatten());
        held.sort_unstable_by_key(|held| held.0);
        held
    }

    /// Takes those out, for a power cut.
    pub fn interrupt(&mut self) -> Vec<(u64, Request)> {
        let held = self.in_device();
        (self.places, self.vacant) = Default::default();
        held
    }
}
