//! The limit on dies that program at once. A die keeps its turn while its program is suspended.

use super::{Graph, Power, Servers, State, Work, job_in};
use crate::Phases;

impl Servers {
    /// Whether a die's oldest job is a program that must wait its turn, which this asks for.
    pub(super) fn is_held(&mut self, index: u32, most: u64, graph: &Graph<Work>) -> bool {
        let server = &mut self.servers[index as usize];
        let oldest = server.queues[0]
            .first()
            .map(|(_, slot)| job_in(graph, slot));
        if oldest.is_none_or(|job| job.phases != Phases::BusThenCell) {
            return false;
        }
        if server.power == Power::Unasked && self.programming < most {
            (server.power, self.programming) = (Power::Granted, self.programming + 1);
        } else if server.power == Power::Unasked {
            server.power = Power::Asked;
            self.held.push_back(index);
        }
        server.power == Power::Asked
    }

    /// A die's program has ended.
    pub(super) fn pass_power(&mut self, index: u32) {
        self.servers[index as usize].power = Power::Unasked;
        let Some(next) = self.held.pop_front() else {
            self.programming -= 1;
            return;
        };
        self.servers[next as usize].power = Power::Granted;
        if self.servers[next as usize].state == State::Free {
            self.wake(next);
        }
    }
}
