//! Splits text into lines in a fixed buffer, whether they end in LF, CRLF or CR.

use crate::Result;
use crate::input::Bytes;

pub(crate) const MAX_LINE_BYTES: usize = 64 << 10;

/// Text from the start of a line on, which may run into later lines.
pub(crate) type Window = [u8; 96];

pub(crate) struct Lines<'a> {
    text: Bytes<'a>,
    buffer: Box<[u8]>,
    /// `buffer[start..end]` has been read but not handed out.
    start: usize,
    end: usize,
    at_end: bool,
    after_cr: bool,
    /// Whether the rest of an overlong line has yet to be passed.
    overrun: bool,
    count: u64,
}

impl<'a> Lines<'a> {
    pub fn new(text: Bytes<'a>) -> Self {
        Lines {
            text,
            buffer: vec![0; 2 * MAX_LINE_BYTES].into(),
            start: 0,
            end: 0,
            at_end: false,
            after_cr: false,
            overrun: false,
            count: 0,
        }
    }

    pub fn position(&self) -> u64 {
        self.text.position()
    }

    /// The next line's number, counted from 1, and its bytes without the ending.
    /// A line over [`MAX_LINE_BYTES`] may come cut short, but still over that length.
    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<(u64, &[u8])>> {
        let Some(length) = self.next_length()? else {
            return Ok(None);
        };
        let (start, end) = (self.start, self.start + length);
        self.after_cr = end < self.end && self.buffer[end] == b'\r';
        self.start = self.end.min(end + 1);
        self.count += 1;
        Ok(Some((self.count, &self.buffer[start..end])))
    }

    /// Offers the next line without finding its end. `read` gives the length, with the LF, of one
    /// that it takes.
    #[inline(always)]
    pub fn next_if<'w, T>(
        &'w mut self,
        read: impl FnOnce(&'w Window) -> Option<(T, usize)>,
    ) -> Option<(u64, T)> {
        let window = self.buffer[self.start..self.end].first_chunk();
        let (taken, length) = read(window.filter(|_| !self.after_cr)?)?;
        self.start += length;
        self.count += 1;
        Some((self.count, taken))
    }

    #[inline(always)]
    fn next_length(&mut self) -> Result<Option<usize>> {
        loop {
            if self.after_cr && self.start < self.end {
                self.start += usize::from(self.buffer[self.start] == b'\n');
                self.after_cr = false;
            }
            let unread = &self.buffer[self.start..self.end];
            let ending = memchr::memchr2(b'\n', b'\r', unread);
            let length = ending.unwrap_or(unread.len());
            if self.overrun {
                self.overrun = ending.is_none();
                self.after_cr = unread.get(length) == Some(&b'\r');
                self.start = self.end.min(self.start + length + 1);
                if !self.overrun {
                    continue;
                }
            } else if ending.is_some() || length > MAX_LINE_BYTES {
                self.overrun = ending.is_none();
                return Ok(Some(length));
            }
            if self.at_end {
                return Ok((self.start < self.end).then_some(length));
            }
            self.refill()?;
        }
    }

    #[cold]
    fn refill(&mut self) -> Result<()> {
        self.buffer.copy_within(self.start..self.end, 0);
        self.end -= self.start;
        self.start = 0;
        let count = self.text.read(&mut self.buffer[self.end..])?;
        self.end += count;
        self.at_end = count == 0;
        Ok(())
    }
}
