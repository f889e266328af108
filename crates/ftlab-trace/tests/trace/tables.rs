//! Any table, through a mapping of its columns.

use ftlab_core::Op::{Flush, Read, Trim, Write};
use ftlab_trace::{ColumnMap, RowFilter, Thousands, TimeUnit};

use crate::*;

fn mapped(text: &str, columns: &str, time_unit: Option<TimeUnit>) -> Result<TraceFile> {
    open_with(text, |options| {
        options.columns = Some(ColumnMap::parse(columns).unwrap());
        options.time_unit = time_unit;
    })
}

#[test]
fn columns_by_name_or_number_with_codes_of_their_own() {
    let data = "x y,512,1,1.5,1024,b\n,0x400,0,2,512,a\n";
    let named = format!("note,Byte Offset,RW,when (ms),len,disk\n{data}");
    let by_name = "time=when (ms),op=rw,offset=byte offset,size=len,volume=disk,read=0,write=1";
    let by_number = "time=4,op=3,offset=2,size=5,volume=6,read=0,write=1";
    for separator in [",", ";", "\t", "|"] {
        for (text, columns, unit) in [
            (named.as_str(), by_name, None),
            (&format!("# {named}"), by_name, None),
            (&named, by_number, Some(TimeUnit::Milli)),
            (data, by_number, Some(TimeUnit::Milli)),
        ] {
            let trace = mapped(&text.replace(',', separator), columns, unit).unwrap();
            let expected = [(0, 1, 512, 1024, Write), (500_000, 0, 1024, 512, Read)];
            assert_eq!(rows(&trace), expected, "{text}");
        }
    }
}

#[test]
fn our_own_names_need_no_mapping() {
    let trace = open("id,op,offset,size,arrival_ns,note\n0,discard,0,512,7,\n1,flush,,,9,x\n");
    assert_eq!(rows(&trace), [(0, 0, 0, 512, Trim), (2, 0, 0, 0, Flush)]);
    assert!(!open("op,offset,size\nr,0,512\n").summary().timed);
    let five_numbers = open("arrival_ns device offset size op\n0 0 8 8 1\n");
    assert_eq!(rows(&five_numbers), [(0, 0, 4096, 4096, Read)]);
}

#[test]
fn dates_are_times() {
    let text = "at,op,offset,size\n2024-02-28 23:59:59.5,r,0,1\n2024-03-01T00:00:00Z,r,0,1\n";
    let trace = mapped(text, "time=at", None).unwrap();
    assert_eq!(trace.summary().span_ns, 86_400_500_000_000);
    for zone in ["+01:00", ".5+01:00", " PM"] {
        refusal_has(
            mapped(&text.replace('Z', zone), "time=at", None),
            &["line 3", "UTC"],
        );
    }
}

#[test]
fn what_a_table_leaves_open_is_asked_for() {
    let text = "ts,op,lba,sector,size\n1,r,8,8,512\n";
    for (columns, expected) in [
        ("time=ts,offset=sector", "trace.time_unit"),
        ("offset=lba", "trace.offset_unit"),
        ("offset=sector", "trace.time_unit"),
        ("offset=address", "no column \"address\" for the offset"),
        ("offset=sector,size=sector", "one column"),
        ("op=2,offset=3,size=9", "trace.columns"),
    ] {
        refusal_has(mapped(text, columns, None), &[expected]);
    }
    assert_eq!(
        rows(&mapped(text, "offset=sector,time=none", None).unwrap()),
        [(0, 0, 4096, 512, Read)]
    );
    refusal_has(
        open_as("op,offset,size,note,arrival_ns\nr,0,51", None),
        &["found 3"],
    );
    for bad in ["", "time", "when=1", "op=", "op=1,op=2", "read=1,write=1"] {
        assert_eq!(ColumnMap::parse(bad), None, "{bad}");
    }
}

#[test]
fn a_volume_is_the_same_in_any_letter_case() {
    let trace = open("op,offset,size,volume\nr,0,1,db\nr,0,1,DB\nr,0,1,Db.\n");
    assert_eq!(labels(&trace), ["db"]);
    let wide = open("op,offset,size,volume\nr,0,1,db\nr,0,1,ＤＢ\n");
    assert_eq!(labels(&wide), ["db"]);
    refusal_has(
        open_as("op,offset,size,volume\nr,0,1,db\0\n", None),
        &["control character"],
    );
    let names = [
        "Données".as_bytes(),
        "DONNE\u{301}ES".as_bytes(),
        b"DONN\xc9ES",
        b"donnees",
    ];
    let rows = names
        .map(|name| [b"r,0,512,", name, b"\n"].concat())
        .concat();
    let text = [b"op,offset,size,volume\n".as_slice(), &rows].concat();
    assert_eq!(labels(&open(&text)), ["donnees", "données"]);
    let picked = open_with(&text, |it| it.shape.volumes = Some(vec!["DONNÉES".into()]));
    assert_eq!(picked.unwrap().summary().requests, 3);
}

#[test]
fn a_header_gives_the_units_of_columns_taken_by_number() {
    let columns = "time=1,op=2,offset=3,size=4";
    for header in ["ts_us,rw,sector,size (KiB)", "# ts_us,rw,sector,sizeKiB\n"] {
        let trace = mapped(&format!("{header}\n1,W,8,4\n3,R,2,1\n"), columns, None).unwrap();
        assert_eq!(
            rows(&trace),
            [(0, 0, 4096, 4096, Write), (2000, 0, 1024, 1024, Read)]
        );
    }
    for name in ["lba", "offset_4k"] {
        let text = format!("ts_us,rw,{name},bytes\n1,W,8,4096\n");
        refusal_has(mapped(&text, columns, None), &["trace.offset_unit"]);
    }
}

