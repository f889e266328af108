//! Ageing a filled drive with untimed overwrites, until write amplification settles.

use ftlab_trace::{Op, Request, Rng, Source, Workload};

use super::Phase;
use super::progress::Pacer;
use super::trace::Placed;
use crate::config::{Precondition, Settings};
use crate::metrics::Preconditioning;
use crate::nand::{Geometry, OpKind};
use crate::{Drive, Error, Result};

/// Above the generators' streams, so that ageing does not repeat a workload's addresses.
const STREAM: u64 = 100;
/// Shorter rounds would be too noisy to compare.
const LEAST_ROUND_PAGES: u64 = 1 << 15;
/// Writes of the trace held at once. A longer trace is sampled anew for each round.
const MOST_SAMPLED: usize = 1 << 22;
const ROUNDS_COMPARED: usize = 3;

/// Logical pages that the fill writes.
pub(super) fn filled_pages(settings: &Settings, geometry: &Geometry) -> u64 {
    match settings.precondition {
        Precondition::None | Precondition::Touched => 0,
        _ => (geometry.logical_pages() as f64 * settings.occupancy).round() as u64,
    }
}

pub(super) fn check(settings: &Settings, geometry: &Geometry) -> Result<()> {
    if settings.precondition == Precondition::Steady && filled_pages(settings, geometry) == 0 {
        return Err(Error::input(
            "precondition=steady has no page to overwrite; raise occupancy, or set precondition=none",
        ));
    }
    Ok(())
}

pub(super) fn age(
    drive: &mut Drive,
    settings: &Settings,
    placed: &Placed,
    pacer: &mut Pacer,
) -> Result<Preconditioning> {
    let geometry = *drive.flash().geometry();
    let filled = filled_pages(settings, &geometry);
    let mut outcome = Preconditioning {
        pages_written: filled,
        ..Preconditioning::default()
    };
    if matches!(
        settings.precondition,
        Precondition::None | Precondition::Fill
    ) {
        return Ok(outcome);
    }
    let mut rng = Rng::new(settings.seed, STREAM);
    let mut writes = match settings.precondition {
        Precondition::Trace => Writes::like_those_of(placed),
        Precondition::Touched => {
            outcome.pages_written = write_touched(drive, placed, pacer)?;
            // A generator's fresh writes would fill pages that the run never touches.
            Writes::Sampled(Vec::new())
        }
        _ => Writes::Pages {
            filled,
            size: geometry.page_size(),
        },
    };
    let round_pages = round_pages(settings, &geometry, filled);
    let mut history = Vec::new();
    while outcome.rounds < settings.steady.rounds && outcome.settled != Some(true) {
        if let Writes::Sampled(sample) = &mut writes {
            resample(sample, placed, &mut rng, pacer)?;
        }
        drive.restart_counts(false);
        let (mut pages, mut bytes) = (0, 0);
        while pages < round_pages {
            let request = writes.next(placed, &mut rng)?;
            pages += drive.precondition(&request)?;
            bytes += request.size;
            let done = outcome.pages_written + pages - filled;
            pacer.tick(drive.flash().issued(), Phase::Preconditioning, done, 0)?;
        }
        let counts = drive.flash().counts();
        let programmed = counts.total(OpKind::Program) as f64 * geometry.page_size() as f64;
        let amplification = programmed / bytes as f64;
        // Amplification is flat before collection starts, too.
        if counts.total(OpKind::Erase) > 0 {
            history.push(amplification);
        }
        outcome.rounds += 1;
        outcome.pages_written += pages;
        outcome.write_amplification = Some(amplification);
        outcome.settled = Some(has_settled(&history, settings.steady.tolerance));
    }
    Ok(outcome)
}

/// Replays the trace with its reads made writes, as the DFTL authors' FlashSim warms its drive.
fn write_touched(drive: &mut Drive, placed: &Placed, pacer: &mut Pacer) -> Result<u64> {
    let mut pages = 0;
    placed.for_each(|mut request, _| {
        if matches!(request.op, Op::Read | Op::Write) {
            request.op = Op::Write;
            pages += drive.precondition(&request)?;
        }
        pacer.tick(drive.flash().issued(), Phase::Preconditioning, pages, 0)
    })?;
    Ok(pages)
}

fn round_pages(settings: &Settings, geometry: &Geometry, filled: u64) -> u64 {
    let mut pages = geometry.raw_pages() / 2;
    // A scheme that maps blocks pays a merge for most writes, and only its spare has to turn over.
    let only_updates =
        filled == geometry.logical_pages() || settings.precondition == Precondition::Touched;
    if settings.ftl.maps_blocks() && only_updates {
        pages = pages.min(geometry.raw_pages() - geometry.logical_pages());
    }
    pages.max(LEAST_ROUND_PAGES)
}

fn has_settled(history: &[f64], tolerance: f64) -> bool {
    history.last_chunk::<ROUNDS_COMPARED>().is_some_and(|last| {
        let within = |a: &f64| last.iter().all(|b| *a <= b * (1.0 + tolerance));
        last.iter().all(within)
    })
}

/// Where the overwrites come from.
enum Writes {
    /// Single pages among those filled.
    Pages { filled: u64, size: u64 },
    /// The offsets and sizes of a trace's writes.
    Sampled(Vec<(u64, u64)>),
    /// A generator, with its latest batch, last first.
    Generated(Box<dyn Source>, Vec<Request>),
}

impl Writes {
    fn like_those_of(placed: &Placed) -> Self {
        // Fresh requests: drawing again from a short run's own would age only its few addresses.
        match placed.workload().and_then(Workload::endless_writes) {
            Some(generator) => Self::Generated(generator, Vec::new()),
            None => Self::Sampled(Vec::new()),
        }
    }

    #[inline]
    fn next(&mut self, placed: &Placed, rng: &mut Rng) -> Result<Request> {
        let (offset, size) = match self {
            Self::Pages { filled, size } => (rng.below(*filled) * *size, *size),
            Self::Sampled(sample) => sample[rng.below(sample.len() as u64) as usize],
            Self::Generated(generator, batch) => loop {
                if let Some(request) = batch.pop() {
                    break (placed.folded(request.offset), request.size);
                }
                generator.next_batch(batch)?;
                batch.reverse();
            },
        };
        Ok(Request {
            arrival_ns: 0,
            offset,
            size,
            volume: 0,
            hint: 0,
            op: Op::Write,
        })
    }
}

/// Draws the sample anew, unless it already holds all of the trace's writes.
fn resample(
    sample: &mut Vec<(u64, u64)>,
    placed: &Placed,
    rng: &mut Rng,
    pacer: &mut Pacer,
) -> Result<()> {
    if (1..MOST_SAMPLED).contains(&sample.len()) {
        return Ok(());
    }
    sample.clear();
    let (mut requests, mut writes) = (0, 0);
    placed.for_each(|request, _| {
        requests += 1;
        if request.op == Op::Write {
            writes += 1;
            if sample.len() < MOST_SAMPLED {
                sample.push((request.offset, request.size));
            } else if let Some(kept) = sample.get_mut(rng.below(writes) as usize) {
                *kept = (request.offset, request.size);
            }
        }
        pacer.tick(requests, Phase::Reading, requests, placed.requests())
    })?;
    if sample.is_empty() {
        return Err(Error::input(
            "precondition=trace and touched draw from the trace's writes, and it has none; \
             set precondition=steady",
        ));
    }
    Ok(())
}
