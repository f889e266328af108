//! A file as people save or type it reads as the clean one does.

use crate::*;

const CLEAN: [(&str, &str, &str); 4] = [
    (SPC, ",", "ASU,LBA,Size,Opcode,Timestamp"),
    (
        MSR,
        ",",
        "Timestamp,Hostname,DiskNumber,Type,Offset,Size,ResponseTime",
    ),
    (
        MQSIM,
        " ",
        "time (ns) device start_sector sector_count type",
    ),
    (DISKSIM, " ", "time_ms devno blkno bcount flags"),
];

/// `change` gets a clean file, its separator and a header for it.
#[track_caller]
fn reads_the_same<T: AsRef<[u8]>>(change: impl Fn(&str, &str, &str) -> T) {
    for (text, separator, header) in CLEAN {
        let (clean, changed) = (open(text), change(text, separator, header));
        let shown = changed.as_ref().escape_ascii();
        let trace = open_as(&changed, None).unwrap_or_else(|error| panic!("{shown}: {error}"));
        assert_eq!(trace.summary(), clean.summary(), "{shown}");
        assert_eq!(requests(&trace), requests(&clean), "{shown}");
    }
}

#[test]
fn line_endings_and_what_precedes_them() {
    for ending in [
        "\r\n",
        "\r",
        "\r\r\n",
        "\n\n",
        " \t\n",
        "\n,,,,\n",
        " # why\n",
        "\n  # note\n",
    ] {
        reads_the_same(|text, _, _| text.replace('\n', ending));
    }
    reads_the_same(|text, _, _| text.trim_end().to_owned());
    reads_the_same(|text, _, _| format!("{text}\x1a"));
    reads_the_same(|text, separator, _| text.replace('\n', &(separator.repeat(2) + "\n")));
}

#[test]
fn encodings() {
    reads_the_same(|text, _, _| format!("\u{feff}{text}"));
    for mark in ["\u{feff}", ""] {
        for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let encode = |text: &str| -> Vec<u8> {
                mark.encode_utf16()
                    .chain(text.encode_utf16())
                    .flat_map(bytes)
                    .collect()
            };
            reads_the_same(|text, _, _| encode(text));
            reads_the_same(|text, _, _| gzip(encode(text)));
        }
    }
}

#[test]
fn gzip_with_one_member_or_several() {
    reads_the_same(|text, _, _| gzip(text));
    reads_the_same(|text, _, _| [gzip(&text[..7]), gzip(&text[7..])].concat());
}

#[test]
fn separators_and_padding() {
    for new in [
        ",", ";", "\t", " ", "|", "   ", ", ", " ; ", " \t ", ",\u{a0}",
    ] {
        reads_the_same(|text, separator, _| text.replace(separator, new));
    }
    reads_the_same(|text, separator, _| {
        text.replacen(
            separator,
            "\t",
            text.lines().next().unwrap().matches(separator).count(),
        )
    });
    reads_the_same(|text, separator, _| text.replace(separator, ";").replace('.', ","));
}

#[test]
fn quotes_and_letter_case() {
    let quote_lines =
        |text: &str| -> String { text.lines().map(|line| format!("\"{line}\"\n")).collect() };
    reads_the_same(|text, _, _| quote_lines(text));
    reads_the_same(|text, separator, _| {
        quote_lines(&text.replace(separator, &format!("\"{separator}\"")))
    });
    reads_the_same(|text, _, _| text.to_uppercase());
    reads_the_same(|text, _, _| text.to_lowercase());
}

#[test]
fn headers_and_titles() {
    reads_the_same(|text, _, header| format!("{header}\n{text}"));
    reads_the_same(|text, _, header| format!("# {header}\n{text}"));
    reads_the_same(|text, _, header| {
        format!(
            "{header}\n{}",
            text.replacen('\n', &format!("\n{header}\n"), 1)
        )
    });
    reads_the_same(|text, _, header| {
        format!("sep=,\nRun 3, 2024-01-05 12:30\n\n{header}\n---\n{text}")
    });
    reads_the_same(|text, _, _| format!("# size is in the usual unit, and so is time\n{text}"));
    reads_the_same(|text, _, _| "# long preface\n".repeat(5000) + text);
    assert_eq!(open(format!("0,1,2,3,4\n{DISKSIM}")).summary().requests, 3);
}

/// Every text format's example, with a space or a comma alone between fields.
fn text_examples() -> impl Iterator<Item = (String, char)> {
    let texts = examples()
        .into_iter()
        .filter(|(name, _)| name.ends_with(".txt"));
    texts.map(|(name, content)| {
        let text = String::from_utf8(content).unwrap();
        if text.contains(',') && !name.starts_with("blkparse") {
            return (text, ',');
        }
        let tight = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n";
        (text.lines().map(tight).collect(), ' ')
    })
}

#[test]
fn every_text_format_however_it_is_saved() {
    for (text, separator) in text_examples() {
        let mut forms = vec![
            text.replace('\n', "\r\n"),
            format!("\u{feff}{text}"),
            text.to_uppercase(),
            text.to_lowercase(),
            format!("Disk trace\nRun 3, 2024-01-05 12:30\n\n{text}"),
            format!("# made by hand\n{text}"),
            format!("\n{}", text.replace('\n', "\n \n\n")),
            text.trim_end().to_owned(),
        ];
        forms.extend([",", ";", "\t", "|", " "].map(|new| text.replace(separator, new)));
        for form in forms {
            let trace = open_as(&form, None).unwrap_or_else(|error| panic!("{form}: {error}"));
            assert_eq!(
                trace.summary().format,
                open(&text).summary().format,
                "{form}"
            );
            assert_eq!(requests(&trace), requests(&open(&text)), "{form}");
        }
    }
}

#[test]
fn headers_of_the_formats_that_have_none() {
    for (name, header) in [
        ("alibaba.txt", "device_id,opcode,offset,length,timestamp"),
        ("tencent.txt", "Timestamp,Offset,Size,IOType,VolumeID"),
        ("fiu.txt", "ts pid process lba size op major minor md5"),
        (
            "blkparse.txt",
            "Maj,Min CPU Seq Time PID Action RWBS Sector + Count Process",
        ),
        ("fio.v3.txt", "time file action offset length"),
    ] {
        let trace = open(format!("{header}\n{}", example(name)));
        assert_eq!(trace.summary(), open(example(name)).summary());
    }
}

#[test]
fn every_compression_whole_in_members_and_cut_off() {
    type Pack = fn(&[u8]) -> Vec<u8>;
    let packers: [Pack; 4] = [
        |bytes| gzip(bytes),
        |bytes| zstd::encode_all(bytes, 1).unwrap(),
        |bytes| liblzma::encode_all(bytes, 0).unwrap(),
        |bytes| {
            let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
            encoder.write_all(bytes).unwrap();
            encoder.finish().unwrap()
        },
    ];
    for pack in packers {
        for (_, content) in examples() {
            for packed in [
                pack(&content),
                [pack(&content[..7]), pack(&content[7..])].concat(),
            ] {
                assert_eq!(open(packed).summary(), open(&content).summary());
            }
        }
        let packed = pack(many_lines(5000).as_bytes());
        for length in [15, packed.len() / 2, packed.len() - 1] {
            let trace = open_with(&packed[..length], |options| options.skip_bad_lines = true);
            refusal_has(trace, &["sample.trace", "cut off"]);
        }
    }
}
