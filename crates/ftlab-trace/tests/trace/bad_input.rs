//! Bad input gets an error that says where and why: no panic, and no plausible wrong number.

use ftlab_core::Rng;

use crate::*;

#[track_caller]
fn refused_as(content: impl AsRef<[u8]>, format: Option<&str>, parts: &[&str]) {
    refusal_has(
        open_as(content, format),
        &[&["sample.trace"], parts].concat(),
    );
}

#[track_caller]
fn refused(content: impl AsRef<[u8]>, parts: &[&str]) {
    refused_as(content, None, parts);
}

#[test]
fn missing_files_and_directories() {
    let folder = tempfile::tempdir().unwrap();
    let message = |path: &std::path::Path| open_path(path).unwrap_err().to_string();
    assert!(message(&folder.path().join("gone.csv")).contains("gone.csv: no such file"));
    assert!(message(folder.path()).contains("no file in it"));
}

#[test]
fn files_without_requests() {
    for format in [None, Some("spc")] {
        for content in [
            &b""[..],
            b"\n\n",
            b"# nothing\n",
            b"\xef\xbb\xbf",
            &gzip(""),
        ] {
            refused_as(content, format, &["no request"]);
        }
    }
    refused_as("ASU,LBA,size,op,time\n", Some("spc"), &["no request"]);
    for format in ["spc", "table"] {
        refused_as(
            "#\n".repeat(100_001),
            Some(format),
            &["line 100001", "comments"],
        );
    }
    refused("0 0 0 0 0\n", &["size 0"]);
    refused("Dear reader\n", &["line 1", "\"Dear reader\"", "disksim"]);
    refused_as(
        "prose\n".repeat(500),
        Some("spc"),
        &["line 101", "--format"],
    );
}

#[test]
fn archives_and_binary_files() {
    let packed = gzip(many_lines(5000));
    for length in [2, 15, packed.len() / 2, packed.len() - 1] {
        refused(&packed[..length], &["cut off"]);
    }
    let mut wrong_checksum = packed.clone();
    wrong_checksum[packed.len() - 6] ^= 1;
    refused(wrong_checksum, &["damaged"]);
    refused(b"\x04\x22\x4d\x18....", &["lz4 -dc FILE | ftlab run -"]);
    refused(gzip(gzip(SPC)), &["compressed again"]);
    refused(b"PAR1\x15\x04\x15", &[".parquet"]);
    refused(
        gzip([&[0; 257][..], b"ustar"].concat()),
        &["tar file is damaged"],
    );
    refused(b"\x7fELF\x02\x01\x01\0", &["binary"]);
    refused([0; 1000], &["binary"]);
}

#[test]
fn a_bad_field_is_named_with_its_line() {
    for (clean, line, expected) in [
        (
            SPC,
            "0,abc,512,w,3.0",
            "field 2 (address) \"abc\" is not a number",
        ),
        (
            SPC,
            "0,-8,512,w,3.0",
            "field 2 (address) \"-8\" is negative",
        ),
        (SPC, "0,,512,w,3.0", "field 2 (address) \"\" is empty"),
        (SPC, "0,8.5,512,w,3.0", "not a whole number"),
        (SPC, "0,8,512,x,3.0", "field 4 (op) \"x\""),
        (SPC, "0,8,512,w,nan", "field 5 (time)"),
        (SPC, "0,8,512,w", "expected 5 fields"),
        (SPC, "0,8,512,w,3,25", "decimal comma"),
        (SPC, "0,8,512,w,3.00,9,512,w,4.0", "second request"),
        (SPC, "#N/A,8,512,w,3.0", "field 1 (ASU)"),
        (SPC, "0,8,1073741825,w,3.0", "1 GiB"),
        (SPC, "0,99999999999999999999,512,w,3.0", "too large"),
        (SPC, "0,36028797018963968,512,w,3.0", "too large"),
        (SPC, "0,9007199254740992,1,w,3.0", "2^62"),
        (
            SPC,
            "0,8,512,w,3155760000.6",
            "field 5 (time) lies 100.0 years after",
        ),
        (MSR, "1.28166E+17,hm,0,Read,0,512,1", "spreadsheet"),
        (
            MSR,
            "128166372020810582,hm,0,Read,0,51",
            "expected 7 fields",
        ),
        (MSR, "128166372020810582,,0,Read,0,512,1", "field 2 (host)"),
        (
            MSR,
            "128166372020810582,<b>hm,0,Read,0,512,1",
            "field 2 (host)",
        ),
        (MQSIM, "938944001 0 0 8 2", "field 5 (type)"),
        (MQSIM, "938944001 0 0 8 0 0", "found 6"),
        (MQSIM, "938944001 0 0 8 \x1b[31m", "\"\\x1b[31m\""),
        (DISKSIM, "9000.0 0 0 8 read", "field 5 (flags)"),
        (DISKSIM, "9,000 0 0 8 1", "thousands separator"),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            refused(
                format!("{clean}{line}\n").replace('\n', ending),
                &["line 4", expected],
            );
        }
    }
    refused_as(DISKSIM, Some("mqsim"), &["line 1", "--format disksim"]);
}

