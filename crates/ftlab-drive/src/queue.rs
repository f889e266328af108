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

/// A request keeps one place from when it enters the device until its caller takes it.
#[derive(Default)]
pub(crate) struct HostQueue {
    pub submitted: u64,
    /// Each with its id.
    pub waiting: VecDeque<(u64, Request)>,
    pub in_flight: usize,
    places: Vec<Completion>,
    vacant: Vec<u32>,
    finished: VecDeque<u32>,
}

impl HostQueue {
    /// Gives its place.
    #[inline(always)]
    pub fn enter(&mut self, completion: Completion) -> u32 {
        let place = self.vacant.pop().unwrap_or_else(|| {
            self.places.push(completion);
            self.places.len() as u32 - 1
        });
        self.places[place as usize] = completion;
        self.in_flight += 1;
        place
    }

    #[inline(always)]
    pub fn finish(&mut self, place: u32, now_ns: u64) {
        self.places[place as usize].finish_ns = now_ns;
        self.finished.push_back(place);
        self.in_flight -= 1;
    }

    #[inline(always)]
    pub fn take_finished(&mut self) -> Option<&Completion> {
        let place = self.finished.pop_front()?;
        self.vacant.push(place);
        Some(&self.places[place as usize])
    }

    /// With their places, oldest first.
    pub fn in_device(&self) -> Vec<(u32, Completion)> {
        let mut held: Vec<_> = (0..).zip(self.places.iter().copied()).map(Some).collect();
        for &place in self.vacant.iter().chain(&self.finished) {
            held[place as usize] = None;
        }
        let mut held: Vec<_> = held.into_iter().flatten().collect();
        held.sort_unstable_by_key(|(_, held)| held.id);
        held
    }

    /// Takes out those in the device, for a power cut, and gives them oldest first.
    pub fn interrupt(&mut self) -> Vec<(u64, Request)> {
        let held = self.in_device();
        self.vacant.extend(held.iter().map(|held| held.0));
        self.in_flight = 0;
        held.iter()
            .map(|(_, held)| (held.id, held.request))
            .collect()
    }
}
