//! A trace as the user names it, and its requests as the drive gets them.

use std::path::PathBuf;

use ftlab_trace::{Layout, Op, Pattern, Request, Source, Summary, TraceFile, Workload};

use super::{Phase, Progress};
use crate::config::Settings;
use crate::metrics::TraceInfo;
use crate::{Error, Result};

pub enum Trace {
    File(Box<TraceFile>),
    Synthetic(Pattern),
}

impl Trace {
    /// Each name is a path, `-` for standard input, or `synth:NAME`. A file is read and checked whole.
    pub fn open(names: &[PathBuf], settings: &Settings, progress: Progress) -> Result<Self> {
        let pattern = names.iter().find_map(|name| {
            let text = name.to_string_lossy().to_lowercase();
            text.strip_prefix("synth:").map(str::to_owned)
        });
        match (pattern, names.len()) {
            (None, _) => {
                let mut progress = |done, total| progress(Phase::Reading, done, total);
                let file = TraceFile::open(names, &settings.trace.options(), &mut progress)?;
                Ok(Self::File(Box::new(file)))
            }
            (Some(pattern), 1) => super::workload::named(&pattern).map(Self::Synthetic),
            (Some(_), _) => Err(Error::input(
                "a synth: workload can't be joined with another trace; name it alone, or write it \
                 to a file with `ftlab trace generate`",
            )),
        }
    }
}

pub(super) enum Origin<'t> {
    File(&'t TraceFile, Layout),
    Synthetic(Workload),
}

/// A trace with its place on the device settled.
pub(super) struct Placed<'t> {
    pub origin: Origin<'t>,
    /// The capacity, if addresses are taken modulo it.
    pub fold: Option<u64>,
}

impl Origin<'_> {
    /// Bytes of address space that it needs.
    pub fn extent(&self) -> u64 {
        match self {
            Self::File(_, layout) => layout.size(),
            Self::Synthetic(workload) => workload.span,
        }
    }
}

impl Placed<'_> {
    pub fn summary(&self) -> Option<&Summary> {
        match &self.origin {
            Origin::File(file, _) => Some(file.summary()),
            Origin::Synthetic(_) => None,
        }
    }

    pub fn workload(&self) -> Option<&Workload> {
        match &self.origin {
            Origin::File(..) => None,
            Origin::Synthetic(workload) => Some(workload),
        }
    }

    /// With flushes.
    pub fn requests(&self) -> u64 {
        match &self.origin {
            Origin::File(file, _) => file.summary().requests + file.summary().flushes,
            Origin::Synthetic(workload) => workload.requests,
        }
    }

    pub fn info(&self) -> TraceInfo {
        let (name, format, digest) = match &self.origin {
            Origin::File(file, _) => {
                let summary = file.summary();
                (
                    summary.name.clone(),
                    summary.format.name(),
                    summary.digest.clone(),
                )
            }
            Origin::Synthetic(workload) => (
                format!("synth:{}", workload.pattern.name()),
                "synth",
                workload.digest(),
            ),
        };
        TraceInfo {
            name,
            format,
            digest,
            volumes: self.summary().map_or(1, |summary| summary.volumes.len()),
            extent_bytes: self.origin.extent(),
            reading: self.summary().map(Into::into),
        }
    }

    #[inline]
    pub fn folded(&self, offset: u64) -> u64 {
        self.fold.map_or(offset, |capacity| offset % capacity)
    }

    /// One pass over the requests, with their offsets on the drive. Each comes with some that follow.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(Request, &[Request]) -> Result<()>) -> Result<()> {
        let (mut source, layout): (Box<dyn Source>, _) = match &self.origin {
            Origin::File(file, layout) => (file.requests()?, Some(layout)),
            Origin::Synthetic(workload) => (workload.requests(), None),
        };
        let mut batch = Vec::new();
        loop {
            source.next_batch(&mut batch)?;
            if batch.is_empty() {
                return Ok(());
            }
            for request in batch.iter_mut().filter(|request| request.op != Op::Flush) {
                let offset = layout.map_or(request.offset, |layout| layout.place(request));
                request.offset = self.folded(offset);
            }
            let mut rest = batch.as_slice();
            while let Some(&request) = rest.split_off_first() {
                visit(request, rest)?;
            }
        }
    }
}
