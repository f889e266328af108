//! Where the live copy of each page lies, followed through the log.

use std::collections::HashMap;

use ftlab_core::{Op, Request};
use ftlab_nand::{BlockId, Geometry, Lpn, Operation, Owner, Ppn};

use crate::{Case, Record};

pub struct Copies {
    geometry: Geometry,
    places: HashMap<(&'static str, u64), (BlockId, u64)>,
}

fn key(owner: Owner) -> (&'static str, u64) {
    (owner.kind(), owner.number())
}

/// The page in its block, and the owner, of a read or program.
pub fn page(op: &Operation) -> (u64, Owner) {
    op.page.expect("only an erase has no page")
}

impl Copies {
    pub fn at_start(case: &Case, record: &Record) -> Self {
        let geometry = case.geometry();
        let live = (0..).zip(&record.owners);
        let places = live
            .filter_map(|(ppn, &owner)| Some((key(owner?), geometry.block_and_page(Ppn(ppn)))))
            .collect();
        Self { geometry, places }
    }

    pub fn place(&self, owner: Owner) -> Option<(BlockId, u64)> {
        self.places.get(&key(owner)).copied()
    }

    /// Gives the block of the copy that this program supersedes.
    pub fn program(&mut self, op: &Operation) -> Option<BlockId> {
        let (page, owner) = page(op);
        Some(self.places.insert(key(owner), (op.block, page))?.0)
    }

    /// If the request is a trim, drops its whole pages and gives their blocks.
    pub fn trim(&mut self, case: &Case, request: &Request) -> Vec<BlockId> {
        if request.op != Op::Trim {
            return Vec::new();
        }
        (case.pages_of(request).into_iter())
            .filter(|&(_, bytes)| bytes == self.geometry.mapped_size())
            .filter_map(|(lpn, _)| Some(self.places.remove(&key(Owner::Data(Lpn(lpn))))?.0))
            .collect()
    }
}
