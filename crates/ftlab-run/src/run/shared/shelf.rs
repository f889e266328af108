//! Where aged drives wait for the runs that share them: in memory, and perhaps in a folder.

use std::path::PathBuf;
use std::sync::Arc;

use super::Aged;
use super::folder::Folder;
use crate::run::Run;
use crate::run::progress::Pacer;
use ftlab_core::Result;

#[derive(Default)]
pub struct Shelf {
    folder: Option<Folder>,
    /// [`Run::shared_drive`] of each run still to come.
    awaited: Vec<Option<String>>,
    held: Vec<Held>,
}

struct Held {
    wanted_as: Option<String>,
    key: String,
    aged: Arc<Aged>,
}

impl Shelf {
    /// `build` names the compiled engine, since another might age a drive otherwise.
    pub fn in_folder(path: PathBuf, build: String) -> Self {
        Self {
            folder: Some(Folder { path, build }),
            ..Self::default()
        }
    }

    /// A drive stays in memory only while a run that is expected may want it.
    pub fn expect(&mut self, run: &Run) {
        self.awaited.push(run.shared_drive());
    }

    pub(super) fn take(&mut self, run: &Run, key: &str, pacer: &mut Pacer) -> Result<Arc<Aged>> {
        let wanted_as = run.shared_drive();
        if let Some(place) = self.awaited.iter().position(|name| *name == wanted_as) {
            self.awaited.swap_remove(place);
        }
        let place = self.held.iter().position(|held| held.key == key);
        let aged = match (place, &self.folder) {
            (Some(place), _) => self.held.swap_remove(place).aged,
            (None, None) => Arc::new(run.age_for_sharing(pacer)?),
            (None, Some(folder)) => Arc::new(folder.load_or_make(run, key, pacer)?),
        };
        self.held.push(Held {
            wanted_as,
            key: key.to_owned(),
            aged: Arc::clone(&aged),
        });
        (self.held).retain(|held| self.awaited.contains(&held.wanted_as));
        Ok(aged)
    }
}

#[cfg(test)]
mod tests {
    use ftlab_synth::Pattern;

    use super::*;
    use crate::{Config, Device, Logs, Phase, Trace};

    #[test]
    fn each_drive_is_aged_once_and_held_only_while_it_is_awaited() {
        let trace = Trace::Synthetic(Pattern::Uniform);
        let runs = ["greedy", "fifo", "greedy", "fifo"].map(|victim| {
            let given = [
                ("gc.victim", victim),
                ("precondition", "steady"),
                ("steady.shared", "true"),
                ("steady.rounds", "1"),
                ("workload.requests", "10"),
            ];
            let config = Config::new(&Device::default(), &given).unwrap();
            Run::new(&trace, &config, false, &mut |_, _, _| true).unwrap()
        });
        let mut shelf = Shelf::default();
        runs.iter().for_each(|run| shelf.expect(run));
        let seen = runs.map(|run| {
            // Adoption knows its total, and ageing does not.
            let mut has_aged = false;
            let mut progress = |phase, _, total| {
                has_aged |= phase == Phase::Preconditioning && total == 0;
                true
            };
            let mut logs = Logs::new(None, None).unwrap();
            run.execute_with(&mut shelf, &mut logs, &mut progress)
                .unwrap();
            (has_aged, shelf.held.len())
        });
        assert_eq!(seen, [(true, 1), (true, 2), (false, 1), (false, 0)]);
    }
}
