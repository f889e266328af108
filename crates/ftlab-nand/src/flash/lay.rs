//! Starting from the blocks of an aged drive, in what a power cut would leave too.

use ftlab_core::Result;

use crate::power::Effect;
use crate::{BlockId, Content, Flash, Lpn, Owner};

impl Flash {
    /// Gives a block that was never used its wear and its first pages, at no cost. Live pages hold
    /// what a fill writes, and dead ones have no readable record. `sequence` orders the blocks.
    pub fn lay(
        &mut self,
        block: BlockId,
        erases: u32,
        sequence: u64,
        pages: impl Iterator<Item = Option<Lpn>>,
    ) -> Result<()> {
        self.cells.block_mut(block).erases = erases;
        // Later programs must have higher sequence numbers.
        self.ledger.issued = self.ledger.issued.max(sequence);
        if let Some(armed) = &mut self.armed {
            armed.durable.cells.block_mut(block).erases = erases;
        }
        for (page, lpn) in (0..).zip(pages) {
            let (ppn, owner) = (
                self.geometry.ppn(block, page),
                Owner::Data(lpn.unwrap_or_default()),
            );
            let content = Content::of(owner, 0);
            self.cells.program(ppn, owner, content)?;
            if lpn.is_none() {
                self.cells.invalidate(ppn)?;
            }
            if let Some(armed) = &mut self.armed {
                let effect = Effect::Program(ppn, owner, content);
                match lpn {
                    Some(_) => armed.durable.finish(effect, sequence)?,
                    None => armed.durable.abandon(effect, true)?,
                }
            }
        }
        Ok(())
    }
}
