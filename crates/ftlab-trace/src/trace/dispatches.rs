//! What a capture's dispatches come to, given the events beside them, perhaps on other CPUs.

use std::collections::VecDeque;
use std::ops::Range;

use ftlab_core::{Op, Request};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::format::Aside;
use crate::input::Input;
use crate::stage;
use crate::stage::Boxed;

/// More than any device's queue holds. Past it, the capture lacks the events that would end them.
const MOST_PENDING: usize = 1 << 16;

const QUEUED: u8 = Aside::Queued as u8;
const COMPLETED: u8 = Aside::Completed as u8;
const REQUEUED: u8 = Aside::Requeued as u8;

/// Drops the asides and each second dispatch, and gives a merged discard its own ranges.
pub(super) fn resolved<'a>(stage: Boxed<'a>, input: &'a Input) -> Boxed<'a> {
    let (mut dispatched, mut requeued) = (Pending::default(), Pending::default());
    let (mut discards, mut origin_ns) = (FxHashMap::<u32, Discards>::default(), None);
    stage::map(stage, move |batch| {
        for mut request in std::mem::take(batch) {
            match request.hint {
                QUEUED if request.op == Op::Trim => {
                    discards.entry(request.volume).or_default().add(&request);
                }
                QUEUED => {}
                // A request can also be turned back before its first dispatch.
                REQUEUED if dispatched.take(&request) => requeued.add(&request),
                REQUEUED => {}
                COMPLETED => _ = dispatched.take(&request),
                _ => {
                    dispatched.add(&request);
                    if requeued.take(&request) {
                        continue;
                    }
                    request.arrival_ns -= *origin_ns.get_or_insert(request.arrival_ns);
                    match discards.get_mut(&request.volume) {
                        Some(queued) if request.op == Op::Trim => {
                            queued.dispatch(request, batch).ok_or_else(|| {
                                input.error(format!(
                                    "the discard dispatched at sector {} was merged from several \
                                     ranges, and not all of them are recorded as queued. Set \
                                     trace.event=queued.",
                                    request.offset / 512
                                ))
                            })?;
                        }
                        _ => batch.push(request),
                    }
                }
            }
        }
        Ok(())
    })
}

/// How many requests there are of each volume, offset and operation.
#[derive(Default)]
struct Pending(FxHashMap<(u32, u64, u8), u32>);

impl Pending {
    fn add(&mut self, request: &Request) {
        if self.0.len() == MOST_PENDING {
            self.0.clear();
        }
        let key = (request.volume, request.offset, request.op as u8);
        let count = self.0.entry(key).or_default();
        *count = count.saturating_add(1);
    }

    fn take(&mut self, request: &Request) -> bool {
        let key = (request.volume, request.offset, request.op as u8);
        let count = self.0.remove(&key).unwrap_or(0);
        self.0.extend((count > 1).then(|| (key, count - 1)));
        count > 0
    }
}

/// Linux merges discards that don't touch, and records the first address with the total size.
#[derive(Default)]
struct Discards {
    /// Not yet dispatched, oldest first.
    queued: VecDeque<Range<u64>>,
    /// The starts of ranges that were guessed to be part of an earlier dispatch.
    taken: FxHashSet<u64>,
}

impl Discards {
    fn add(&mut self, request: &Request) {
        if self.queued.len() >= MOST_PENDING {
            self.queued.pop_front();
        }
        if self.taken.len() >= MOST_PENDING {
            self.taken.clear();
        }
        self.queued
            .push_back(request.offset..request.offset + request.size);
    }

    fn holding(&self, offset: u64) -> Option<usize> {
        self.queued.iter().position(|range| range.contains(&offset))
    }

    /// Adds trims of queued ranges to the size of the request. `None` if too few are queued.
    fn dispatch(&mut self, request: Request, batch: &mut Vec<Request>) -> Option<()> {
        if !self.taken.remove(&request.offset) && self.holding(request.offset).is_none() {
            // It was queued before the capture began.
            batch.push(request);
            return Some(());
        }
        let (mut next, mut left, mut index) = (request.offset, request.size, 0);
        while left > 0 {
            let adjoining = self.holding(next);
            index = adjoining.unwrap_or(if index < self.queued.len() { index } else { 0 });
            let range = self.queued.remove(index)?;
            let offset = adjoining.map_or(range.start, |_| next);
            let size = left.min(range.end - offset);
            match batch.last_mut() {
                Some(last) if adjoining.is_some() && left < request.size => last.size += size,
                _ => batch.push(Request {
                    offset,
                    size,
                    ..request
                }),
            }
            if offset != request.offset {
                self.taken.insert(offset);
            }
            (next, left) = (offset + size, left - size);
            // The rest of a range that was split waits for its own dispatch.
            for rest in [next..range.end, range.start..offset] {
                if !rest.is_empty() {
                    self.queued.insert(index, rest);
                }
            }
        }
        Some(())
    }
}
