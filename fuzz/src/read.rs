//! Reads arbitrary bytes as the format that `FORMAT` names, or as the one detected.
//! Any input must give an error, or a trace whose replays agree with its summary.

#![no_main]

use std::sync::LazyLock;

use ftlab_trace::{ColumnMap, Event, Format, Op, Options, Request, TimeUnit, TraceFile};

static FORMAT: LazyLock<Option<Format>> = LazyLock::new(|| {
    let name = std::env::var("FORMAT").ok().filter(|name| name != "auto");
    name.map(|name| Format::named(&name).expect("FORMAT is a format's name"))
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choices, content)) = data.split_first() else {
        return;
    };
    if let Ok(trace) = TraceFile::from_bytes("input", content, &options(choices)) {
        let from_memory = checked(&trace);
        assert_eq!(from_memory, checked(&trace.streamed()));
    }
});

/// The input's first byte chooses the settings.
fn options(choices: u8) -> Options {
    let chosen = |bit: u8| choices >> bit & 1 == 1;
    let times = [TimeUnit::Pico, TimeUnit::Micro, TimeUnit::Second];
    let columns = match (chosen(5), chosen(6)) {
        (false, false) => "",
        (true, false) => "time=ts,op=rw,offset=lba,size=len,volume=disk,read=0,write=1",
        (false, true) => "time=1,op=2,offset=3,size=4",
        (true, true) => "op=2,offset=lba",
    };
    Options {
        format: *FORMAT,
        skip_bad_lines: chosen(0),
        event: [Event::Dispatched, Event::Queued][usize::from(chosen(1))],
        time_unit: times
            .get(usize::from(choices >> 2 & 3).wrapping_sub(1))
            .copied(),
        offset_unit: chosen(4).then_some(4096),
        size_unit: chosen(7).then_some(4096),
        columns: ColumnMap::parse(columns),
        ..Options::default()
    }
}

fn checked(trace: &TraceFile) -> Vec<Request> {
    let (mut all, mut batch) = (Vec::new(), Vec::new());
    let mut source = trace.requests().unwrap();
    loop {
        source.next_batch(&mut batch).unwrap();
        if batch.is_empty() {
            break;
        }
        all.extend_from_slice(&batch);
    }
    let summary = trace.summary();
    assert_eq!(all.len() as u64, summary.requests + summary.flushes);
    assert!(summary.requests > 0 && all[0].arrival_ns == 0);
    assert!(all.is_sorted_by_key(|request| request.arrival_ns));
    for request in &all {
        assert_eq!(request.size == 0, request.op == Op::Flush);
        assert!(request.size <= 1 << 30 && request.offset + request.size <= 1 << 62);
        assert_eq!(request.hint, 0);
    }
    all
}
