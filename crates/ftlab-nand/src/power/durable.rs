//! What would survive a power cut: flash and any memory beside it, with only the operations that
//! have ended.

use std::ops::Range;

use ftlab_core::table::{Chunked, Packed};

use super::versions::Versions;
use crate::cells::Cells;
use crate::{BlockId, Cause, Content, Fill, Geometry, Lpn, Owner, Ppn, Tpn};
use ftlab_core::Result;

/// What a read of a page's out-of-band record finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oob {
    Erased,
    /// The power failed while it was programmed, or its block erased.
    Unreadable,
    /// `sequence` rises in the order in which programs were issued.
    Written {
        owner: Owner,
        sequence: u64,
    },
}

#[derive(Clone, Copy)]
pub enum Effect {
    Read,
    /// A page is in flash, or a mapping unit in a power-protected buffer.
    Program(Ppn, Owner, Content),
    /// The program of the flash page that starts with this unit.
    Page(Ppn),
    Erase(BlockId),
    /// A write of one word, by index, of a memory beside the flash.
    Word(u64, u64),
    SaveDirectory,
}

pub struct Durable {
    geometry: Geometry,
    /// A chip knows no dead pages, so here only the unreadable ones are.
    pub(crate) cells: Cells,
    sequences: Chunked<u64>,
    /// The highest of those.
    newest: u64,
    pub(crate) versions: Versions,
    /// Each translation page's newest copy, and those that have moved since the last save.
    directory: Vec<Option<Ppn>>,
    unsaved: Vec<Tpn>,
    /// `None` if the directory is always current.
    saved: Option<Vec<Option<Ppn>>>,
    /// Any memory of the scheme's own: a word for each logical page, wide enough to name a page.
    words: Packed,
}

impl Durable {
    pub(crate) fn new(geometry: &Geometry, fill: Fill, saves_periodically: bool) -> Self {
        let directory = (0..fill.map_pages()).map(|tpn| fill.ppn_of_map(Tpn(tpn)));
        let directory: Vec<_> = directory.collect();
        Self {
            geometry: *geometry,
            cells: Cells::new(geometry, fill, true),
            sequences: Chunked::new(geometry.raw_pages()),
            newest: 0,
            versions: Versions::default(),
            saved: saves_periodically.then(|| directory.clone()),
            directory,
            unsaved: Vec::new(),
            words: Packed::new(geometry.logical_pages(), geometry.raw_pages()),
        }
    }

    pub(crate) fn saves_periodically(&self) -> bool {
        self.saved.is_some()
    }

    /// Operations end here in the order of issue.
    pub(crate) fn end(&mut self, effect: Effect) -> Result<()> {
        self.finish(effect, self.newest + 1)
    }

    pub(crate) fn finish(&mut self, effect: Effect, sequence: u64) -> Result<()> {
        match effect {
            Effect::Read => {}
            Effect::Program(ppn, owner, content) => {
                self.cells.program(ppn, owner, content)?;
                self.newest = self.newest.max(sequence);
                *self.sequences.entry(ppn.0) = sequence;
                if let Owner::Map(tpn) = owner {
                    self.point(tpn, Some(ppn));
                }
            }
            Effect::Page(first) => self.cells.pad_page(first)?,
            Effect::Erase(block) => {
                self.spoil(block)?;
                self.cells.erase(block)?;
            }
            Effect::Word(index, value) => self.words.set(index, value),
            Effect::SaveDirectory => {
                if let Some(saved) = &mut self.saved {
                    saved.resize(self.directory.len(), None);
                    for Tpn(tpn) in self.unsaved.drain(..) {
                        saved[tpn as usize] = self.directory[tpn as usize];
                    }
                }
            }
        }
        Ok(())
    }

