//! The formula for a filled drive equals a fill that is really written.

use ftlab_core::settings::Settings;
use ftlab_core::{Op, Rng};
use ftlab_drive::Drive;
use ftlab_ftl::Sizes;
use ftlab_nand::{BlockId, Operation, Ppn};

use crate::{config, request, serve, started};

const PAGE: u64 = 512;

fn assert_same_drive(settings: &Settings, filled: u64, case: &str) {
    let geometry = settings.geometry().unwrap();
    let mut formula = started(settings, filled, true);
    let mut replayed = Drive::new(settings, 0, true).unwrap();
    for lpn in 0..filled {
        replayed
            .precondition(&request(Op::Write, lpn * PAGE, PAGE))
            .unwrap();
    }
    replayed.start(true).unwrap();

    let (a, b) = (formula.flash(), replayed.flash());
    for ppn in (0..geometry.raw_pages()).map(Ppn) {
        assert_eq!(a.live_owner(ppn), b.live_owner(ppn), "{ppn:?} with {case}");
    }
    for id in (0..geometry.blocks()).map(BlockId) {
        assert_eq!(
            a.block(id).next_page,
            b.block(id).next_page,
            "{id:?} with {case}"
        );
    }
    assert_eq!(a.page_counts(), b.page_counts(), "{case}");

    let mut rng = Rng::new(filled, 0);
    let later: Vec<_> = (0..3 * geometry.raw_pages())
        .map(|_| {
            let op = [Op::Read, Op::Trim].get(rng.below(8) as usize).copied();
            request(
                op.unwrap_or(Op::Write),
                rng.below(geometry.logical_pages()) * PAGE,
                PAGE,
            )
        })
        .collect();
    let [a, b] = [&mut formula, &mut replayed].map(|drive| serve(drive, &later).unwrap());
    assert!(a.iter().any(|op| op.page.is_none()), "no erase with {case}");
    assert_eq!(a.len(), b.len(), "{case}");
    let what = |op: &Operation| {
        (
            op.kind,
            op.cause,
            op.block,
            op.page,
            op.span.unwrap().end_ns,
        )
    };
    for (a, b) in a.iter().zip(&b) {
        assert_eq!(what(a), what(b), "operation {} with {case}", a.id);
    }
}

#[test]
fn the_formula_equals_a_replayed_fill() {
    // Translation pages of 8 entries fill several blocks, and the cache holds every entry.
    let common = "geometry.page_size=512 geometry.blocks=30 geometry.spare=0.35 \
                  mapping.address_size=64 mapping.cache=1MiB";
    let shapes = [
        "geometry.channels=1 geometry.dies=1 geometry.pages=4",
        "geometry.channels=3 geometry.dies=1 geometry.planes=2 geometry.pages=5",
        "geometry.channels=2 geometry.dies=2 geometry.pages=1",
    ];
    let spaces = [
        "gc.victim=greedy",
        "gc.victim=fifo",
        "gc.victim=cost-benefit allocation.policy=static",
        "gc.victim=fifo gc.unit=stripe",
        "gc.victim=d-choices gc.unit=stripe",
    ];
    for ftl in ["page", "dftl"] {
        for (shape, space) in shapes
            .iter()
            .flat_map(|shape| spaces.map(|space| (shape, space)))
        {
            let given = format!("ftl={ftl} {shape} {space}");
            let settings = config(&format!("{common} {given}")).settings;
            let logical = settings.geometry().unwrap().logical_pages();
            for filled in [1, logical / 3, logical / 2 + 1, logical - 1, logical] {
                assert_same_drive(
                    &settings,
                    filled,
                    &format!("{given}, {filled} pages filled"),
                );
            }
        }
    }
}
