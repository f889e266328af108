//! A buffered page, of which the host may have written only some sectors.

use ftlab_nand::{Content, Lpn, Ticket};

use crate::{HostPage, Sender};

/// Splits a page into at most 64 parts, which are sectors in a page of up to 32 KiB.
#[derive(Clone, Copy)]
pub struct Parts {
    pub mapped_size: u64,
    part_size: u64,
}

impl Parts {
    pub fn new(mapped_size: u64) -> Self {
        Self {
            mapped_size,
            part_size: (mapped_size / 512).div_ceil(64) * 512,
        }
    }

    /// A read of all of a page.
    pub fn whole(self, lpn: Lpn) -> HostPage {
        HostPage::whole(lpn, self.mapped_size, Content::BLANK)
    }

    fn bits(first: u64, end: u64) -> u64 {
        let below = |bit: u64| u64::MAX.checked_shr(64 - bit as u32).unwrap_or(0);
        below(end) & !below(first)
    }

    fn all(self) -> u64 {
        Self::bits(0, self.mapped_size.div_ceil(self.part_size))
    }

    fn touched_by(self, page: &HostPage) -> u64 {
        let end = page.skipped + page.bytes;
        Self::bits(page.skipped / self.part_size, end.div_ceil(self.part_size))
    }

    fn covered_by(self, page: &HostPage) -> u64 {
        let end = match page.skipped + page.bytes {
            end if end == self.mapped_size => end.div_ceil(self.part_size),
            end => end / self.part_size,
        };
        Self::bits(page.skipped.div_ceil(self.part_size), end)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Held {
    /// Of its latest write.
    sender: Sender,
    /// The page if `stands_alone`; otherwise a patch to what the FTL has.
    content: Content,
    stands_alone: bool,
    parts: u64,
    /// When RAM has all that.
    pub filled: Ticket,
}

impl Held {
    pub fn empty(free: Ticket) -> Self {
        Self {
            filled: free,
            ..Self::default()
        }
    }

    pub fn read(content: Content, filled: Ticket) -> Self {
        Self {
            content,
            stands_alone: true,
            parts: u64::MAX,
            ..Self::empty(filled)
        }
    }

    #[inline]
    pub fn write(&mut self, page: &HostPage, parts: Parts) {
        self.sender = page.sender;
        if page.is_whole {
            (self.content, self.stands_alone) = (page.content, true);
            self.parts = u64::MAX;
        } else {
            self.content = self.content.patched(page.content);
            self.parts |= parts.covered_by(page);
        }
    }

    /// Whether it has all that a read asks for.
    #[inline]
    pub fn serves(&self, read: &HostPage, parts: Parts) -> bool {
        self.stands_alone || parts.touched_by(read) & !self.parts == 0
    }

    /// `old` gives what the FTL has.
    #[inline]
    pub fn over<E>(&self, old: impl FnOnce() -> Result<Option<Content>, E>) -> Result<Content, E> {
        Ok(match self.stands_alone {
            true => self.content,
            false => old()?.unwrap_or_default().patched(self.content),
        })
    }

    /// The write that the FTL gets. Partial writes that cover a page between them need no read.
    #[inline]
    pub fn as_write<E>(
        &self,
        lpn: Lpn,
        parts: Parts,
        old: impl FnOnce() -> Result<Option<Content>, E>,
    ) -> Result<HostPage, E> {
        let is_whole = parts.all() & !self.parts == 0;
        let held_bytes = u64::from(self.parts.count_ones()) * parts.part_size;
        let (bytes, content) = match is_whole {
            true => (parts.mapped_size, self.over(old)?),
            false => (held_bytes.clamp(1, parts.mapped_size - 1), self.content),
        };
        Ok(HostPage {
            is_whole,
            sender: self.sender,
            ..HostPage::whole(lpn, bytes, content)
        })
    }
}
