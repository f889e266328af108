//! Each die's log against the manual's rules, followed by plain search from when each operation was
//! ready. So no die idles while it has work, leaves out a partner, or keeps a read waiting.

use std::collections::BTreeMap;

use ftlab_nand::{Geometry, OpKind, Operation, Suspend, TIMING, TimingSettings};
use ftlab_timing::Purpose;

use super::{Turn, by_channel, by_die, cell_times, page, stop_ns};
use crate::record::span;
use crate::{Case, Record};

/// Only where cell times are above 0, since the log can't show an order within one instant.
pub fn choices(case: &Case, record: &Record) {
    let channels = by_channel(case, record);
    for ([channel, ..], mut to_come) in by_die(case, record) {
        to_come.sort_by_key(|op| std::cmp::Reverse(span(op).ready_ns));
        let mut die = Die {
            timing: &case.settings[TIMING],
            geometry: case.geometry(),
            transfers: &channels[channel as usize],
            to_come,
            ready: BTreeMap::new(),
            now: 0,
            passed: 0,
        };
        while die.wait_for_work() {
            die.take_turn();
        }
    }
}

struct Die<'r> {
    timing: &'r TimingSettings,
    geometry: Geometry,
    transfers: &'r [(u64, u64)],
    /// The next to be ready is last.
    to_come: Vec<&'r Operation>,
    ready: BTreeMap<u64, &'r Operation>,
    now: u64,
    passed: u64,
}

impl<'r> Die<'r> {
    fn move_to(&mut self, now: u64) {
        self.now = now;
        while let Some(op) = self.to_come.pop_if(|op| span(op).ready_ns <= now) {
            self.ready.insert(op.id, op);
        }
    }

    fn wait_for_work(&mut self) -> bool {
        if let Some(next) = self.to_come.last().filter(|_| self.ready.is_empty()) {
            self.move_to(span(next).ready_ns);
        }
        !self.ready.is_empty()
    }

    fn is_urgent(&self, op: &Operation) -> bool {
        (self.timing.reads_first || self.timing.suspend != Suspend::None)
            && op.kind == OpKind::Read
            && Purpose::from(op.cause) != Purpose::Collection
    }

    fn oldest(&self, is_urgent: bool) -> Option<&'r Operation> {
        (self.ready.values().copied()).find(|op| self.is_urgent(op) == is_urgent)
    }

    fn may_pass(&self) -> bool {
        self.passed < self.timing.reads_first_limit
    }

    fn take_turn(&mut self) {
        let leader = match (self.oldest(true), self.oldest(false)) {
            (Some(read), Some(other)) if read.id < other.id => read,
            (Some(read), Some(_)) if self.may_pass() => {
                self.passed += 1;
                read
            }
            (Some(read), None) => {
                self.passed = 0;
                read
            }
            (_, other) => other.expect("some operation is ready"),
        };
        match leader.kind {
            OpKind::Read => self.read(leader),
            OpKind::Program | OpKind::Erase => self.write(leader),
        }
        if !self.is_urgent(leader) {
            self.passed = 0;
        }
    }

    fn take_with_partners(&mut self, leader: &'r Operation) -> Turn<'r> {
        let plane = |op: &Operation| self.geometry.row_and_plane(op.block).1;
        let mut turn = vec![leader];
        for &op in self.ready.values().filter(|_| self.timing.multi_plane) {
            if (op.kind, page(op)) == (leader.kind, page(leader))
                && turn.iter().all(|member| plane(member) != plane(op))
            {
                turn.push(op);
            }
        }
        let group = turn.iter().map(|op| op.id).min();
        for op in &turn {
            self.ready.remove(&op.id);
            assert_eq!(Some(op.group()), group, "should run as one: {turn:#?}");
        }
        turn
    }

    /// Gives the end of the last transfer.
    fn transfer(&self, turn: &Turn, asked_ns: u64) -> u64 {
        let bus = |op: &Operation| span(op).bus_ns.expect("it has a transfer");
        let first_ns = bus(turn[0]).0;
        let mut busy_from_ns = first_ns;
        let earlier = &self.transfers[..self.transfers.partition_point(|t| t.0 < first_ns)];
        for transfer in earlier.iter().rev() {
            if busy_from_ns <= asked_ns || transfer.1 != busy_from_ns {
                break;
            }
            busy_from_ns = transfer.0;
        }
        assert!(
            (busy_from_ns..=first_ns).contains(&asked_ns),
            "should ask for the channel at {asked_ns}: {turn:#?}"
        );
        turn.iter().fold(first_ns, |free_ns, op| {
            assert_eq!(bus(op).0, free_ns, "transfers out of turn: {turn:#?}");
            bus(op).1
        })
    }

    fn read(&mut self, leader: &'r Operation) {
        let turn = self.take_with_partners(leader);
        assert_eq!(span(leader).start_ns, self.now, "start of {turn:#?}");
        let sensed_ns = self.now + cell_times(self.timing, leader)[0];
        self.move_to(self.transfer(&turn, sensed_ns));
    }

    fn write(&mut self, leader: &'r Operation) {
        let turn = self.take_with_partners(leader);
        match leader.kind {
            OpKind::Program => self.move_to(self.transfer(&turn, self.now)),
            _ => assert_eq!(span(leader).start_ns, self.now, "start of {turn:#?}"),
        }
        let mut end_ns = self.now + cell_times(self.timing, leader)[0];
        for _ in 0..self.timing.suspend_limit {
            let Some(stop_ns) = stop_ns(self.timing, leader.kind).filter(|_| self.may_pass())
            else {
                break;
            };
            let later = self.to_come.iter().rev().find(|op| self.is_urgent(op));
            let read = self.oldest(true).or(later.copied());
            let asked_ns = read.map(|read| span(read).ready_ns.max(self.now));
            let Some(asked_ns) = asked_ns.filter(|ns| ns + stop_ns < end_ns) else {
                break;
            };
            self.move_to(asked_ns + stop_ns);
            while let Some(read) = self.oldest(true).filter(|_| self.may_pass()) {
                self.passed += 1;
                self.read(read);
            }
            self.move_to(self.now + self.timing.resume);
            end_ns = self.now + (end_ns - asked_ns);
        }
        assert_eq!(span(leader).end_ns, end_ns, "end of {turn:#?}");
        self.move_to(end_ns);
    }
}
