//! The order that a block's own contents require.

use std::collections::HashMap;

use ftlab_nand::OpKind;

use crate::Record;
use crate::record::span;

/// When the work on a block ends.
#[derive(Default)]
struct Block {
    written_ns: u64,
    read_ns: u64,
    /// Since the last erase.
    programs: Vec<(u64, u64)>,
}

/// For each operation, the end of those in its block that it must follow.
pub(crate) fn block_ready_ns(record: &Record) -> Vec<u64> {
    let mut blocks = HashMap::<u64, Block>::new();
    let mut ready = Vec::new();
    for op in &record.operations {
        let (block, end_ns) = (blocks.entry(op.block.0).or_default(), span(op).end_ns);
        let page = op.page.map_or(0, |(page, _)| page);
        match op.kind {
            OpKind::Read => {
                let program = block.programs.iter().find(|program| program.0 == page);
                ready.push(program.map_or(0, |program| program.1));
                block.read_ns = block.read_ns.max(end_ns);
            }
            OpKind::Program => {
                let rising = block.programs.last().is_none_or(|last| last.0 < page);
                assert!(rising, "programmed at or below an earlier page: {op:#?}");
                ready.push(std::mem::replace(&mut block.written_ns, end_ns));
                block.programs.push((page, end_ns));
            }
            OpKind::Erase => {
                ready.push(std::mem::replace(&mut block.written_ns, end_ns).max(block.read_ns));
                block.programs.clear();
            }
        }
    }
    ready
}

/// Programs follow the erase and each other; a read its page's program; an erase them all.
pub fn within_blocks(record: &Record) {
    for (op, ready_ns) in record.operations.iter().zip(block_ready_ns(record)) {
        assert!(
            span(op).start_ns >= ready_ns,
            "out of order in its block, which is ready at {ready_ns}: {op:#?}"
        );
    }
}
