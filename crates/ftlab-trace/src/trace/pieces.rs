//! Cuts a trim of gigabytes into requests of the usual limit, as a block layer would.

use std::collections::VecDeque;

use ftlab_core::Request;

use crate::BATCH;
use crate::format::MAX_SIZE;
use crate::stage::Boxed;

pub(super) fn of(mut stage: Boxed) -> Boxed {
    let mut held = VecDeque::<Request>::new();
    Box::new(move |batch: &mut Vec<Request>| {
        if held.is_empty() && !stage.fill(batch)? {
            return Ok(false);
        }
        held.extend(batch.drain(..));
        while batch.len() < BATCH
            && let Some(mut request) = held.pop_front()
        {
            if request.size > MAX_SIZE {
                // At round addresses, so that no page is left half trimmed by each of two pieces.
                let size = MAX_SIZE - request.offset % MAX_SIZE;
                held.push_front(Request {
                    offset: request.offset + size,
                    size: request.size - size,
                    ..request
                });
                request.size = size;
            }
            batch.push(request);
        }
        Ok(true)
    })
}
