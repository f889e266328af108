//! Each of Parallel-DFTL's three queues has no more operations under way than its depth.

use ftlab_nand::{Cause, Operation};
use ftlab_schemes::PARALLEL;

use super::service::serves_host;
use crate::record::span;
use crate::{Case, Record};

pub fn within_depth(case: &Case, record: &Record) {
    // The default depth is more than the dies can run at once.
    let Some(depth) = case.settings[PARALLEL].queue_depth else {
        return;
    };
    let queues: [fn(&Operation) -> bool; 3] = [
        |op| op.cause == Cause::MapWriteBack,
        |op| op.cause == Cause::MapLoad,
        serves_host,
    ];
    for (queue, holds) in ["write-back", "load", "data"].into_iter().zip(queues) {
        let spans = record.operations.iter().filter(|op| holds(op)).map(span);
        let mut changes: Vec<_> = spans
            .flat_map(|at| [(at.start_ns, 1), (at.end_ns, -1)])
            .collect();
        changes.sort_unstable();
        let mut under_way = 0;
        for (time_ns, change) in changes {
            under_way += change;
            assert!(
                under_way <= depth as i64,
                "{under_way} in the {queue} queue at {time_ns}"
            );
        }
    }
}
