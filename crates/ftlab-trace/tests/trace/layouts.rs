//! Where layouts put requests.

use std::collections::BTreeSet;

use ftlab_core::{Request, Rng};
use ftlab_trace::{Error, Layout};

use crate::*;

/// An MSR trace of writes, each a volume, an offset and a size.
fn writes(extents: &[(u64, u64, u64)]) -> TraceFile {
    let line =
        |(volume, offset, size): &(_, _, _)| format!("0,h,{volume},Write,{offset},{size},0\n");
    let text: String = extents.iter().map(line).collect();
    open_with(text, |it| {
        (it.offset_unit, it.size_unit) = (Some(1), Some(1))
    })
    .unwrap()
}

fn placed(layout: &Layout, trace: &TraceFile) -> (Vec<u64>, u64) {
    let offsets = requests(trace).iter().map(|r| layout.place(r)).collect();
    (offsets, layout.size())
}

fn compact(trace: &TraceFile, region: u64, shared: bool) -> Layout {
    Layout::compact(trace, region, shared, &mut |_, _| true).unwrap()
}

#[test]
fn each_layout_by_hand() {
    let trace = writes(&[(1, 950, 100), (0, 510, 20), (1, 205, 10), (0, 220, 80)]);
    let side_by_side = Layout::side_by_side(trace.summary(), 100);
    assert_eq!(
        placed(&side_by_side, &trace),
        (vec![1550, 510, 805, 220], 1650)
    );
    assert_eq!(
        placed(&Layout::shared(trace.summary()), &trace),
        (vec![950, 510, 205, 220], 1050)
    );
    // Regions 2 and 5 of volume 0, then 2, 9 and 10 of volume 1.
    assert_eq!(
        placed(&compact(&trace, 100, false), &trace),
        (vec![350, 110, 205, 20], 500)
    );
    assert_eq!(
        placed(&compact(&trace, 100, true), &trace),
        (vec![250, 110, 5, 20], 400)
    );
}

#[test]
fn compacting_agrees_with_a_list_of_every_region() {
    let mut rng = Rng::new(3, 0);
    for (region, shared) in [
        (1, false),
        (7, true),
        (64, false),
        (1000, false),
        (1 << 30, true),
    ] {
        let draw = |_| {
            (
                rng.below(3),
                rng.below(3).pow(20) + rng.below(90_000),
                1 + rng.below(150),
            )
        };
        let trace = writes(&(0..3000).map(draw).collect::<Vec<_>>());
        let key = |r: &Request, byte: u64| (if shared { 0 } else { r.volume }, byte / region);
        let all = requests(&trace);
        let bytes = all
            .iter()
            .flat_map(|r| (r.offset..r.offset + r.size).map(|byte| key(r, byte)));
        let regions = Vec::from_iter(bytes.collect::<BTreeSet<_>>());
        let rank = |r: &Request| regions.binary_search(&key(r, r.offset)).unwrap() as u64;
        let offsets = all.iter().map(|r| rank(r) * region + r.offset % region);
        let expected = (offsets.collect(), regions.len() as u64 * region);
        assert_eq!(placed(&compact(&trace, region, shared), &trace), expected);
    }
}

#[test]
fn extremes_saturate_and_strangers_do_not_panic() {
    let trace = writes(&[0, 1, 2, 3, 4].map(|volume| (volume, (1 << 62) - (1 << 30), 1 << 30)));
    let layouts = [
        (Layout::side_by_side(trace.summary(), 4096), u64::MAX),
        (Layout::side_by_side(trace.summary(), u64::MAX), u64::MAX),
        (compact(&trace, u64::MAX, false), u64::MAX),
        (compact(&trace, 1, false), 5 << 30),
    ];
    let known = requests(&trace)[0];
    for (layout, size) in layouts {
        assert_eq!(layout.size(), size);
        for (volume, offset) in [(0, 0), (4, u64::MAX), (u32::MAX, 5)] {
            layout.place(&Request {
                volume,
                offset,
                ..known
            });
        }
    }
}

#[test]
fn compacting_can_be_stopped() {
    let stopped = Layout::compact(&open(SPC), 4096, false, &mut |_, _| false);
    assert!(matches!(stopped, Err(Error::Interrupted)));
}
