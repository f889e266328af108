//! Flash operations in the order of issue, each given out once its times are known.

use std::collections::VecDeque;

use ftlab_timing::Span;

use crate::{BlockId, Cause, OpKind, Owner};

#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// From 0, when counting started.
    pub id: u64,
    /// The request that caused it.
    pub request: u64,
    pub kind: OpKind,
    pub cause: Cause,
    pub block: BlockId,
    /// The page in the block, and whose it is. An erase has none.
    pub page: Option<(u64, Owner)>,
    /// `None` while timing is off.
    pub span: Option<Span>,
}

impl Operation {
    /// The lowest id among the operations that ran as one with this.
    pub fn group(&self) -> u64 {
        self.span.and_then(|span| span.group).unwrap_or(self.id)
    }
}

pub(crate) struct Journal {
    /// The id, among all operations ever issued, of the first that is counted.
    first_counted: u64,
    pub waiting: VecDeque<Operation>,
}

impl Journal {
    pub fn new(first_counted: u64) -> Self {
        Self {
            first_counted,
            waiting: VecDeque::new(),
        }
    }

    pub fn ended(&mut self, id: u64, mut span: Span) {
        let counted = |id: u64| id.checked_sub(self.first_counted);
        let place = |id| self.waiting.binary_search_by_key(&id, |op| op.id).ok();
        if let Some(place) = counted(id).and_then(place) {
            span.blocker = span.blocker.and_then(counted);
            span.group = span.group.and_then(counted);
            self.waiting[place].span = Some(span);
        }
    }

    /// Drops what a power cut undid: the operations that have not ended or, without timing, those
    /// from `from_id` on, among all ever issued.
    pub fn abandon(&mut self, from_id: Option<u64>) {
        self.waiting.retain(|operation| match from_id {
            Some(from_id) => operation.id + self.first_counted < from_id,
            None => operation.span.is_some(),
        });
    }

    pub fn pop(&mut self, timed: bool) -> Option<Operation> {
        if timed && self.waiting.front()?.span.is_none() {
            return None;
        }
        self.waiting.pop_front()
    }
}