    /// An operation that the cut caught under way (`torn`), or before it started.
    pub(crate) fn abandon(&mut self, effect: Effect, torn: bool) -> Result<()> {
        match effect {
            Effect::Program(ppn, owner, content) => {
                if matches!(owner, Owner::Map(_)) {
                    self.versions.drop_copy(content);
                }
                if torn {
                    self.ruin(ppn)?;
                }
            }
            Effect::Erase(block) if torn => {
                self.spoil(block)?;
                let last = self
                    .geometry
                    .ppn(block, self.geometry.pages_per_block() - 1);
                if !self.cells.is_programmed(last) {
                    self.ruin(last)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Of the flash pages whose programs never ended, pads and gives those with a unit in their
    /// buffers: each by its first such unit, and with the cause to count it under.
    pub(crate) fn complete_pages(&mut self, pages: Vec<(Ppn, Cause)>) -> Result<Vec<(Ppn, Cause)>> {
        let (per_page, mut saved) = (self.geometry.units_per_page(), Vec::new());
        for (first, cause) in pages {
            let mut units = (first.0..first.0 + per_page).map(Ppn);
            let is_stored = |ppn| matches!(self.oob(ppn), Oob::Written { .. });
            let is_full = units.clone().all(is_stored);
            if let Some(ppn) = units.find(|&ppn| is_stored(ppn)) {
                self.cells.pad_page(first)?;
                saved.push((ppn, if is_full { cause } else { Cause::Padding }));
            }
        }
        Ok(saved)
    }

    /// Leaves an erased page, and any below it, neither erased nor readable.
    fn ruin(&mut self, ppn: Ppn) -> Result<()> {
        self.cells
            .program(ppn, Owner::Data(Lpn(0)), Content::BLANK)?;
        self.cells.invalidate(ppn).map(drop)
    }

    /// Makes a block's pages unreadable.
    fn spoil(&mut self, block: BlockId) -> Result<()> {
        for page in 0..self.cells.block(block).next_page {
            let ppn = self.geometry.ppn(block, page.into());
            if !self.cells.is_dead(ppn) {
                if matches!(self.cells.owner(ppn), Owner::Map(_)) {
                    self.versions.drop_copy(self.cells.content(ppn));
                }
                self.cells.invalidate(ppn)?;
            }
        }
        Ok(())
    }

    /// Has the directory name this copy of a translation page.
    pub fn point(&mut self, tpn: Tpn, ppn: Option<Ppn>) {
        let index = tpn.0 as usize;
        if self.directory.len() <= index {
            self.directory.resize(index + 1, None);
        }
        // A page is listed once however often it moves, so that the list stays bounded.
        if let Some(saved) = &self.saved
            && saved.get(index).copied().flatten() == self.directory[index]
        {
            self.unsaved.push(tpn);
        }
        self.directory[index] = ppn;
    }

    pub fn oob(&self, ppn: Ppn) -> Oob {
        if !self.cells.is_programmed(ppn) {
            Oob::Erased
        } else if self.cells.is_dead(ppn) {
            Oob::Unreadable
        } else {
            Oob::Written {
                owner: self.cells.owner(ppn),
                sequence: self.sequences.value(ppn.0),
            }
        }
    }

    /// Where the saved directory says that a translation page is.
    pub fn saved_location(&self, tpn: Tpn) -> Option<Ppn> {
        let saved = self.saved.as_ref().unwrap_or(&self.directory);
        saved.get(tpn.0 as usize).copied().flatten()
    }

    /// What a translation page says of the logical pages in `span`.
    pub fn entries_in(&self, ppn: Ppn, span: Range<u64>) -> Vec<Option<Ppn>> {
        (self.versions).entries(self.cells.content(ppn), span, self.fill())
    }

    /// The translation page about to be programmed as `new` is `old` with these changes.
    pub fn note_entries(&mut self, old: Content, new: Content, changes: Vec<(Lpn, Option<Ppn>)>) {
        self.versions.derive(old, new, changes);
    }

    /// `None` if it was never written.
    pub fn word(&self, index: u64) -> Option<u64> {
        self.words.get(index)
    }

    pub fn fill(&self) -> &Fill {
        self.cells.fill()
    }
}
