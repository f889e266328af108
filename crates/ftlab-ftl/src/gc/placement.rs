//! Placement policies: which of a pool's streams takes a host write, or a copy.

use std::marker::PhantomData;

use ftlab_core::settings::{About, Declaration, Handle, Part, Rule, Seam, Settings};
use ftlab_nand::{Geometry, Lpn, Tally};

use super::victim::{Among, VICTIM, VictimPolicy};
use crate::Sender;

pub const PLACEMENT: Handle<Seam<Placement>> = Handle(PhantomData);
/// The key that chooses while `placement.policy` is `none`.
pub const SEPARATION: &str = "gc.separation";

pub(super) const BUILT_IN: &[&Placement] = &[&NONE, &COPIES];

/// What a policy tells host writes apart by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoesBy {
    /// Nothing that has to be kept for it.
    Nothing,
    Hints,
    Tenants,
    /// Each page's latest write and present stream. Only then does a [`Page`] show them.
    Past,
    /// The writes to come, which a [`Future`](super::Future) knows.
    Future,
}

pub struct Placement {
    pub about: About,
    /// Each has an open segment in every pool, which comes out of the spare. At most 256.
    pub streams: fn(&Settings) -> usize,
    /// Whether one victim's copies may go to several streams, each of which needs a reserve.
    pub splits_victims: bool,
    /// Whether it learns from what it has seen, and so must settle on a drive that it takes over.
    pub has_history: bool,
    pub goes_by: GoesBy,
    /// For a policy that also has a say in which victim comes next.
    pub victims: fn(&Settings, Among) -> Box<dyn VictimPolicy>,
    pub build: Build,
}

type Build = fn(&Settings, &Geometry) -> Box<dyn PlacementPolicy>;

impl Placement {
    /// To fill in with `..Placement::new(about, streams, build)`.
    pub const fn new(about: About, streams: fn(&Settings) -> usize, build: Build) -> Self {
        Self {
            about,
            streams,
            splits_victims: true,
            has_history: false,
            goes_by: GoesBy::Nothing,
            victims: |settings, among| (settings[VICTIM].build)(settings, among),
            build,
        }
    }
}

impl Part for Placement {
    const KEY: &str = "placement.policy";
    const DEFAULT: &str = "none";
    const HELP: &str = "Which writes share a block: those that the host groups (`hints`, \
        `tenants`), or those that the drive expects to die together. `none` leaves it to \
        `gc.separation`.";
    const RULES: &[Rule] = &[Rule::Overrules(
        &[SEPARATION],
        |settings| settings.holds(Self::KEY),
        "placement.policy takes its place",
    )];
    const FALLBACK: Option<Declaration> = Some(Declaration {
        key: SEPARATION,
        default: Self::DEFAULT,
        help: "Whether a victim's live pages join the host's writes (`none`), fill blocks of their \
            own (`copies`), or go to hot and cold blocks by WECO's hot page table.",
        rules: [&[], &[]],
    });

    fn about(&self) -> &About {
        &self.about
    }
}

/// A page that the host writes, or that collection copies. Time counts host page writes.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    pub lpn: Lpn,
    /// For a copy, that of its latest write, with [`GoesBy::Past`].
    pub sender: Sender,
    /// With [`GoesBy::Past`]: the time since the host last wrote it, and the stream that holds it.
    /// A page that is not known to have been written has no stream, and the drive's own age.
    pub age: u64,
    pub stream: Option<usize>,
    /// With [`GoesBy::Past`]: the drive's live data pages, counted once for each turn of its pools.
    pub live_pages: u64,
}

/// A victim whose live pages are about to be copied.
#[derive(Clone, Copy, Debug)]
pub struct Reclaimed {
    /// The stream that filled it.
    pub stream: usize,
    pub live: u32,
    pub dead: u32,
    /// With [`GoesBy::Past`]: the time since it was opened, unless the policy did not fill it.
    pub age: Option<u64>,
}

/// Each method gives a stream, counted from 0. With a single stream, none is called.
pub trait PlacementPolicy: Send {
    fn place_write(&mut self, _page: Page, _tally: &mut Tally) -> usize {
        0
    }

    /// The stream of all of a victim's copies, or `None` to be asked for each.
    fn place_victim(&mut self, _victim: Reclaimed, _tally: &mut Tally) -> Option<usize> {
        None
    }

    fn place_copy(&mut self, _page: Page, _victim: Reclaimed, _tally: &mut Tally) -> usize {
        0
    }

    /// What its tables would take in a controller.
    fn ram_bytes(&self) -> u64 {
        0
    }
}

const NONE: Placement = Placement::new(
    About::new("none", "Copies join the host's writes."),
    |_| 1,
    |_, _| Box::new(CopiesTo(0)),
);

const COPIES: Placement = Placement::new(
    About::new("copies", "Copies fill segments of their own."),
    |_| 2,
    |_, _| Box::new(CopiesTo(1)),
);

struct CopiesTo(usize);

impl PlacementPolicy for CopiesTo {
    fn place_victim(&mut self, _: Reclaimed, _: &mut Tally) -> Option<usize> {
        Some(self.0)
    }
}
