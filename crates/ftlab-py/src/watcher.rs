//! Python's view of a run that has released the GIL: progress, Ctrl-C and errors.

use std::time::{Duration, Instant};

use ftlab_core::Error;
use ftlab_run::Phase;
use pyo3::prelude::*;

use crate::errors::exception;
use crate::policies::Failure;

/// How often a run takes the GIL back, to answer Ctrl-C and report progress.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub struct Watcher {
    progress: Option<Py<PyAny>>,
    last_poll: Instant,
    raised: Option<PyErr>,
    pub failure: Failure,
    /// Whether the engine or a policy has failed, so that nothing more can be trusted.
    pub has_failed: bool,
}

impl Watcher {
    pub fn new(progress: Option<Py<PyAny>>) -> Self {
        Self {
            progress,
            last_poll: Instant::now(),
            raised: None,
            failure: Failure::default(),
            has_failed: false,
        }
    }

    /// Does `work` without the GIL.
    pub fn watch<T: Send>(
        &mut self,
        py: Python<'_>,
        work: impl FnOnce(&mut Self) -> ftlab_core::Result<T> + Send,
    ) -> PyResult<T> {
        let outcome = py.detach(|| work(self));
        let failure = self.failure.take();
        self.has_failed |= failure.is_some() || matches!(outcome, Err(Error::Fault(_)));
        if let Some(error) = failure {
            return Err(error);
        }
        outcome.map_err(|error| self.raised.take().unwrap_or_else(|| exception(error)))
    }

    pub fn go_on(&mut self, ftl: &str, phase: Phase, done: u64, total: u64) -> bool {
        if self.failure.has_happened() {
            return false;
        }
        // Reading may be blocked on a pipe, and is called again only when a signal breaks in.
        if phase != Phase::Reading && self.last_poll.elapsed() < POLL_INTERVAL {
            return true;
        }
        self.last_poll = Instant::now();
        let polled = Python::attach(|py| {
            py.check_signals()?;
            match &self.progress {
                Some(progress) => progress
                    .call1(py, (ftl, phase.name(), done, total))
                    .map(drop),
                None => Ok(()),
            }
        });
        self.raised = polled.err();
        self.raised.is_none()
    }
}
