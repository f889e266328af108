//! Splits a line into fields, whatever separates, pads or quotes them.

use std::ops::Range;

use wide::{CmpEq, CmpLt, i8x16};

/// A line's fields, without padding or quotes. A blank line or a comment has none.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a> {
    line: &'a [u8],
    ranges: &'a [Range<usize>],
    separator: u8,
}

impl<'a> Fields<'a> {
    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    /// Empty beyond the last field.
    #[inline]
    pub fn get(&self, index: usize) -> &'a [u8] {
        self.ranges
            .get(index)
            .map_or(&[], |range| &self.line[range.clone()])
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn line(&self) -> &'a [u8] {
        self.line
    }

    pub fn separator(&self) -> u8 {
        self.separator
    }
}

/// Where a line is cut into fields.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Cut {
    /// At whichever separator the line has most of.
    #[default]
    Guess,
    /// At this one. A space stands for any run of blanks; a tab only for itself.
    At(u8),
    /// At every separator, for formats that mix them.
    Words,
}

/// The line's words, whatever separates them.
pub(crate) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = line.split(|&byte| parts_words(byte));
    words
        .map(|word| &word[trim(word, 0..word.len())])
        .filter(|word| !word.is_empty())
}

fn parts_words(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';' | b'|' | b'"')
}

/// Remembers the shape of the last line, since the next is nearly always alike.
#[derive(Default)]
pub(crate) struct Splitter {
    ranges: Vec<Range<usize>>,
    separator: u8,
    cut: Cut,
    /// Whether `#` is a character like any other.
    is_literal: bool,
}

/// With this many fields, a separator is beyond doubt.
const ENOUGH_FIELDS: usize = 5;

impl Splitter {
    pub fn new(cut: Cut) -> Self {
        Splitter {
            cut,
            ..Splitter::default()
        }
    }

    pub fn without_comments(self) -> Self {
        Splitter {
            is_literal: true,
            ..self
        }
    }

    #[inline(always)]
    pub fn split<'a>(&'a mut self, line: &'a [u8]) -> Fields<'a> {
        let settled = match self.cut {
            Cut::Guess => self.ranges.len() >= ENOUGH_FIELDS,
            Cut::At(_) => self.ranges.len() >= 2,
            Cut::Words => false,
        };
        if !settled || !self.split_like_last(line) {
            self.split_any(line, self.cut);
        }
        self.fields(line)
    }

    /// Tries for `count` fields in the line just split. Tabs may have stood around empty fields,
    /// and the field at `spaced` may have had blanks in it.
    #[cold]
    pub fn refit(&mut self, line: &[u8], count: usize, spaced: Option<usize>) {
        let found = self.ranges.len();
        if found < count && self.separator == b'\t' {
            self.split_any(line, Cut::At(b'\t'));
            if self.ranges.len() != count {
                self.split_any(line, self.cut);
            }
        } else if let Some(at) = spaced.filter(|_| found > count && is_blank(self.separator)) {
            self.ranges[at].end = self.ranges[at + found - count].end;
            self.ranges.drain(at + 1..=at + found - count);
        }
    }

    /// The fields of the line just split.
    #[inline(always)]
    pub fn fields<'a>(&'a self, line: &'a [u8]) -> Fields<'a> {
        Fields {
            line,
            ranges: &self.ranges,
            separator: self.separator,
        }
    }

    /// Splits a line that has the last one's separator and number of fields. Gives up on
    /// anything that needs care: padding, quotes, comments and empty fields.
    #[inline(always)]
    fn split_like_last(&mut self, line: &[u8]) -> bool {
        let Some(mut separators) = plain_separators(line, self.separator) else {
            return false;
        };
        let Some((last, others)) = self.ranges.split_last_mut() else {
            return false;
        };
        let mut start = 0;
        for field in others {
            let end = separators.trailing_zeros() as usize;
            *field = start..end;
            start = end + 1;
            separators &= separators.wrapping_sub(1);
        }
        *last = start..line.len();
        separators == 0 && start < line.len() && line[line.len() - 1].is_ascii_alphanumeric()
    }

    #[inline(never)]
    fn split_any(&mut self, line: &[u8], cut: Cut) {
        self.ranges.clear();
        let mut content = content(line, self.is_literal);
        self.separator = match cut {
            Cut::Guess => separator(&line[content.clone()]),
            Cut::At(separator) => separator,
            Cut::Words => b' ',
        };
        let by_blanks = is_blank(self.separator) && cut != Cut::At(b'\t');
        if cut == Cut::At(b'\t') {
            // The first cell may be empty.
            let before = &line[..content.start];
            content.start = memchr::memchr(b'\t', before).unwrap_or(content.start);
        }
        let (mut start, mut quoted) = (content.start, false);
        for end in content.start..=content.end {
            let ends_field = end == content.end || cut == Cut::Words && parts_words(line[end]) || {
                quoted ^= line[end] == b'"';
                !quoted && (line[end] == self.separator || by_blanks && is_blank(line[end]))
            };
            if ends_field {
                let field = trim(line, start..end);
                if !(by_blanks && field.is_empty()) {
                    self.ranges.push(unquote(line, field));
                }
                start = end + 1;
            }
        }
        while self
            .ranges
            .pop_if(|field| field.start == field.end)
            .is_some()
        {}
    }
}

