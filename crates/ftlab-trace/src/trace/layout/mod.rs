//! Where each volume's bytes lie in the drive's one address space.

mod extents;
mod packed;

use std::sync::{Arc, PoisonError};

use ftlab_core::Request;

use crate::error::report;
use crate::{Progress, Result, Summary, TraceFile};
use extents::Extents;
use packed::Packed;

#[derive(Clone, Debug)]
pub struct Layout {
    size: u64,
    placement: Arrangement,
}

#[derive(Clone, Debug)]
enum Arrangement {
    Shared,
    /// Where each volume starts.
    Shifted(Vec<u64>),
    Packed(Arc<[Packed]>),
    PackedShared(Arc<Packed>),
}

/// A trace's packed layouts by region and sharing, since each takes a pass and many runs want it.
pub(super) type Remembered = Vec<((u64, bool), Layout)>;

impl Layout {
    /// One volume after another, each starting at a multiple of `align`. Sums saturate.
    pub fn side_by_side(summary: &Summary, align: u64) -> Layout {
        let mut size = 0u64;
        let mut starts = Vec::new();
        for volume in &summary.volumes {
            let start = size
                .checked_next_multiple_of(align.max(1))
                .unwrap_or(u64::MAX);
            starts.push(start);
            size = start.saturating_add(volume.end);
        }
        let placement = Arrangement::Shifted(starts);
        Layout { size, placement }
    }

    /// Every volume at 0, where they overwrite each other.
    pub fn shared(summary: &Summary) -> Layout {
        let ends = summary.volumes.iter().map(|volume| volume.end);
        Layout {
            size: ends.max().unwrap_or(0),
            placement: Arrangement::Shared,
        }
    }

    /// Packs the touched regions, of `region` bytes each, in order of volume and address.
    /// Offsets within a region are kept, and every request stays contiguous. With `shared`, the
    /// volumes are one address space. Memory follows the number of separate runs of regions.
    pub fn compact(
        trace: &TraceFile,
        region: u64,
        shared: bool,
        progress: Progress,
    ) -> Result<Layout> {
        let remembered = || trace.layouts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, layout)) = remembered()
            .iter()
            .find(|(key, _)| *key == (region, shared))
        {
            return Ok(layout.clone());
        }
        let mut size = 0;
        let mut spaces: Vec<_> = touched(trace, region.max(1), shared, progress)?
            .into_iter()
            .map(|extents| Packed::new(&extents.finish(), &mut size))
            .collect();
        let placement = match spaces.len() {
            1 => Arrangement::PackedShared(spaces.remove(0).into()),
            _ => Arrangement::Packed(spaces.into()),
        };
        let layout = Layout { size, placement };
        remembered().push(((region, shared), layout.clone()));
        Ok(layout)
    }

    /// The bytes that a drive needs to hold the layout.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether [`Self::place`] leaves every offset as it is.
    pub fn moves_nothing(&self) -> bool {
        match &self.placement {
            Arrangement::Shared => true,
            Arrangement::Shifted(starts) => starts.iter().all(|&start| start == 0),
            Arrangement::Packed(_) | Arrangement::PackedShared(_) => false,
        }
    }

    /// The request's offset on the drive. For a request of another trace, it is arbitrary.
    #[inline]
    pub fn place(&self, request: &Request) -> u64 {
        let (volume, offset) = (request.volume as usize, request.offset);
        match &self.placement {
            Arrangement::Shared => offset,
            Arrangement::Shifted(starts) => {
                offset.saturating_add(*starts.get(volume).unwrap_or(&0))
            }
            Arrangement::Packed(spaces) => {
                spaces.get(volume).map_or(0, |space| space.place(offset))
            }
            Arrangement::PackedShared(space) => space.place(offset),
        }
    }
}

/// The touched regions of each address space.
fn touched(
    trace: &TraceFile,
    region: u64,
    shared: bool,
    progress: Progress,
) -> Result<Vec<Extents>> {
    let summary = trace.summary();
    let mut spaces = vec![Extents::default(); if shared { 1 } else { summary.volumes.len() }];
    let (mut source, mut batch, mut done) = (trace.requests()?, Vec::new(), 0);
    loop {
        source.next_batch(&mut batch)?;
        if batch.is_empty() {
            return Ok(spaces);
        }
        for request in batch.iter().filter(|request| request.size > 0) {
            let start = request.offset - request.offset % region;
            // Requests end by 2^62, so this is at most `region` or 2^63.
            let end = (request.offset + request.size).next_multiple_of(region);
            spaces[if shared { 0 } else { request.volume as usize }].add(start..end);
        }
        done += batch.len() as u64;
        report(progress, done, summary.requests + summary.flushes)?;
    }
}
