//! How much of the drive a trace writes, and whether that can stand for a workload.

use std::ops::Range;

use ftlab_core::settings::Settings;
use ftlab_core::{Op, Result};
use ftlab_ftl::Sizes;
use ftlab_nand::Geometry;

use super::shuffle::OPEN_RUNS;
use crate::run::Phase;
use crate::run::progress::Pacer;
use crate::run::trace::Placed;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Written {
    Never,
    /// Once, by a run shorter than a block.
    Alone,
    Otherwise,
}

/// Counted in mapping units whatever the scheme, so that all schemes are aged alike.
pub(super) struct Census {
    /// Bytes that are written at least once.
    pub footprint: u64,
    pub stands_for_workload: bool,
}

impl Census {
    pub fn of(
        placed: &Placed,
        settings: &Settings,
        geometry: &Geometry,
        pacer: &mut Pacer,
    ) -> Result<Self> {
        let unit = settings.unit_size();
        let units = geometry.capacity().div_ceil(unit);
        let block_size = geometry.pages_per_block() * geometry.mapped_size();
        // A folded request can run past the end.
        let units_of = |bytes: &Range<u64>| {
            (bytes.start / unit..bytes.end.div_ceil(unit)).map(|unit| (unit % units) as usize)
        };
        let mut states = vec![Written::Never; units as usize];
        let (mut written, mut distinct, mut alone) = (0, 0, 0);
        let (mut open, mut done): (Vec<Range<u64>>, _) = (Vec::new(), 0);
        let (mut source, mut batch) = (placed.source(false)?, Vec::new());
        while done < placed.requests_once() {
            source.next_batch(&mut batch)?;
            batch.truncate((placed.requests_once() - done) as usize);
            if batch.is_empty() {
                break;
            }
            placed.place(&mut batch);
            done += batch.len() as u64;
            pacer.tick(done, Phase::Reading, done, placed.requests_once())?;
            for write in batch.iter().filter(|request| request.op == Op::Write) {
                let bytes = write.offset..write.offset + write.size;
                for unit in units_of(&bytes) {
                    written += 1;
                    distinct += u64::from(states[unit] == Written::Never);
                    alone -= u64::from(states[unit] == Written::Alone);
                    states[unit] = match states[unit] {
                        Written::Never => Written::Alone,
                        _ => Written::Otherwise,
                    };
                    alone += u64::from(states[unit] == Written::Alone);
                }
                let continued = open.iter().position(|run| run.end == bytes.start);
                let mut run = continued.map_or(bytes.start, |at| open.remove(at).start)..bytes.end;
                if run.end - run.start >= block_size {
                    for unit in units_of(&run) {
                        alone -= u64::from(states[unit] == Written::Alone);
                        states[unit] = Written::Otherwise;
                    }
                    run.start = run.end;
                }
                open.insert(0, run);
                open.truncate(OPEN_RUNS);
            }
        }
        // The share of writes that are alone is about the chance that the next finds a new page
        // (Good, 1953). Pages that fit in the spare need few copies, so there a little is too much.
        let spare =
            (geometry.raw_pages() - geometry.logical_pages()) * geometry.mapped_size() / unit;
        let most_alone = written / if distinct < spare { 10 } else { 2 };
        Ok(Self {
            footprint: distinct * unit,
            stands_for_workload: written >= spare && alone <= most_alone,
        })
    }
}
