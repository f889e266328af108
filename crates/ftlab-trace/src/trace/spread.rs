//! Spreads the requests that share a timestamp evenly over its tick, in their order.

use std::collections::VecDeque;

use ftlab_core::Request;

use crate::BATCH;
use crate::input::Input;
use crate::stage::Boxed;

/// 128 MiB of them are held at most.
const MOST_IN_A_TICK: usize = 1 << 22;

/// A tick ends early at the next stamp, so that the order never changes.
pub(super) fn over<'a>(tick_ns: u64, mut stage: Boxed<'a>, input: &'a Input) -> Boxed<'a> {
    // The first `ready` have been spread, and the others share a stamp.
    let (mut held, mut ready, mut more) = (VecDeque::<Request>::new(), 0, true);
    Box::new(move |batch: &mut Vec<Request>| {
        if ready == 0 && more {
            more = stage.fill(batch)?;
            for next in batch.drain(..).map(Some).chain((!more).then_some(None)) {
                let next_ns = next.map_or(u64::MAX, |next| next.arrival_ns);
                if let Some(first) = held.get(ready).filter(|it| it.arrival_ns != next_ns) {
                    let length_ns =
                        u128::from(tick_ns.min(next_ns.saturating_sub(first.arrival_ns)));
                    let count = (held.len() - ready) as u128;
                    for (index, request) in (0..).zip(held.range_mut(ready..)) {
                        request.arrival_ns += (index * length_ns / count) as u64;
                    }
                    ready = held.len();
                }
                held.extend(next);
            }
            if held.len() - ready > MOST_IN_A_TICK {
                return Err(input.error(
                    "over 4 million requests share one timestamp, too many to spread over its \
                     tick. Check the time's column, or set trace.tick=0s.",
                ));
            }
        }
        batch.extend(held.drain(..ready.min(BATCH)));
        ready -= batch.len();
        Ok(more || !batch.is_empty())
    })
}
