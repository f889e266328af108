//! The steps that requests go through between a file and its replay.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ftlab_core::Request;

use crate::{BATCH, Result};

/// Unlike a [`Source`](crate::Source), a stage does a bounded amount of work at each call and may
/// give nothing, so that its caller can show progress and be interrupted.
pub(crate) trait Stage {
    /// Refills `batch`. False, with `batch` empty, at the end.
    fn fill(&mut self, batch: &mut Vec<Request>) -> Result<bool>;
}

pub(crate) type Boxed<'a> = Box<dyn Stage + 'a>;

impl<F: FnMut(&mut Vec<Request>) -> Result<bool>> Stage for F {
    fn fill(&mut self, batch: &mut Vec<Request>) -> Result<bool> {
        batch.clear();
        self(batch)
    }
}

/// Passes each batch of `stage` through `change`.
pub(crate) fn map<'a>(
    mut stage: Boxed<'a>,
    mut change: impl FnMut(&mut Vec<Request>) -> Result<()> + 'a,
) -> Boxed<'a> {
    Box::new(move |batch: &mut Vec<Request>| {
        let more = stage.fill(batch)?;
        change(batch)?;
        Ok(more)
    })
}

/// Puts off `open` until the first request is wanted.
pub(crate) fn lazy<'a>(open: impl Fn() -> Result<Boxed<'a>> + 'a) -> Boxed<'a> {
    let mut opened = None;
    Box::new(move |batch: &mut Vec<Request>| match &mut opened {
        None => opened.insert(open()?).fill(batch),
        Some(stage) => stage.fill(batch),
    })
}

/// Merges sorted stages by time. Of equal times, the earlier stage's come first.
pub(crate) struct Merge<'a> {
    /// `None` once it has ended, which frees its buffers.
    inputs: Vec<Option<Queue<'a>>>,
    /// For each input, a time at or before that of its next request.
    next: BinaryHeap<Reverse<(u64, usize)>>,
}

struct Queue<'a> {
    stage: Boxed<'a>,
    batch: Vec<Request>,
    taken: usize,
}

impl<'a> Merge<'a> {
    /// Each stage comes with a time before which it has nothing, and is left alone until then.
    pub fn of(stages: impl Iterator<Item = (u64, Boxed<'a>)>) -> Boxed<'a> {
        let (mut inputs, mut next) = (Vec::new(), BinaryHeap::new());
        for (start_ns, stage) in stages {
            next.push(Reverse((start_ns, inputs.len())));
            inputs.push(Some(Queue {
                stage,
                batch: Vec::new(),
                taken: 0,
            }));
        }
        match inputs.as_mut_slice() {
            [only] => only.take().map(|queue| queue.stage),
            _ => None,
        }
        .unwrap_or_else(|| Box::new(Merge { inputs, next }))
    }
}

impl Stage for Merge<'_> {
    fn fill(&mut self, batch: &mut Vec<Request>) -> Result<bool> {
        batch.clear();
        while let Some(Reverse((mut time_ns, index))) = self.next.pop() {
            let Some(queue) = &mut self.inputs[index] else {
                continue;
            };
            let is_spent = queue.taken == queue.batch.len();
            if is_spent {
                queue.taken = 0;
                if !queue.stage.fill(&mut queue.batch)? {
                    self.inputs[index] = None;
                    continue;
                }
            }
            let others = self.next.peek().map(|next| next.0);
            for request in &queue.batch[queue.taken..] {
                time_ns = request.arrival_ns;
                if batch.len() == BATCH || others.is_some_and(|next| next < (time_ns, index)) {
                    break;
                }
                batch.push(*request);
                queue.taken += 1;
            }
            self.next.push(Reverse((time_ns, index)));
            if is_spent || batch.len() == BATCH {
                return Ok(true);
            }
        }
        Ok(!batch.is_empty())
    }
}
