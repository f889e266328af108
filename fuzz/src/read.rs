//! Reads arbitrary bytes as the format that `FORMAT` names, or as the one detected.
//! Any input must give an error, or a trace whose replays agree with its summary.

#![no_main]

use std::sync::LazyLock;

use ftlab_core::{Op, Request};
use ftlab_trace::{ColumnMap, Event, Format, Options, TimeUnit, TraceFile};
use ftlab_trace::{Join, RowFilter, Thousands};

static FORMAT: LazyLock<Option<Format>> = LazyLock::new(|| {
    let name = std::env::var("FORMAT")
        .ok()
        .filter(|name| name != "auto" && name != "archive");
    name.map(|name| Format::named(&name).expect("FORMAT is a format's name"))
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choices, content)) = data.split_first_chunk() else {
        return;
    };
    let (options, content) = options(choices, content);
    // One line can trim a whole device, in more pieces than are worth comparing.
    if let Ok(trace) = TraceFile::from_bytes("input", content, &options)
        && trace.summary().requests < 10_000
    {
        let from_memory = checked(&trace);
        assert_eq!(from_memory, checked(&trace.streamed()));
    }
});

/// The input's first two bytes choose the settings, and may leave some to its first line.
fn options([choices, more]: [u8; 2], content: &[u8]) -> (Options, &[u8]) {
    let chosen = |bit: u8| u16::from_le_bytes([choices, more]) >> bit & 1 == 1;
    let times = [TimeUnit::Pico, TimeUnit::Micro, TimeUnit::Second];
    let columns = match (chosen(5), chosen(6)) {
        (false, false) => "",
        (true, false) => "time=ts,op=rw,offset=lba,size=len,volume=disk,read=0,write=1",
        (false, true) => "time=1,op=2,offset=3,size=4",
        (true, true) => "op=2,offset=lba",
    };
    let end = content.iter().position(|&byte| byte == b'\n');
    let (typed, content) = content.split_at(end.filter(|_| chosen(8)).map_or(0, |end| end + 1));
    let typed = String::from_utf8_lossy(typed);
    let (typed_columns, filter) = typed.split_once(';').unwrap_or_default();
    let options = Options {
        format: *FORMAT,
        skip_bad_lines: chosen(0),
        event: [Event::Dispatched, Event::Queued][usize::from(chosen(1))],
        time_unit: times
            .get(usize::from(choices >> 2 & 3).wrapping_sub(1))
            .copied(),
        offset_unit: chosen(4).then_some(4096),
        size_unit: chosen(7).then_some(4096),
        columns: ColumnMap::parse(typed_columns).or(ColumnMap::parse(columns)),
        filter: RowFilter::parse(filter),
        thousands: chosen(9).then(|| [Thousands::Dot, Thousands::Comma][usize::from(chosen(10))]),
        join: chosen(11).then(|| [Join::Append, Join::Merge][usize::from(chosen(12))]),
        ..Options::default()
    };
    (options, content)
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
        assert!(request.hint <= Request::HIGHEST_HINT);
    }
    all
}
