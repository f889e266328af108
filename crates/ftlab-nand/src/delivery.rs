//! Where the pages of a read go: to the host and its verifier, or to a write buffer in between.

use crate::{Content, Lpn, Tpn};

/// What the verifier is told of.
#[derive(Clone, Copy)]
pub enum Seen {
    Delivered(Lpn, Content),
    MapRead(Tpn, Content),
    MapWritten(Tpn, Content),
}

#[derive(Default)]
pub struct Delivery {
    /// Pages delivered for the current request, and whether any held data.
    pub pages: u64,
    pub has_found: bool,
    /// Counted pages that held nothing.
    pub unwritten: u64,
    /// Only while a write buffer stands in for the host.
    pub(crate) intercepted: Option<Vec<(Lpn, Option<Content>)>>,
    /// Only while verifying.
    pub(crate) seen: Option<Vec<Seen>>,
}

impl Delivery {
    #[inline(always)]
    pub(crate) fn deliver(&mut self, lpn: Lpn, content: Option<Content>) {
        if let Some(intercepted) = &mut self.intercepted {
            return intercepted.push((lpn, content));
        }
        self.pages += 1;
        self.has_found |= content.is_some();
        self.unwritten += u64::from(content.is_none());
        self.witness(Seen::Delivered(lpn, content.unwrap_or_default()));
    }

    #[inline(always)]
    pub(crate) fn witness(&mut self, event: Seen) {
        if let Some(seen) = &mut self.seen {
            seen.push(event);
        }
    }

    /// Whether the current request is a read of pages that all hold nothing.
    #[inline]
    pub fn found_nothing(&self) -> bool {
        self.pages > 0 && !self.has_found
    }
}
