//! How long each operation takes. In MLC, TLC and QLC the pages of a block take the types in turn,
//! each with its own times.

use crate::{Geometry, OpKind, TimingSettings};

pub(crate) struct Times {
    pub chip: TimingSettings,
    pub page_bus_ns: u32,
    pub die_of_plane: Vec<u32>,
    /// Only if pages have types.
    pub types: Option<Box<PageTypes>>,
}

#[derive(Default)]
pub(crate) struct PageTypes {
    /// For reads and for programs: the sum over all counted operations.
    pub totals_ns: [u128; 2],
    /// Of the operation last issued.
    last_ns: u64,
}

/// The limits on page size and byte time keep this within 32 bits.
#[inline]
pub(crate) fn transfer_ns(bytes: u64, byte_ps: u64) -> u32 {
    ((bytes * byte_ps + 500) / 1000) as u32
}

impl Times {
    pub fn new(geometry: &Geometry, timing: &TimingSettings) -> Self {
        let has_types = timing.read_by_type.is_some() || timing.program_by_type.is_some();
        Self {
            chip: timing.clone(),
            page_bus_ns: transfer_ns(geometry.flash_page_size(), timing.byte),
            die_of_plane: geometry.die_of_planes(),
            types: has_types.then(Box::default),
        }
    }

    /// The cell time of a read or program that is being issued, timed or not.
    #[inline(always)]
    pub fn cell_ns<const EXTRAS: bool>(&mut self, kind: OpKind, page: u64) -> u64 {
        match (self.types.as_mut().filter(|_| EXTRAS), kind) {
            (Some(types), OpKind::Read) => types.count(kind, page, self.chip.read_times()),
            (Some(types), _) => types.count(kind, page, self.chip.program_times()),
            (None, OpKind::Read) => self.chip.read,
            (None, _) => self.chip.program,
        }
    }

    /// What [`Self::take_back`] needs, for the operation last issued.
    pub fn last_cell_ns(&self) -> u64 {
        self.types.as_ref().map_or(0, |types| types.last_ns)
    }

    /// For an operation that a power cut abandoned.
    pub fn take_back(&mut self, kind: OpKind, cell_ns: u64) {
        if let Some(types) = self.types.as_mut().filter(|_| kind != OpKind::Erase) {
            types.totals_ns[kind as usize] -= u128::from(cell_ns);
        }
    }
}

impl PageTypes {
    #[inline(never)]
    fn count(&mut self, kind: OpKind, page: u64, times_ns: &[u64]) -> u64 {
        self.last_ns = times_ns[page as usize % times_ns.len()];
        self.totals_ns[kind as usize] += u128::from(self.last_ns);
        self.last_ns
    }
}
