//! The crate through its public interface, in one binary so that it links once.

mod archives;
mod bad_input;
mod captures;
mod formats;
mod joining;
mod layouts;
mod order;
mod plausible;
mod samples;
mod saved_forms;
mod shaping;
mod short_cuts;
mod streams;
mod tables;
mod ticks;

use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use ftlab_core::{Op, Request};
use ftlab_trace::{Format, Options, Result, Source, TraceFile};

const SPC: &str = "10,303567,3584,w,0.5\n2,100,512,r,0.526214\n10,8,4096,w,2.000000001\n";
const MSR: &str = "128166372010810581,mds,1,Write,2654453760,4096,54086\n\
                   128166372010810584,hm,0,Read,512,1024,51785\n\
                   128166372020810581,mds,1,Write,0,20480,45361\n";
const MQSIM: &str = "938513000 4 264719034 16 0\n938828001 3 100 8 1\n938944000 4 0 32 0\n";
const DISKSIM: &str = "0.221 5 174224064 16 0\n7961.833 0 100 8 1\n8346.206 5 0 496 0\n";

fn open_as(content: impl AsRef<[u8]>, format: Option<&str>) -> Result<TraceFile> {
    open_with(content, |options| {
        options.format = format.map(|name| Format::named(name).unwrap());
    })
}

fn options(set: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    set(&mut options);
    options
}

fn open_with(content: impl AsRef<[u8]>, set: impl FnOnce(&mut Options)) -> Result<TraceFile> {
    TraceFile::from_bytes("sample.trace", content.as_ref(), &options(set))
}

fn open_path(path: impl AsRef<Path>) -> Result<TraceFile> {
    TraceFile::open(&[path], &Options::default(), &mut |_, _| true)
}

#[track_caller]
fn open(content: impl AsRef<[u8]>) -> TraceFile {
    open_as(content, None).unwrap()
}

#[track_caller]
fn refusal_has(trace: Result<TraceFile>, parts: &[&str]) {
    let message = trace.unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}

fn drain(mut source: Box<dyn Source + '_>) -> Result<Vec<Request>> {
    let (mut all, mut batch) = (Vec::new(), Vec::new());
    loop {
        source.next_batch(&mut batch)?;
        if batch.is_empty() {
            return Ok(all);
        }
        all.extend_from_slice(&batch);
    }
}

fn requests(trace: &TraceFile) -> Vec<Request> {
    drain(trace.requests().unwrap()).unwrap()
}

/// Arrival, volume, offset, size and op.
fn rows(trace: &TraceFile) -> Vec<(u64, u32, u64, u64, Op)> {
    let row = |r: &Request| (r.arrival_ns, r.volume, r.offset, r.size, r.op);
    requests(trace).iter().map(row).collect()
}

/// Arrival and sector.
fn timeline(trace: &TraceFile) -> Vec<(u64, u64)> {
    let row = |r: &Request| (r.arrival_ns, r.offset / 512);
    requests(trace).iter().map(row).collect()
}

fn labels(trace: &TraceFile) -> Vec<&str> {
    let volumes = trace.summary().volumes.iter();
    volumes.map(|volume| volume.label.as_str()).collect()
}

/// One made-up workload in every format, each file named after its format.
fn examples() -> Vec<(String, Vec<u8>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let name = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    paths
        .map(|path| (name(&path), std::fs::read(path).unwrap()))
        .collect()
}

fn example(name: &str) -> String {
    let found = examples().into_iter().find(|(known, _)| known == name);
    String::from_utf8(found.unwrap().1).unwrap()
}

fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A valid MQSim trace of `count` lines, 1 µs apart.
fn many_lines(count: u64) -> String {
    (0..count)
        .map(|line| format!("{line}000 0 {} 8 0\n", line * 8))
        .collect()
}
