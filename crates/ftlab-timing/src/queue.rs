//! A server's ready jobs, lowest id first.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

/// A job's id and slot.
type Waiting = (u64, u32);

/// Most jobs become ready in the order of their ids, and so need no heap, however deep the queue.
#[derive(Default)]
pub(crate) struct Queue {
    in_order: VecDeque<Waiting>,
    /// Each is below the last of those in order.
    overtaking: BinaryHeap<Reverse<Waiting>>,
}

impl Queue {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.in_order.is_empty()
    }

    #[inline(always)]
    pub fn push(&mut self, id: u64, slot: u32) {
        match self.in_order.back() {
            Some(last) if last.0 > id => self.overtaking.push(Reverse((id, slot))),
            _ => self.in_order.push_back((id, slot)),
        }
    }

    pub fn first(&self) -> Option<Waiting> {
        let first = *self.in_order.front()?;
        Some((self.overtaking.peek()).map_or(first, |other| first.min(other.0)))
    }

    /// Gives the slot.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<u32> {
        let first = self.in_order.front()?.0;
        match self.overtaking.peek() {
            Some(other) if other.0.0 < first => self.overtaking.pop().map(|other| other.0.1),
            _ => self.in_order.pop_front().map(|first| first.1),
        }
    }
}
