//! Work done while the drive is idle.

use ftlab_core::{Op, Request};
use ftlab_ftl::buffer::BUFFER;

use crate::{config, request, serve, started};

#[test]
fn no_request_pays_for_a_search_made_while_idle() {
    let config = config("ftl=aps mapping.cache=16KiB buffer.idle_flush=true buffer.search=1ns");
    let mut drive = started(&config.settings, 0, true);
    // The read fills the mapping cache, so flushing the write has to evict an entry.
    let (fill, write) = (
        request(Op::Read, 4096, 2048 * 4096),
        request(Op::Write, 0, 4096),
    );
    let hit = Request {
        arrival_ns: 1_000_000_000,
        op: Op::Read,
        ..write
    };
    serve(&mut drive, &[fill, write, hit]).unwrap();
    assert_eq!(drive.status().buffer.unwrap().dirty_pages, 0);
    let done = drive.take_finished().last().unwrap();
    assert_eq!(
        done.finish_ns - done.start_ns,
        config.settings[BUFFER].access
    );
}
