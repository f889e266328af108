//! Blocks in SLC mode.

use crate::times::{SlcMode, SlcUse};
use crate::{BlockId, Flash};

impl Flash {
    /// With the times to read and to program such a page. Blocks keep their modes over a power cut.
    pub fn allow_slc(&mut self, times_ns: [u64; 2], capacity_bytes: u64) {
        let types = self.times.types.get_or_insert_default();
        types.slc.get_or_insert_with(|| SlcMode {
            times_ns,
            blocks: vec![false; self.geometry.blocks() as usize],
            is_on: false,
            used: SlcUse {
                capacity_bytes,
                ..SlcUse::default()
            },
        });
    }

    /// Preconditioning has ended.
    pub fn turn_on_slc(&mut self) {
        (self.times.slc_mut().into_iter()).for_each(|slc| slc.is_on = true);
    }

    pub fn is_slc_on(&self) -> bool {
        self.times.slc().is_some_and(|slc| slc.is_on)
    }

    /// For an erased block; or, with `false`, as it is erased.
    pub fn set_slc(&mut self, block: BlockId, is_slc: bool) {
        if let Some(slc) = self.times.slc_mut() {
            let was_slc = std::mem::replace(&mut slc.blocks[block.0 as usize], is_slc);
            slc.used.erases += u64::from(was_slc && !is_slc);
        }
    }

    pub fn slc_use(&self) -> Option<SlcUse> {
        Some(self.times.slc()?.used)
    }
}
