//! Each write buffer, in front of each scheme.

use ftlab_check::{Case, Record, universal};
use ftlab_core::Op;
use ftlab_ftl::buffer::{BUFFER, BufferPolicy};
use ftlab_ftl::{Caches, SCHEME};
use ftlab_nand::{Cause, OpKind};

use crate::{add_buffer, add_flushes, for_each_scheme};

fn keeps_the_rules(policy: BufferPolicy) {
    for_each_scheme(
        5,
        |_| true,
        |mut case, rng| {
            add_buffer(&mut case, policy, rng);
            let record = Record::of(&case);
            universal::check(&case, &record);
            pads_only_if_it_should(&case, &record);
            add_flushes(&mut case, rng);
            Record::of(&case);
        },
    );
}

/// A scheme's own buffer may take the padding in, and program it later.
fn pads_only_if_it_should(case: &Case, record: &Record) {
    let programs = |cause| record.counts.get(OpKind::Program, cause);
    if case.settings[BUFFER].policy != BufferPolicy::Bplru {
        assert_eq!(programs(Cause::Padding), 0);
    }
    if case.settings[SCHEME].caches != Caches::MapAndData {
        let writes = record
            .completions
            .iter()
            .filter(|done| done.request.op == Op::Write);
        assert!(programs(Cause::Host) <= writes.map(|done| done.pages).sum());
    }
}

#[test]
fn lru() {
    keeps_the_rules(BufferPolicy::Lru);
}

#[test]
fn bplru() {
    keeps_the_rules(BufferPolicy::Bplru);
}

#[test]
fn fab() {
    keeps_the_rules(BufferPolicy::Fab);
}
