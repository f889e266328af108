//! A trace from files: checked, joined, shaped and summed up once, then streamed as often as needed.

mod dispatches;
mod gather;
mod join;
mod layout;
mod pieces;
mod shape;
mod spread;
mod summary;

use std::path::Path;
use std::sync::Mutex;

use ftlab_core::Request;

use crate::error::report;
use crate::format::detect::NO_REQUESTS;
use crate::input::{Input, short_name, with_all_cpus};
use crate::part::kept::{Keeper, Kept};
use crate::part::pauses::YEAR_NS;
use crate::part::{Part, Tally};
use crate::stage::Boxed;
use crate::{Error, Options, Progress, Result, Source};
use gather::{Gathered, Picked};
use join::Joined;
use layout::Remembered;
use shape::{Cut, Repeat};

pub use layout::Layout;
pub use summary::{Summary, Volume};

const MAX_SPAN_NS: u64 = 100 * YEAR_NS;

pub struct TraceFile {
    plan: Plan,
    summary: Summary,
    /// Each volume's index in the summary, unless it was left out.
    ranks: Vec<Option<u32>>,
    layouts: Mutex<Remembered>,
}

/// The way from the files to the requests.
struct Plan {
    options: Options,
    joined: Joined,
    cut: Option<Cut>,
    /// What the files come to once they are joined and cut, if there was room.
    kept: Option<Kept>,
    repeat: Option<Repeat>,
}

impl TraceFile {
    /// Detects the format unless it is given, and reads the files, checking every line.
    /// A folder or an archive stands for the traces in it. `-` is standard input. That and other pipes are copied to a temporary file.
    pub fn open(
        names: &[impl AsRef<Path>],
        options: &Options,
        progress: Progress,
    ) -> Result<TraceFile> {
        let names: Vec<&Path> = names.iter().map(AsRef::as_ref).collect();
        let name = match names.as_slice() {
            [] => return Err(Error::Input("name a trace".into())),
            [only] => short_name(only),
            [first, rest @ ..] => format!("{} and {} more", short_name(first), rest.len()),
        };
        let mut files = Gathered::default();
        for path in with_all_cpus(&names) {
            files.add_path(&path, options, progress)?;
        }
        Self::of(name, files, options, progress)
    }

    /// As [`Self::open`], for a file's content.
    pub fn from_bytes(name: &str, bytes: &[u8], options: &Options) -> Result<TraceFile> {
        let (mut files, progress) = (Gathered::default(), &mut |_, _| true);
        files.add(Input::from_bytes(name, bytes), options, progress)?;
        Self::of(name.to_owned(), files, options, progress)
    }

    fn of(name: String, files: Gathered, options: &Options, progress: Progress) -> Result<Self> {
        let refuse = |problem: String| Error::Input(format!("{name}: {problem}"));
        let Picked {
            inputs,
            passed_over,
            volumes,
        } = files.pick(&name, options, progress)?;
        let (files, mut options) = (inputs.len(), options.clone());
        options.shape.volumes = volumes;
        let options = &options;
        let mut parts = read(inputs, options, progress)?;
        let left_out = || parts.iter().map(|part| &part.found.left_out);
        let skipped_lines = left_out().map(|lines| lines.skipped).sum();
        let first_skipped = left_out().find_map(|lines| lines.first_skipped.clone());
        parts.retain(|part| part.found.tally.total() > 0);

        let joined = Joined::new(parts, options)?;
        let mut plan = Plan {
            options: options.clone(),
            cut: Cut::new(&options.shape, &joined).map_err(refuse)?,
            joined,
            kept: None,
            repeat: None,
        };
        let mut tally = plan.tally_round(progress)?;
        if tally.requests() == 0 {
            return Err(refuse(match plan.cut {
                Some(_) => "no request is left of it. Check trace.start, trace.duration, \
                            trace.select and trace.keep."
                    .into(),
                None => NO_REQUESTS.into(),
            }));
        }
        if tally.length_ns() > MAX_SPAN_NS {
            return Err(refuse(
                "it would last over 100 years. Raise trace.speed.".into(),
            ));
        }
        plan.repeat = Repeat::new(&options.shape, &tally).map_err(refuse)?;
        if let Some(repeat) = &plan.repeat {
            tally = add_up(plan.requests(), repeat.most_requests, &mut None, progress)?;
        }
        let (summary, ranks) = Summary::of(&plan.joined.parts, &plan.joined.labels, &tally);
        let summary = Summary {
            name,
            files,
            passed_over,
            detected: options.format.is_none(),
            rounds: plan.repeat.as_ref().map_or(1, |repeat| repeat.rounds),
            tick_ns: plan.joined.tick_ns,
            restarts: plan.joined.restarts,
            skipped_lines,
            first_skipped,
            ..summary
        };
        Ok(TraceFile {
            plan,
            summary,
            ranks,
            layouts: Mutex::default(),
        })
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// A fresh streamed pass. Arrivals start at 0 and never decrease.
    /// A pass that must read a file again fails if it has changed since it was opened.
    pub fn requests(&self) -> Result<Box<dyn Source + '_>> {
        let keeps_numbers = (self.ranks.iter().copied()).eq((0..self.ranks.len() as u32).map(Some));
        Ok(Box::new(Replay {
            trace: self,
            is_ready: keeps_numbers && self.plan.is_kept(),
            stage: self.plan.requests(),
        }))
    }

