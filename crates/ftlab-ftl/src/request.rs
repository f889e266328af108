//! A request as an FTL sees it: a run of logical pages.

use ftlab_core::{Op, Request};
use ftlab_nand::{Content, Geometry, Lpn, Owner};

/// What a request does to its pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Trim,
}

/// Where a write came from. It stays with each page, through any buffer, down to placement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sender {
    /// The volume or tenant.
    pub tenant: u32,
    /// A placement hint; 0 is none.
    pub hint: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct HostRequest<'a> {
    pub op: Access,
    /// Forced unit access: a buffer must not acknowledge this write before it is in flash.
    pub fua: bool,
    pub size: u64,
    sender: Sender,
    sequence: u64,
    first: u64,
    /// Bytes of the first page that lie before the request.
    skipped: u64,
    pages: u64,
    mapped_size: u64,
    logical_pages: u64,
    /// From a write buffer: the pages themselves, which rise but may have gaps.
    listed: &'a [HostPage],
}

#[derive(Clone, Copy, Debug)]
pub struct HostPage {
    pub lpn: Lpn,
    /// Bytes of the page that lie before the request.
    pub skipped: u64,
    /// How much of the page the request covers.
    pub bytes: u64,
    pub is_whole: bool,
    /// What a write brings.
    pub content: Content,
    pub sender: Sender,
}

impl HostPage {
    #[inline]
    pub fn whole(lpn: Lpn, bytes: u64, content: Content) -> Self {
        Self {
            lpn,
            skipped: 0,
            bytes,
            is_whole: true,
            content,
            sender: Sender::default(),
        }
    }
}

impl<'a> HostRequest<'a> {
    /// For what stands in front of an FTL.
    pub fn of_pages(op: Access, listed: &'a [HostPage]) -> Self {
        Self {
            op,
            sender: Sender::default(),
            fua: false,
            size: listed.iter().map(|page| page.bytes).sum(),
            sequence: 0,
            first: 0,
            skipped: 0,
            pages: listed.len() as u64,
            mapped_size: u64::MAX,
            logical_pages: 0,
            listed,
        }
    }

    /// The same request, for only some of its pages.
    pub(crate) fn with_pages<'b>(&self, listed: &'b [HostPage]) -> HostRequest<'b> {
        HostRequest {
            fua: self.fua,
            ..HostRequest::of_pages(self.op, listed)
        }
    }

    /// `sequence` numbers all requests that the drive has seen, from 1; with 0, pages carry no
    /// content. `None` for a flush.
    #[inline(always)]
    pub fn new(request: &Request, sequence: u64, geometry: &Geometry) -> Option<Self> {
        let op = match request.op {
            Op::Read => Access::Read,
            Op::Write => Access::Write,
            Op::Trim => Access::Trim,
            Op::Flush => return None,
        };
        let (first, skipped) = geometry.page_of_byte(request.offset);
        Some(Self {
            op,
            sender: Sender {
                tenant: request.volume,
                hint: request.hint,
            },
            fua: request.fua,
            size: request.size,
            sequence,
            first,
            skipped,
            pages: geometry.page_of_byte(skipped + request.size - 1).0 + 1,
            mapped_size: geometry.mapped_size(),
            logical_pages: geometry.logical_pages(),
            listed: &[],
        })
    }

    #[inline]
    pub fn page_count(&self) -> u64 {
        self.pages
    }

    #[inline(always)]
    fn content_of(&self, lpn: Lpn) -> Content {
        match self.sequence {
            0 => Content::BLANK,
            sequence => Content::of(Owner::Data(lpn), sequence),
        }
    }

    /// Its page, if it comes from the host and is for all of one.
    #[inline(always)]
    pub(crate) fn whole_page(&self) -> Option<HostPage> {
        let lpn = Lpn(self.first);
        (self.size == self.mapped_size && self.skipped == 0).then(|| HostPage {
            sender: self.sender,
            ..HostPage::whole(lpn, self.size, self.content_of(lpn))
        })
    }

    /// As [`Self::pages`], less those that a trim covers only in part, and so leaves alone.
    #[inline(always)]
    pub fn affected_pages(&self) -> impl Iterator<Item = HostPage> {
        self.pages()
            .filter(|page| page.is_whole || self.op != Access::Trim)
    }

    /// A folded request that runs past the last logical page goes on at the first.
    #[inline(always)]
    pub fn pages(&self) -> impl Iterator<Item = HostPage> {
        let mut left = self.size;
        (0..self.pages).map(move |index| {
            if let Some(&page) = self.listed.get(index as usize) {
                return page;
            }
            let skipped = if index == 0 { self.skipped } else { 0 };
            let bytes = (self.mapped_size - skipped).min(left);
            left -= bytes;
            let lpn = self.first + index;
            let lpn = Lpn(lpn.checked_sub(self.logical_pages).unwrap_or(lpn));
            HostPage {
                lpn,
                skipped,
                bytes,
                is_whole: bytes == self.mapped_size,
                content: self.content_of(lpn),
                sender: self.sender,
            }
        })
    }
}
