//! Telling the caller how far a run is, which is also its chance to stop it.

use ftlab_core::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Reading,
    Packing,
    Preconditioning,
    Replaying,
    Verifying,
}

impl Phase {
    pub fn name(self) -> &'static str {
        [
            "reading",
            "packing",
            "preconditioning",
            "replaying",
            "verifying",
        ][self as usize]
    }
}

/// Called every few milliseconds with the amount done and the total, or 0 if that is unknown.
/// Returning false stops the run.
pub type Progress<'a> = &'a mut dyn FnMut(Phase, u64, u64) -> bool;

/// Host pages and flash operations between two calls.
const WORK_PER_CALL: u64 = 1 << 14;

pub(super) struct Pacer<'a> {
    progress: Progress<'a>,
    last_work: u64,
}

impl<'a> Pacer<'a> {
    pub fn new(progress: Progress<'a>) -> Self {
        Self {
            progress,
            last_work: 0,
        }
    }

    /// Reports once `work`, a running count, has moved far enough.
    #[inline]
    pub fn tick(&mut self, work: u64, phase: Phase, done: u64, total: u64) -> Result<()> {
        if work.abs_diff(self.last_work) < WORK_PER_CALL {
            return Ok(());
        }
        self.last_work = work;
        self.report(phase, done, total)
    }

    pub fn report(&mut self, phase: Phase, done: u64, total: u64) -> Result<()> {
        match (self.progress)(phase, done, total) {
            true => Ok(()),
            false => Err(Error::Interrupted),
        }
    }
}
