//! The requests that are about to come, so that their entries can be fetched from memory meanwhile.

use ftlab_core::{Op, Request};
use ftlab_nand::{Geometry, Lpn};

/// Requests between two looks ahead.
pub const BATCH: usize = 8;

/// Three batches of later requests, nearest first.
pub type Upcoming = [Batch; 3];

#[derive(Clone, Copy, Default)]
pub struct Batch {
    /// The first page of each request.
    pub pages: [Lpn; BATCH],
    /// One bit for each that is no read.
    changes: u8,
}

impl Batch {
    #[inline(always)]
    pub fn of(requests: &[Request; BATCH], geometry: &Geometry) -> Self {
        let (mut batch, last) = (Self::default(), geometry.capacity() - 1);
        for (index, request) in requests.iter().enumerate() {
            batch.pages[index] = Lpn(geometry.page_of_byte(request.offset.min(last)).0);
            batch.changes |= u8::from(request.op != Op::Read) << index;
        }
        batch
    }

    /// The places of the writes and trims.
    #[inline(always)]
    pub fn changes(&self) -> impl Iterator<Item = usize> {
        places(self.changes)
    }

    #[inline(always)]
    pub fn reads(&self) -> impl Iterator<Item = usize> {
        places(!self.changes)
    }
}

#[inline(always)]
fn places(mut bits: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = std::num::NonZero::new(bits)?.trailing_zeros();
        bits &= bits - 1;
        Some(index as usize)
    })
}