    /// Frees the kept requests, so that each pass reads the files, as it does where there is no room.
    pub fn streamed(mut self) -> Self {
        self.plan.kept = None;
        self.plan.forget_parts();
        self
    }
}

impl std::fmt::Debug for TraceFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.summary.fmt(formatter)
    }
}

/// Every file must have a request, except that some of blktrace's CPUs may have been idle.
fn read(inputs: Vec<Input>, options: &Options, progress: Progress) -> Result<Vec<Part>> {
    let total = inputs.iter().map(Input::stored_bytes).sum();
    let (mut parts, mut empty) = (Vec::new(), None);
    // A trace's start is sooner parsed again than the whole of it kept.
    let keeper = match options.shape.limit.is_some() && options.shape.start_ns == 0 {
        true => Keeper::in_memory(),
        false => Keeper::new(),
    };
    let mut before = 0;
    for input in inputs {
        let bytes = input.stored_bytes();
        if input.bytes()?.is_empty() {
            empty.get_or_insert(input.error(NO_REQUESTS));
            continue;
        }
        // Sorting counts requests, and starts again from none.
        let mut progress = |done, of| match of == bytes {
            true => progress(before + done, total),
            false => progress(done, of),
        };
        let part = Part::open(input, options, &keeper, &mut progress)?;
        before += bytes;
        parts.push(part);
    }
    let is_idle = |part: &&Part| part.found.tally.requests() == 0;
    let per_cpu = parts.iter().all(|part| part.format().is_binary())
        && !parts.iter().all(|part| is_idle(&part));
    match empty.or_else(|| parts.iter().find(is_idle).map(Part::no_requests)) {
        Some(error) if !per_cpu => return Err(error),
        _ => {}
    }
    if parts.iter().any(|part| part.found.needs.asides) {
        for part in parts.iter_mut().filter(|part| part.format().has_events()) {
            part.add_asides(options, &keeper, progress)?;
        }
    }
    Ok(parts)
}

fn add_up(
    mut stage: Boxed,
    most_requests: u64,
    kept: &mut Option<Kept>,
    progress: Progress,
) -> Result<Tally> {
    let (mut tally, mut batch) = (Tally::default(), Vec::new());
    while stage.fill(&mut batch)? {
        tally.add(&batch);
        *kept = kept.take().and_then(|kept| kept.with(&batch));
        report(progress, tally.total(), most_requests)?;
    }
    Ok(tally)
}

impl Plan {
    /// Takes another pass, unless the first has already seen the requests as they will be given.
    fn tally_round(&mut self, progress: Progress) -> Result<Tally> {
        let tallies = self.joined.parts.iter().map(|part| &part.found.tally);
        if self.cut.is_none() && self.joined.is_as_filed() {
            return Ok(self.joined.parts[0].found.tally.clone());
        }
        let mut kept = Some(Kept::new(&Keeper::new()));
        let tally = add_up(
            self.round(),
            tallies.map(Tally::total).sum(),
            &mut kept,
            progress,
        )?;
        if kept.is_some() {
            self.kept = kept;
            self.forget_parts();
        }
        Ok(tally)
    }

    fn is_kept(&self) -> bool {
        let mut parts = self.joined.parts.iter();
        self.kept.is_some() || parts.all(|part| part.found.kept.is_some())
    }

    fn forget_parts(&mut self) {
        for part in &mut self.joined.parts {
            part.found.kept = None;
        }
    }

    fn round(&self) -> Boxed<'_> {
        match (&self.kept, &self.cut) {
            (Some(kept), _) => kept.replay(),
            (None, Some(cut)) => cut.apply(self.joined.requests(&self.options)),
            (None, None) => self.joined.requests(&self.options),
        }
    }

    fn requests(&self) -> Boxed<'_> {
        match &self.repeat {
            Some(repeat) => repeat.apply(|| self.round()),
            None => self.round(),
        }
    }
}

struct Replay<'a> {
    trace: &'a TraceFile,
    /// Whether the requests are those that were summed up, with volumes numbered as there.
    is_ready: bool,
    stage: Boxed<'a>,
}

impl Source for Replay<'_> {
    /// Fails if a request lies outside the summary, on which callers have sized their tables.
    fn next_batch(&mut self, batch: &mut Vec<Request>) -> Result<()> {
        let TraceFile { summary, ranks, .. } = self.trace;
        while self.stage.fill(batch)? && batch.is_empty() {}
        let rank = |request: &mut Request| {
            request.volume = ranks[request.volume as usize]?;
            (request.offset + request.size <= summary.volumes[request.volume as usize].end)
                .then_some(())
        };
        if self.is_ready || batch.iter_mut().all(|request| rank(request).is_some()) {
            return Ok(());
        }
        batch.clear();
        let parts = &self.trace.plan.joined.parts;
        parts
            .iter()
            .try_for_each(|part| part.input.check_unchanged())?;
        Err(parts[0].input.changed())
    }
}
