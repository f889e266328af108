//! The schemes that map blocks.

use ftlab_check::{Case, Record, block_mapped, for_each_case, schemes, universal};
use ftlab_core::settings::SEED;
use ftlab_core::{Op, Request, Rng};
use ftlab_drive::Drive;
use ftlab_nand::{Cause, GEOMETRY, OpKind, Operation};

use crate::scheme;

macro_rules! block_mapped_schemes {
    ($($name:ident)*) => {
        const BLOCK_MAPPED: &[&str] = &[$(stringify!($name)),*];
        $(#[test]
        fn $name() {
            for_each_case(scheme(stringify!($name)), |case| {
                let record = Record::of(&case);
                universal::check(&case, &record);
                block_mapped::check(&case, &record);
                record.collected()
            });
        })*
    };
}

block_mapped_schemes!(block nftl bast fast superblock last);

#[test]
fn all_are_listed() {
    let all = schemes().filter(|scheme| scheme.maps_blocks());
    assert!(all.map(|scheme| &scheme.about.name).eq(BLOCK_MAPPED));
}

/// From a block's first page, stopping at page `end`.
fn write(case: &Case, block: u64, blocks: u64, end: u64) -> Request {
    let geometry = &case.settings[GEOMETRY];
    let first = block * geometry.pages;
    Request {
        arrival_ns: 0,
        offset: first * geometry.page_size,
        size: (blocks * geometry.pages).min(end - first) * geometry.page_size,
        volume: 0,
        hint: 0,
        fua: false,
        op: Op::Write,
    }
}

#[test]
fn aligned_whole_block_overwrites_copy_no_page() {
    for name in BLOCK_MAPPED {
        for_each_case(scheme(name), |case| {
            let (geometry, rng) = (case.geometry(), &mut Rng::new(case.settings[SEED].seed, 0));
            let pages = geometry.logical_pages();
            let blocks = pages.div_ceil(geometry.pages_per_block());
            let mut drive = Drive::new(&case.settings, case.filled, true).unwrap();
            for _ in 0..2 * blocks + 4 {
                let request = write(&case, rng.below(blocks), 1 + rng.below(3), pages);
                drive.precondition(&request).unwrap();
            }
            drive.audit(&mut || Ok(())).unwrap();
            let (counts, tally) = (drive.flash().counts(), &drive.flash().tally);
            assert_eq!(counts.get(OpKind::Program, Cause::Merge), 0, "pages copied");
            assert_eq!(counts.total(OpKind::Erase), tally.switch_merges, "erases");
            tally.switch_merges > 0
        });
    }
}

#[test]
fn the_formula_equals_a_replayed_fill() {
    for name in BLOCK_MAPPED {
        for_each_case(scheme(name), |mut case| {
            case.ageing.clear();
            case.requests.truncate(200);
            let formula = Record::of(&case);
            let blocks = 0..case.filled.div_ceil(case.settings[GEOMETRY].pages);
            case.ageing = blocks
                .map(|block| write(&case, block, 1, case.filled))
                .collect();
            case.filled = 0;
            let replayed = Record::of(&case);
            assert_eq!(formula.owners, replayed.owners);
            let what = |op: &Operation| (op.kind, op.cause, op.block, op.page);
            let [formula, replayed] =
                [&formula, &replayed].map(|run| run.operations.iter().map(what));
            assert!(formula.eq(replayed), "the operations differ");
            true
        });
    }
}
