//! Passes over a file: long ones, several at once, interrupted, from a pipe, after a change.

use std::fs::{self, File};

use ftlab_trace::Error;

use crate::*;

#[test]
fn a_trace_can_be_replayed_from_several_threads_at_once() {
    let trace = open(many_lines(50_000).replace('\n', "\r\n"));
    let check = || {
        assert!(
            requests(&trace)
                .iter()
                .map(|r| r.offset)
                .eq((0..50_000).map(|n| n * 4096))
        )
    };
    std::thread::scope(|scope| {
        scope.spawn(check);
        scope.spawn(check);
    });
}

#[test]
fn lines_are_counted_across_buffers() {
    let text = (many_lines(200_000) + "bad\n").replace('\n', "\r\n");
    assert!(
        open_as(text, None)
            .unwrap_err()
            .to_string()
            .contains("line 200001:")
    );
}

#[test]
fn a_long_run_of_comments_does_not_end_a_pass() {
    let trace = open(format!("{MQSIM}{}{MQSIM}", "# gap\n".repeat(10_000)));
    assert_eq!(requests(&trace).len(), 6);
}

#[test]
fn progress_reaches_the_total_and_can_stop_the_work() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let packed = gzip(many_lines(50_000));
    fs::write(&file, &packed).unwrap();
    let mut calls = Vec::new();
    let mut record = |done, total| {
        calls.push((done, total));
        true
    };
    TraceFile::open(&[&file], &Options::default(), &mut record).unwrap();
    assert!(calls.len() > 10 && calls.is_sorted());
    assert_eq!(
        calls.last(),
        Some(&(packed.len() as u64, packed.len() as u64))
    );
    let stopped = TraceFile::open(&[&file], &Options::default(), &mut |_, _| false);
    assert!(matches!(stopped, Err(Error::Interrupted)));
}

#[test]
fn a_changed_file_is_refused_even_with_its_size_and_date_kept() {
    for changed in [
        "0 0 0 8 0\n",
        "0 0 0 8 0\n5 0 8 8 1\n",
        "0 0 0 8 0\n5 1 8 8 0\n",
        "0 0 0 8 0\n5 0 9 8 0\n",
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "0 0 0 8 0\n5 0 8 8 0\n").unwrap();
        let modified = fs::metadata(&file).unwrap().modified().unwrap();
        let trace = open_path(&file).unwrap();
        fs::write(&file, changed).unwrap();
        File::set_modified(file.as_file(), modified).unwrap();
        let error = trace.streamed().requests().and_then(drain).unwrap_err();
        assert!(error.to_string().contains("changed"), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_can_be_replayed_more_than_once() {
    use std::os::fd::AsRawFd;

    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(&gzip(MSR)).unwrap();
    drop(writer);
    let path = format!("/dev/fd/{}", reader.as_raw_fd());
    let trace = open_path(path).unwrap();
    for _ in 0..2 {
        assert_eq!(requests(&trace), requests(&open(MSR)));
    }
}
