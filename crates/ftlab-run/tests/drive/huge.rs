//! Page numbers beyond 32 bits.

use ftlab_core::Op;
use ftlab_ftl::Sizes;
use ftlab_nand::{Cause, Lpn, OpKind, Owner};

use crate::{config, request, serve, started};

const PAGE: u64 = 4096;

#[test]
fn a_device_of_more_than_2_to_the_32_pages_keeps_its_data() {
    for ftl in ["page", "dftl"] {
        // 8 planes × 150,000 blocks × 4,096 pages, of which nine tenths are logical.
        let given = format!("ftl={ftl} geometry.blocks=150000 geometry.pages=4096 mapping.cache=8");
        let settings = config(&given).settings;
        let geometry = settings.geometry().unwrap();
        assert_eq!(geometry.logical_pages(), 4_423_680_000);

        // Pages 5 and 2^32 + 5 would be one page if a number were cut short.
        let pages = [5, (1 << 32) - 1, 1 << 32, (1 << 32) + 5, 4_423_679_999];
        let passes = [
            (Op::Read, PAGE),
            (Op::Write, PAGE),
            (Op::Write, 512),
            (Op::Read, PAGE),
        ];
        let requests = passes.map(|(op, size)| pages.map(|lpn| request(op, lpn * PAGE, size)));
        let mut drive = started(&settings, geometry.logical_pages(), true);
        let mut ops = serve(&mut drive, requests.as_flattened()).unwrap();

        ops.retain(|op| op.cause == Cause::Host);
        assert_eq!(ops.len(), 20);
        for (op, &lpn) in ops.iter().zip(pages.iter().cycle()) {
            let (page, owner) = op.page.unwrap();
            assert_eq!(owner, Owner::Data(Lpn(lpn)));
            // The fill took all pages below 2^32.
            assert!(op.kind == OpKind::Read || geometry.ppn(op.block, page).0 > 1 << 32);
        }
    }
}