#[test]
fn limits_themselves_are_allowed() {
    let trace = open("0,9007199252643840,1073741824,w,0.0\n0,0,1,w,3155760000.0\n");
    assert_eq!(trace.summary().volumes[0].end, 1 << 62);
    let volumes = |count: u32| -> String { (0..count).map(|n| format!("0 {n} 0 8 0\n")).collect() };
    assert_eq!(open(volumes(65_536)).summary().volumes.len(), 65_536);
    refused(volumes(65_537), &["line 65537", "65,536"]);
    open(format!("{SPC}#{}\n", "x".repeat(65_535)));
    refused(
        format!("{SPC}#{}\n", "x".repeat(65_536)),
        &["line 4", "64 KiB"],
    );
    refused("7".repeat(1 << 20), &["line 1", "64 KiB"]);
}

#[test]
fn long_values_are_shortened() {
    let error = open_as(format!("{SPC}0,{},512,w,3.0", "z".repeat(9000)), None).unwrap_err();
    assert!(error.to_string().len() < 400);
}

#[test]
fn a_damaged_first_line_is_not_taken_for_a_header() {
    for (line, clean) in [
        ("O,303567,3584,w,0.0", SPC),
        ("0,303567", SPC),
        ("0,a,b,w,c", SPC),
        ("0;303567,3584 w,0.0", SPC),
        ("12816637201081058x,mds,0,Write,0,4096,1", MSR),
        ("ds,0,Write,0,4096,1", MSR),
        ("x y z 8 0", MQSIM),
        ("0.1 0 0 8", DISKSIM),
    ] {
        refused(format!("{line}\n{clean}"), &["line 1"]);
    }
}

#[test]
fn a_header_that_contradicts_the_format_is_refused() {
    for (header, clean, expected) in [
        ("ASU,Size,LBA,Opcode,Timestamp", SPC, "another order"),
        (
            "Timestamp,Hostname,DiskNumber,Type,Size,Offset,ResponseTime",
            MSR,
            "another order",
        ),
        ("# time sector device size type", MQSIM, "another order"),
        (
            "time_us device sector size type",
            MQSIM,
            "time in us, not ns",
        ),
        (
            "time,device,offset (bytes),size,type",
            DISKSIM,
            "address in bytes, not sectors",
        ),
    ] {
        refused(format!("{header}\n{clean}"), &["line 1", expected]);
    }
}

#[test]
fn where_content_cannot_decide_the_format_is_asked_for() {
    // Alibaba's and SYSTOR's columns, but no date to show that the units are theirs.
    refused("0,R,126703644672,4096,626\n", &["line 1", "--format"]);
    refused("5.1,0.0008,R,0,8990,131072\n", &["line 1", "trace.columns"]);
    // Its groups of digits make as many numbers as blkparse has.
    refused(
        "\"128,166,372,000,000,000\",hm,0,Read,0,512,1\n",
        &["thousands"],
    );
    // Tencent's write to volume 1, or MQSim's read of one sector.
    let both = "1538323199,1052,584,1,1\n";
    refused(both, &["two formats", "tencent", "mqsim"]);
    assert_eq!(open_as(both, Some("tencent")).unwrap().summary().writes, 1);
    assert_eq!(open_as(both, Some("mqsim")).unwrap().summary().reads, 1);
}

#[test]
fn random_damage_gives_an_error_or_a_consistent_trace() {
    let mut rng = Rng::new(7, 0);
    let noise = b"0123456789.,;|-+eE\"'# \t\r\nrw\0\xff\xc2\xa0";
    for clean in [SPC, MSR, MQSIM, DISKSIM].repeat(500) {
        let mut bytes = clean.as_bytes().to_vec();
        for _ in 0..=rng.below(4) {
            let at = rng.below(bytes.len() as u64) as usize;
            let byte = noise[rng.below(noise.len() as u64) as usize];
            bytes.splice(
                at..at + rng.below(2) as usize,
                vec![byte; rng.below(3) as usize],
            );
        }
        if let Ok(trace) = open_as(&bytes, None) {
            assert_eq!(requests(&trace).len() as u64, trace.summary().requests);
        }
    }
}