#[test]
fn a_unit_with_a_capital_in_it_is_seen() {
    for (name, bytes) in [
        ("at_KiB", 2048),
        ("at (kB)", 2048),
        ("atMiB", 2 << 20),
        ("at_MB", 2 << 20),
    ] {
        let trace = mapped(
            &format!("op,{name},size\nr,2,512\n"),
            &format!("offset={name}"),
            None,
        );
        assert_eq!(rows(&trace.unwrap()), [(0, 0, bytes, 512, Read)], "{name}");
    }
}

#[test]
fn the_operation_may_be_linuxs_flags() {
    let trace = open("op,offset,size\nWS,0,512\nRA,0,512\nFWFS,0,512\nDS,0,512\nFN,0,0\n");
    let ops: Vec<_> = rows(&trace).iter().map(|row| row.4).collect();
    assert_eq!(ops, [Write, Read, Flush, Write, Trim, Flush]);
    refusal_has(
        open_as("op,offset,size\nr,0,512\nRW,0,512\n", None),
        &["line 3"],
    );
}

#[test]
fn below_a_header_every_row_is_a_request_or_a_bad_line() {
    for first in [
        "write,4K,4K",
        "erase,4K,4K",
        "write,,",
        "write,n/a,n/a",
        "#write,0,512",
    ] {
        let text = format!("op,offset,size\n{first}\nread,0,512\n");
        refusal_has(open_as(&text, None), &["line 2"]);
        if !first.starts_with('#') {
            refusal_has(mapped(&text, "op=1,offset=2,size=3", None), &["line 2"]);
        }
    }
    refusal_has(
        mapped("w,4K,4K\nr,0,512\n", "op=1,offset=2,size=3", None),
        &["line 1"],
    );
    let trace = open("volume,op,offset,size\n#2,r,0,512\n# a remark\ndisk #3,r,0,512\n");
    assert_eq!(labels(&trace), ["#2", "disk #3"]);
}

#[test]
fn a_column_of_times_or_volumes_is_used_or_asked_about() {
    let table = |names: &str| format!("op,offset,size,{names}\nr,0,512,1,7\nr,0,512,3,8\n");
    for columns in ["read=x", "op=1,offset=2,size=3"] {
        let read = |names| mapped(&table(names), columns, None);
        for names in ["Arrival Us,disk", "timestamp (µs),Device ID", "ts_us,LUN"] {
            let trace = read(names).unwrap();
            assert_eq!(
                (trace.summary().span_ns, labels(&trace)),
                (2000, vec!["7", "8"])
            );
            assert_eq!(requests(&open(table(names))), requests(&trace));
        }
        refusal_has(read("timestamp,note"), &["trace.time_unit"]);
        refusal_has(read("start_us,note"), &["\"start_us\"", "time=none"]);
        refusal_has(read("host,disk"), &["\"host\" or \"disk\"", "volume=NAME"]);
        assert!(!read("latency_us,note").unwrap().summary().timed);
    }
    let without = mapped(&table("start_us,disk"), "time=none,volume=none", None).unwrap();
    assert_eq!(
        (without.summary().timed, labels(&without)),
        (false, vec!["0"])
    );
}

#[test]
fn an_operation_may_have_several_codes() {
    let columns = "read=1,write=3,read=2";
    let trace = mapped("op,offset,size\n1,0,512\n2,0,512\n3,0,512\n", columns, None).unwrap();
    assert!(rows(&trace).iter().map(|row| row.4).eq([Read, Read, Write]));
    assert_eq!(
        ColumnMap::parse(columns).unwrap().to_string(),
        "read=1,read=2,write=3"
    );
}

#[test]
fn a_filter_keeps_rows_with_one_of_each_columns_values() {
    let text = "step,op,offset,size,pid\nD,w,512,512,1\nC,w,512,-,1\nd,r,1024,512,2\nD,r,0,512,3\n";
    let read = |filter| open_with(text, |it| it.filter = RowFilter::parse(filter));
    assert_eq!(timeline(&read("step=D,5=1,5=2").unwrap()), [(0, 1), (0, 2)]);
    refusal_has(read("step=Q"), &["step=Q", "trace.filter"]);
    refusal_has(read("stage=D"), &["\"stage\"", "trace.filter"]);
    assert_eq!(RowFilter::parse("step"), None);
}

#[test]
fn thousands_need_a_setting_only_where_their_mark_could_be_a_decimal_one() {
    let table = |mark: &str, point: &str| {
        format!(
            "time_ms;op;offset;size\n0{point}5;w;0;512\n1{mark}000{point}75;w;1{mark}048{mark}576;4{mark}096\n"
        )
    };
    let expected = [
        (0, 0, 0, 512, Write),
        (1_000_250_000, 0, 1 << 20, 4096, Write),
    ];
    for mark in [" ", "\u{a0}", "\u{202f}", "'"] {
        assert_eq!(rows(&open(table(mark, ","))), expected);
    }
    for (mark, point, thousands) in [(".", ",", Thousands::Dot), (",", ".", Thousands::Comma)] {
        let read = |text| open_with(text, |it| it.thousands = Some(thousands));
        assert_eq!(rows(&read(table(mark, point)).unwrap()), expected);
        refusal_has(read(table(" ", mark)), &["line 2", "trace.thousands"]);
    }
    refusal_has(
        open_as("op;offset;size\nw;0;8.192\n", None),
        &["trace.thousands=dot"],
    );
    refusal_has(open_as("op;offset;size\nw;0;81 92\n", None), &["line 2"]);
}
