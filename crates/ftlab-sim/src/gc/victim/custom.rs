//! Policies that the caller of a run supplies as functions.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Candidate, Choice, Now, VictimPolicy};

/// Given a pool's number and its candidates in order of row, gives the place of its choice.
pub type ChooseVictim = dyn Fn(u64, &[Candidate], Now) -> usize + Send + Sync;
/// Whether a live page that collection copies is hot.
pub type IsHot = dyn Fn(PageHistory) -> bool + Send + Sync;

#[derive(Clone, Copy, Debug)]
pub struct PageHistory {
    pub lpn: u64,
    /// Times that the host has written it since the fill.
    pub writes: u64,
    /// Host pages written since it last was.
    pub age: u64,
}

pub struct Function<F: ?Sized> {
    pub name: String,
    pub call: Box<F>,
}

/// They travel with the settings, and take the place of `gc.victim` and of WECO's hot page table.
#[derive(Clone, Default)]
pub struct Custom {
    pub victim: Option<Arc<Function<ChooseVictim>>>,
    pub is_hot: Option<Arc<Function<IsHot>>>,
}

impl std::fmt::Debug for Custom {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Custom")
    }
}

/// Keeps the candidates for a function that sees them all at each choice.
pub(super) struct Asking {
    pub choose: Arc<Function<ChooseVictim>>,
    pub pool: u64,
    pub candidates: BTreeMap<u32, Candidate>,
}

impl VictimPolicy for Asking {
    fn update(&mut self, candidate: &Candidate) {
        self.candidates.insert(candidate.row, *candidate);
    }

    fn remove(&mut self, row: u32) {
        self.candidates.remove(&row);
    }

    fn choose(&mut self, now: Now) -> Option<Choice> {
        let all: Vec<_> = self.candidates.values().copied().collect();
        (!all.is_empty()).then(|| Choice {
            row: all[(self.choose.call)(self.pool, &all, now)].row,
            examined: all.len() as u64,
        })
    }
}