#[test]
fn each_format_names_a_bad_field_and_can_skip_its_line() {
    for (name, line, expected) in [
        ("spc.txt", "0,8,x,w,4.0", "field 3 (size)"),
        (
            "fiu.txt",
            "89969000000001 1 nfsd 8 8 X 6 0 ab",
            "field 6 (op)",
        ),
        (
            "fiu.txt",
            "89969000000001 1 nfsd 8 2097153 W 6 0 ab",
            "1 GiB",
        ),
        (
            "blkparse.txt",
            "8,16 0 7 4.0 700 D W 2x + 1 [a]",
            "field 9 (address)",
        ),
        ("blkparse.txt", "8,16 0 7 4.0 700 D W 2056 + 1", "cut off"),
        ("blkparse.txt", "8,16 0 7 4.0 700 D W 2056", "field 10"),
        (
            "blkparse.txt",
            "x,16 0 7 4.0 700 D W 2056 + 1 [a]",
            "field 1 (major)",
        ),
        ("fio.v2.txt", "/dev/sdb wirte 0 512", "field 2 (action)"),
        ("fio.v2.txt", "/dev/sdb write 0", "expected 4 fields"),
        ("fio.v3.txt", "4000000 a wait 100 0", "field 3 (action)"),
        (
            "fio.v3.txt",
            "4000000 a read 99999999999999999999 1",
            "too large",
        ),
        ("cloudphysics.txt", "1,5633902,12,512,0", "field 3 (op)"),
        (
            "etw.txt",
            "DiskRead, 4000000, a (1), 1, 0xf, 0x1g, 0x200, 1, 1",
            "field 6 (ByteOffset)",
        ),
        (
            "etw.txt",
            "DiskRead, 4000000, a (1), 1, 0xf, 0x10, 0x2",
            "field 8 (ElapsedTime)",
        ),
        (
            "etw.txt",
            "DiskRed, 4000000, a (1), 1, 0xf, 0x10, 0x200, 1, 1",
            "field 1 (event)",
        ),
        (
            "alibaba.txt",
            "7,W,-1,512,1577808004000626",
            "field 3 (offset)",
        ),
        ("tencent.txt", "1538323203,2056,1,2,1576", "field 4 (type)"),
        (
            "systor.txt",
            "1456095149.1,0.1,W,2,0,1073741825",
            "field 6 (size)",
        ),
        (
            "table.txt",
            "4000000000,write,0,4,096,db",
            "expected 5 fields",
        ),
        ("table.txt", "4000000000,1,0,512,db", "read=0,write=1"),
        ("msr.txt", &"7".repeat(300_000), "64 KiB"),
    ] {
        let clean = example(name);
        let at = format!("line {}:", clean.lines().count() + 1);
        let text = format!("{clean}{line}\n");
        refused(&text, &[&at, expected, "trace.on_error=skip"]);
        let trace = open_with(format!("{text}{line}"), |it| it.skip_bad_lines = true).unwrap();
        assert_eq!(trace.summary().skipped_lines, 2, "{name}");
        assert!(
            trace
                .summary()
                .first_skipped
                .as_ref()
                .unwrap()
                .contains(&at)
        );
        assert_eq!(requests(&trace.streamed()), requests(&open(clean)));
    }
}

#[test]
fn skipping_resumes_after_a_long_line_but_passes_no_wrong_header_or_format() {
    let skip = |text: String| open_with(text, |options| options.skip_bad_lines = true);
    for ending in ["\n", "\r\n", "\r"] {
        let text = format!("{}\n{SPC}bad\n", "7".repeat(400_000)).replace('\n', ending);
        let trace = skip(text).unwrap();
        assert_eq!(
            (trace.summary().requests, trace.summary().skipped_lines),
            (3, 2)
        );
    }
    refusal_has(
        skip(format!("ASU,Size,LBA,Opcode,Timestamp\n{SPC}")),
        &["another order"],
    );
    let trace = open_with(SPC, |it| {
        (it.skip_bad_lines, it.format) = (true, Format::named("msr"))
    });
    refusal_has(trace, &["line 1", "3 bad lines"]);
}
