//! The tenants' queues in the host, and which of them the drive serves next.

use std::collections::VecDeque;

use ftlab_core::Request;

use crate::Arbitration;

/// A request's tenant is its `volume`. Every step takes the same time for any number of them.
pub struct Arbiter {
    /// First come, first served is a single queue.
    queues: Vec<VecDeque<Request>>,
    /// The requests that each may send in one turn.
    weights: Vec<u64>,
    /// The queues that hold any. It is the turn of the first, which has sent so many in it.
    turns: VecDeque<u32>,
    sent: u64,
}

impl Arbiter {
    /// With one weight for each tenant.
    pub fn new(arbitration: Arbitration, weights: &[u64]) -> Self {
        let weights = match arbitration {
            Arbitration::Fifo => vec![u64::MAX],
            Arbitration::RoundRobin => vec![1; weights.len()],
            Arbitration::Weighted => weights.to_vec(),
        };
        Self {
            queues: vec![VecDeque::new(); weights.len()],
            weights,
            turns: VecDeque::new(),
            sent: 0,
        }
    }

    #[inline]
    pub fn push(&mut self, request: Request) {
        let index = request.volume.min(self.queues.len() as u32 - 1);
        let queue = &mut self.queues[index as usize];
        if queue.is_empty() {
            self.turns.push_back(index);
        }
        queue.push_back(request);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Request> {
        let index = *self.turns.front()?;
        let queue = &mut self.queues[index as usize];
        let request = queue.pop_front();
        self.sent += 1;
        if queue.is_empty() || self.sent == self.weights[index as usize] {
            self.turns.pop_front();
            self.turns.extend((!queue.is_empty()).then_some(index));
            self.sent = 0;
        }
        request
    }
}
