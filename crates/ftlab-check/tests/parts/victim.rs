//! `windowed`: the emptiest of the few blocks that have been full longest.

use std::collections::BTreeMap;

use ftlab_core::settings;
use ftlab_core::settings::About;
use ftlab_ftl::gc::victim::{Candidate, Choice, Now, Victim, VictimPolicy};
use ftlab_nand::Tally;

settings!(WINDOW: WindowSettings, "gc." => {
    /// The oldest candidates among which `windowed` chooses.
    window: u64 = "16", Count(1, 1 << 20);
});

const OLDEST_SPARED: &str = "oldest_spared";

pub const WINDOWED: Victim = Victim {
    about: About::new("windowed", "The emptiest of the oldest.")
        .owning(&[&WINDOW])
        .counting(&[OLDEST_SPARED]),
    minds_wear: false,
    build: |settings, _| {
        Box::new(Windowed {
            window: settings[WINDOW].window as usize,
            by_age: BTreeMap::new(),
        })
    },
};

struct Windowed {
    window: usize,
    by_age: BTreeMap<u64, Candidate>,
}

impl VictimPolicy for Windowed {
    fn update(&mut self, candidate: &Candidate) {
        self.by_age.insert(candidate.sealed, *candidate);
    }

    fn remove(&mut self, row: u32) {
        self.by_age.retain(|_, candidate| candidate.row != row);
    }

    fn choose(&mut self, _: Now, tally: &mut Tally) -> Option<Choice> {
        let oldest = self.by_age.values().take(self.window);
        let row = oldest.clone().min_by_key(|it| (it.live, it.row))?.row;
        tally.count(OLDEST_SPARED, u64::from(row != oldest.clone().next()?.row));
        let examined = oldest.len() as u64;
        Some(Choice { row, examined })
    }
}
