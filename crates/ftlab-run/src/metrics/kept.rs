//! Requests and flash operations held in memory, for a caller who follows a drive step by step.

use std::collections::VecDeque;
use std::ops::Range;

use ftlab_drive::{Completion, Drive};
use ftlab_nand::{Flash, Operation};
use serde_json::{Value, json};

use super::inspect;

/// Past this many that nobody has taken, the oldest go.
const MOST_OPERATIONS: usize = 1 << 16;
/// The steps of a run tell of so many requests, and draw a device of so many pages.
const MOST_TOLD: u64 = 200;
const MOST_DRAWN_PAGES: u64 = 4096;

#[derive(Default)]
pub(super) struct Kept {
    /// The requests that are kept, with their operations; `None` is all.
    ids: Option<Range<u64>>,
    pub requests: Vec<Completion>,
    pub operations: VecDeque<Operation>,
    blocks_before: Option<Value>,
    /// The steps of the run that ended last.
    pub steps: Option<Value>,
}

fn drawing(flash: &Flash) -> Option<Value> {
    let geometry = flash.geometry();
    (geometry.raw_pages() <= MOST_DRAWN_PAGES).then(|| inspect::blocks(flash, 0..geometry.blocks()))
}

impl Kept {
    /// For the first counted requests of a run.
    pub fn first(warmup: u64) -> Self {
        Self {
            ids: Some(warmup..warmup + MOST_TOLD),
            ..Self::default()
        }
    }

    pub fn begin(&mut self, warmup: u64) {
        if self.ids.is_some() {
            *self = Self::first(warmup);
        }
    }

    pub fn start_counting(&mut self, flash: &Flash) {
        self.blocks_before = self.ids.as_ref().and_then(|_| drawing(flash));
    }

    pub fn request(&mut self, done: &Completion) {
        if self.ids.as_ref().is_none_or(|ids| ids.contains(&done.id)) {
            self.requests.push(*done);
        }
    }

    pub fn operation(&mut self, op: &Operation) {
        let is_full = self.operations.len() == MOST_OPERATIONS;
        match &mut self.ids {
            // No request is told of with only some of its operations.
            Some(ids) if is_full => return ids.end = ids.end.min(op.request),
            Some(ids) if !ids.contains(&op.request) => return,
            None if is_full => drop(self.operations.pop_front()),
            _ => {}
        }
        self.operations.push_back(*op);
    }

    pub fn end(&mut self, drive: &Drive, timed: bool) {
        let (Some(ids), flash) = (&self.ids, drive.flash()) else {
            return;
        };
        self.requests.retain(|done| ids.contains(&done.id));
        self.requests.sort_by_key(|done| done.id);
        let requests = self
            .requests
            .iter()
            .map(|done| inspect::request(done, timed));
        let operations = self
            .operations
            .iter()
            .map(|op| inspect::operation(op, flash.geometry()));
        let after = drawing(flash);
        self.steps = Some(json!({
            "page_size": flash.geometry().mapped_size(),
            "requests": requests.collect::<Value>(),
            "operations": operations.collect::<Value>(),
            "before": self.blocks_before,
            "cached": after.as_ref().map(|_| inspect::cached(drive)),
            "after": after,
        }));
    }
}
