//! Placement policies: which of a pool's streams takes a host write, or a copy.

use std::marker::PhantomData;

use ftlab_core::settings::{About, Handle, Part, Seam, Settings};
use ftlab_nand::{Geometry, Lpn, Tally};

use crate::Sender;

pub const PLACEMENT: Handle<Seam<Placement>> = Handle(PhantomData);

pub(super) const BUILT_IN: &[&Placement] = &[&NONE, &COPIES];

pub struct Placement {
    pub about: About,
    /// Each has an open segment in every pool, which comes out of the spare.
    pub streams: fn(&Settings) -> usize,
    /// Whether it learns from what it has seen, and so must settle on a drive that it takes over.
    pub has_history: bool,
    pub build: fn(&Settings, &Geometry) -> Box<dyn PlacementPolicy>,
}

impl Part for Placement {
    const KEY: &str = "gc.separation";
    const DEFAULT: &str = "none";
    const HELP: &str = "Whether a victim's live pages join the host's writes (`none`), fill blocks \
        of their own (`copies`), or go to hot and cold blocks by WECO's hot page table.";

    fn about(&self) -> &About {
        &self.about
    }
}

/// A victim whose live pages are about to be copied.
#[derive(Clone, Copy, Debug)]
pub struct Reclaimed {
    /// The stream that filled it.
    pub stream: usize,
    pub live: u32,
}

/// Each method gives a stream, counted from 0. With a single stream, none is called.
pub trait PlacementPolicy: Send {
    fn place_write(&mut self, _lpn: Lpn, _sender: Sender, _tally: &mut Tally) -> usize {
        0
    }

    /// The stream of all of a victim's copies, or `None` to be asked for each.
    fn place_victim(&mut self, _victim: Reclaimed, _tally: &mut Tally) -> Option<usize> {
        None
    }

    fn place_copy(&mut self, _lpn: Lpn, _victim: Reclaimed, _tally: &mut Tally) -> usize {
        0
    }

    /// What its tables would take in a controller.
    fn ram_bytes(&self) -> u64 {
        0
    }
}

const NONE: Placement = Placement {
    about: About::new("none", "Copies join the host's writes."),
    streams: |_| 1,
    has_history: false,
    build: |_, _| Box::new(CopiesTo(0)),
};

const COPIES: Placement = Placement {
    about: About::new("copies", "Copies fill segments of their own."),
    streams: |_| 2,
    has_history: false,
    build: |_, _| Box::new(CopiesTo(1)),
};

struct CopiesTo(usize);

impl PlacementPolicy for CopiesTo {
    fn place_victim(&mut self, _: Reclaimed, _: &mut Tally) -> Option<usize> {
        Some(self.0)
    }
}