/// One bit for each separator in the line, found sixteen bytes at a time. `None` if the line is
/// too long for that, has an empty field, or has another byte before `(` or beyond ASCII.
#[inline(always)]
fn plain_separators(line: &[u8], separator: u8) -> Option<u128> {
    let mut padded = [b'0'; 16];
    let line = match line.len() {
        ..16 => {
            padded[..line.len()].copy_from_slice(line);
            &padded
        }
        16..128 => line,
        _ => return None,
    };
    let (mut separators, mut unusual) = (0u128, 0);
    let mut look = |at: usize, chunk: &[u8; 16]| {
        // Bytes beyond ASCII are negative here.
        let bytes = i8x16::from(chunk.map(u8::cast_signed));
        let found = bytes
            .cmp_eq(i8x16::splat(separator.cast_signed()))
            .move_mask();
        unusual |= bytes.cmp_lt(i8x16::splat(b'('.cast_signed())).move_mask() & !found;
        separators |= u128::from(found as u16) << at;
    };
    for (index, chunk) in line.as_chunks().0.iter().enumerate() {
        look(16 * index, chunk);
    }
    look(line.len() - 16, line.last_chunk()?);
    let empty_fields = separators & (separators << 1 | 1);
    (unusual == 0 && empty_fields == 0).then_some(separators)
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// The line without its comment, its trailing separators, or quotes around the whole of it.
fn content(line: &[u8], is_literal: bool) -> Range<usize> {
    let mut range = trim(line, 0..line.len());
    loop {
        if !is_literal {
            range.end = range.start + comment_start(&line[range.clone()]);
        }
        range = trim(line, range);
        while let [.., b',' | b';' | b'|' | b' ' | b'\t'] = line[range.clone()] {
            range.end -= 1;
        }
        match &line[range.clone()] {
            [b'"', inner @ .., b'"'] if !inner.contains(&b'"') => {
                range = range.start + 1..range.end - 1;
            }
            _ => return range,
        }
    }
}

fn comment_start(text: &[u8]) -> usize {
    // A spreadsheet's failed cell is damage to report, not a comment to skip.
    const FAILED_CELLS: [&[u8]; 6] = [
        b"#N/A", b"#VALUE!", b"#REF!", b"#NUM!", b"#NAME?", b"#DIV/0!",
    ];
    let starts_comment = |&at: &usize| {
        (at == 0 || is_blank(text[at - 1]))
            && !FAILED_CELLS.iter().any(|cell| text[at..].starts_with(cell))
    };
    memchr::memchr_iter(b'#', text)
        .find(starts_comment)
        .unwrap_or(text.len())
}

/// Commas come last, since they also turn up within numbers.
fn separator(text: &[u8]) -> u8 {
    const MARKS: [u8; 3] = *b";|,";
    let (mut counts, mut gaps, mut quoted) = ([0; MARKS.len()], 0, false);
    let (mut last, mut after_blank) = (b',', false);
    for &byte in text {
        if !quoted && is_blank(byte) {
            after_blank = true;
            continue;
        }
        match MARKS.iter().position(|&mark| mark == byte) {
            Some(mark) if !quoted => counts[mark] += 1,
            // Blanks beside a mark are only padding.
            _ => gaps += usize::from(after_blank && !MARKS.contains(&last)),
        }
        quoted ^= byte == b'"';
        (last, after_blank) = (byte, false);
    }
    let most = counts.into_iter().fold(gaps, usize::max);
    let enough = most.clamp(1, ENOUGH_FIELDS - 1);
    match counts.iter().position(|&count| count >= enough) {
        Some(mark) => MARKS[mark],
        None if text.contains(&b'\t') => b'\t',
        None => b' ',
    }
}

/// Drops blanks, no-break and zero-width spaces, byte-order marks and DOS's end-of-file mark.
fn trim(line: &[u8], Range { mut start, mut end }: Range<usize>) -> Range<usize> {
    loop {
        match line[start..end] {
            [b' ' | b'\t' | 0x0c | 0x1a, ..] => start += 1,
            [.., b' ' | b'\t' | 0x0c | 0x1a] => end -= 1,
            [0xc2, 0xa0, ..] => start += 2,
            [.., 0xc2, 0xa0] => end -= 2,
            [0xef, 0xbb, 0xbf, ..] | [0xe2, 0x80, 0x8b, ..] => start += 3,
            [.., 0xef, 0xbb, 0xbf] | [.., 0xe2, 0x80, 0x8b] => end -= 3,
            _ => return start..end,
        }
    }
}

fn unquote(line: &[u8], field: Range<usize>) -> Range<usize> {
    match line[field.clone()] {
        [b'"', .., b'"'] | [b'\'', .., b'\''] => trim(line, field.start + 1..field.end - 1),
        _ => field,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ftlab_core::Rng;

    fn split(splitter: &mut Splitter, line: &[u8]) -> Vec<Vec<u8>> {
        splitter.split(line).iter().map(<[u8]>::to_vec).collect()
    }

    #[test]
    fn both_ways_of_splitting_treat_a_stray_byte_alike() {
        let mut rng = Rng::new(1, 0);
        let noise = b" \t,;|\"'#.w\0\xc2\xa0\xac";
        for clean in ["10,200,3000,w,0.5", "1 2 3 4 5", "1\t22\t333\t4444\t55555"] {
            for _ in 0..2000 {
                let mut line = clean.as_bytes().to_vec();
                let at = rng.below(line.len() as u64 + 1) as usize;
                line.insert(at, noise[rng.below(noise.len() as u64) as usize]);
                let mut primed = Splitter::default();
                primed.split(clean.as_bytes());
                let fresh = split(&mut Splitter::default(), &line);
                assert_eq!(split(&mut primed, &line), fresh, "{}", line.escape_ascii());
            }
        }
    }
}
