//! `hints` and `tenants`: the host says which writes belong together, as in NVMe's Flexible Data
//! Placement. The first streams are its *handles*, and copies go to those after them.

use ftlab_core::settings::{About, Settings};
use ftlab_ftl::gc::{GoesBy, PLACEMENT, Page, Placement, PlacementPolicy, Reclaimed, VICTIM};
use ftlab_nand::{Geometry, Tally};

use super::patient::Patient;
use super::{HANDLES, Isolation, STREAMS};

/// Pages whose hint names no handle.
pub const INVALID_HINTS: &str = "invalid_hints";

/// A run counts its workload's; this many are for requests that can't be known beforehand.
pub const USUAL_HANDLES: u64 = 4;

pub const HINTS: Placement = Placement {
    splits_victims: false,
    goes_by: GoesBy::Hints,
    victims: |settings, among| {
        let policy = (settings[VICTIM].build)(settings, among);
        match settings[HANDLES].patient {
            true => Box::new(Patient::new(policy, handles(settings))),
            false => policy,
        }
    },
    ..Placement::new(
        About::new("hints", "Each write's hint names its stream.")
            .owning(&[&STREAMS, &HANDLES])
            .counting(&[INVALID_HINTS]),
        streams,
        build,
    )
};

pub const TENANTS: Placement = Placement {
    about: About::new("tenants", "A stream for each volume or job.").owning(&[&STREAMS, &HANDLES]),
    goes_by: GoesBy::Tenants,
    ..HINTS
};

fn handles(settings: &Settings) -> usize {
    settings[STREAMS].streams.unwrap_or(USUAL_HANDLES) as usize
}

fn streams(settings: &Settings) -> usize {
    match settings[HANDLES].isolation {
        Isolation::Initial => handles(settings) + 1,
        Isolation::Persistent => handles(settings) * 2,
    }
}

fn build(settings: &Settings, geometry: &Geometry) -> Box<dyn PlacementPolicy> {
    Box::new(ByHost {
        goes_by: settings[PLACEMENT].goes_by,
        handles: handles(settings),
        isolation: settings[HANDLES].isolation,
        blocks: geometry.blocks(),
    })
}

struct ByHost {
    goes_by: GoesBy,
    handles: usize,
    isolation: Isolation,
    blocks: u64,
}

impl PlacementPolicy for ByHost {
    fn place_write(&mut self, page: Page, tally: &mut Tally) -> usize {
        match usize::from(page.sender.hint) {
            _ if self.goes_by == GoesBy::Tenants => page.sender.tenant as usize % self.handles,
            hint if hint < self.handles => hint,
            _ => {
                tally.count(INVALID_HINTS, 1);
                0
            }
        }
    }

    fn place_victim(&mut self, victim: Reclaimed, _: &mut Tally) -> Option<usize> {
        Some(match self.isolation {
            Isolation::Initial => self.handles,
            Isolation::Persistent => self.handles + victim.stream % self.handles,
        })
    }

    /// Each block's stream.
    fn ram_bytes(&self) -> u64 {
        self.blocks
    }
}
