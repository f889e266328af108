//! Runs of lines in a format's usual spelling, which need none of its parser's care.

use ftlab_core::Request;

use super::{Record, Volumes};
use crate::text::{Marks, Scan};

/// Takes lines from the text, which opens with a margin, until one is unusual or the batch has
/// so many requests. It adds what the parser would have, and gives the bytes taken.
pub(crate) type ShortCut = fn(&[u8], &mut Volumes, &mut Vec<Request>, usize) -> usize;

/// A format's usual spelling of a line.
pub(super) trait Usual {
    /// Leaves the scan at the end of the line.
    fn read<'a>(scan: &mut Scan<'a>) -> Option<Record<'a>>;
}

/// The [`ShortCut`] for lines of this spelling.
pub(super) fn of<Line: Usual>(
    text: &[u8],
    volumes: &mut Volumes,
    batch: &mut Vec<Request>,
    most: usize,
) -> usize {
    // The look ahead starts short, so that little is wasted where few lines are usual.
    let (mut rest, mut marks, mut bytes) = (text, Marks::new(), 16);
    loop {
        marks.find(rest, bytes);
        // A line has more than eight bytes.
        let before = batch.len();
        batch.resize(most.min(before + bytes / 8), Request::BLANK);
        let (lines, at) = take::<Line>(rest, bytes, &marks, volumes, &mut batch[before..]);
        batch.truncate(before + lines);
        rest = &rest[at..];
        if at < bytes {
            return text.len() - rest.len();
        }
        bytes = Marks::MOST_BYTES.min(2 * bytes);
    }
}

/// Fills `requests` from the lines that start in the first `bytes`. Gives their number and length.
#[inline(never)]
fn take<Line: Usual>(
    text: &[u8],
    bytes: usize,
    marks: &Marks,
    volumes: &mut Volumes,
    requests: &mut [Request],
) -> (usize, usize) {
    let (mut lines, mut at) = (0, 0);
    while at < bytes.min(Marks::MOST_BYTES)
        && let Some(request) = requests.get_mut(lines)
        && let Some(mut scan) = marks.scan(text, at)
        && let Some(record) = Line::read(&mut scan)
        && record.is_ordinary()
        && let Some(volume) = volumes.known(record.place)
    {
        *request = record.request(volume, 0);
        (lines, at) = (lines + 1, at + scan.length());
    }
    (lines, at)
}

#[cfg(test)]
mod tests {
    use super::super::{Format, Line};
    use super::*;
    use crate::text::{MARGIN, Splitter};
    use ftlab_core::Rng;

    /// In `template`, each `#` is up to the next of `digits` digits, and `?` one of `ops`.
    fn agrees(name: &str, template: &str, digits: &[u64], ops: &[&str]) {
        let format = Format::named(name).unwrap();
        let (columns, mut rng, mut taken) = (format.columns().unwrap(), Rng::new(1, 0), 0);
        for _ in 0..50_000 {
            let mut line = template.replace('?', ops[rng.below(ops.len() as u64) as usize]);
            for &most in digits {
                let length = 1 + rng.below(most);
                let number: String = (0..length).map(|_| rng.below(10).to_string()).collect();
                line = line.replacen('#', &number, 1);
            }
            let mut line = (line + ["\n", "\r\n"][rng.below(2) as usize]).into_bytes();
            let at = rng.below(line.len() as u64) as usize;
            match rng.below(6) {
                0 => line[at] = rng.below(256) as u8,
                1 => line.insert(at, b" ,.0/:\r\n"[rng.below(8) as usize]),
                2 => drop(line.remove(at)),
                _ => {}
            }
            let mut text = [[b'7'; MARGIN].as_slice(), &line].concat();
            text.resize(text.len() + 100, b'\n');
            let (mut volumes, mut batch) = (Volumes::default(), Vec::new());
            let length = columns.short_cut.unwrap()(&text, &mut volumes, &mut batch, 1);
            let [short] = batch[..] else {
                assert_eq!(length, 0);
                continue;
            };
            let line = text[MARGIN..][..length].strip_suffix(b"\n").unwrap();
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let (shown, mut splitter) = (line.escape_ascii(), Splitter::default());
            let fields = splitter.split(line);
            let Ok(Line::Request(full)) = columns.read(format.0.units, fields) else {
                panic!("{shown}");
            };
            let volume = volumes.number(full.place).unwrap();
            assert_eq!(short, full.request(volume, 0), "{shown}");
            assert!(!line.contains(&b'\n') && !line.contains(&b'\r'), "{shown}");
            let rival = columns.yields_to;
            assert!(!rival.is_some_and(|rival| (rival.0.recognises)(fields)));
            taken += 1;
        }
        assert!(taken > 5_000, "{name}: {taken}");
    }

    #[test]
    fn a_short_cut_agrees_with_the_full_parser_on_every_line_that_it_takes() {
        agrees("mqsim", "# # # # ?", &[21, 4, 18, 8], &["0", "1", "2"]);
        let flags = ["0", "1", "2", "7", "a", "11"];
        agrees("disksim", "#.# # # # ?", &[17, 8, 4, 18, 8], &flags);
        let letters = ["r", "R", "w", "W", "t", "x"];
        agrees("spc", "#,#,#,?,#.#", &[4, 18, 11, 13, 11], &letters);
        let (line, words) = ("1#,src#,#,?,#,#,#", ["Read", "Write"]);
        agrees("msr", line, &[20, 2, 3, 17, 11, 12], &words);
    }
}
