//! All that ageing leaves behind on a drive that keeps no map in flash, apart from any scheme.

use ftlab_nand::{Geometry, Lpn, Ppn};
use serde::{Deserialize, Serialize};

use crate::gc::pool::Stream;

pub struct Image {
    pub segments: Segments,
    pub owners: Owners,
}

/// What collection knows.
#[derive(Serialize, Deserialize)]
pub struct Segments {
    /// Host pages written.
    pub(super) age: u64,
    /// For each stream, the pool that takes the next.
    pub(super) turns: Vec<usize>,
    /// In each pool: the full segments, oldest first; the open ones; the free, in order of reuse.
    pub(super) pools: Vec<Vec<LaidSegment>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct LaidSegment {
    pub row: u32,
    pub erases: u32,
    pub stream: Stream,
    pub state: State,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum State {
    Free,
    Open {
        written: u64,
    },
    /// With the age at which it last lost a page, if the victim policy minds.
    Full {
        changed: Option<u64>,
    },
}

/// For each physical page, one more than the logical page that lives there, or 0. Little-endian,
/// in as few bytes as the device needs, so that it is stored as it is.
pub struct Owners {
    bytes: Vec<u8>,
    width: usize,
}

impl Owners {
    /// So that the last page too can be read as a whole word.
    const PADDING: usize = size_of::<u64>();

    pub fn new(geometry: &Geometry) -> Self {
        Self {
            bytes: vec![0; Self::size(geometry) as usize],
            width: Self::width(geometry),
        }
    }

    fn width(geometry: &Geometry) -> usize {
        geometry.logical_pages().max(1).ilog2() as usize / 8 + 1
    }

    pub fn size(geometry: &Geometry) -> u64 {
        geometry.raw_pages() * Self::width(geometry) as u64 + Self::PADDING as u64
    }

    /// `None` past the device's end too.
    #[inline]
    pub fn get(&self, ppn: Ppn) -> Option<Lpn> {
        let word = self
            .bytes
            .get(ppn.0 as usize * self.width..)?
            .first_chunk()?;
        let stored = u64::from_le_bytes(*word) & (u64::MAX >> (64 - 8 * self.width));
        stored.checked_sub(1).map(Lpn)
    }

    /// Only once for each page.
    #[inline]
    pub(super) fn set(&mut self, ppn: Ppn, lpn: Lpn) {
        if let Some(word) = self.bytes[ppn.0 as usize * self.width..].first_chunk_mut() {
            *word = (u64::from_le_bytes(*word) | (lpn.0 + 1)).to_le_bytes();
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ftlab_core::settings::Settings;
    use ftlab_nand::GEOMETRY;

    #[test]
    fn the_last_logical_page_fits_at_each_border_of_the_width() {
        for (pages, width) in [(255, 1), (256, 2), (65_535, 2), (65_536, 3)] {
            let mut settings = Settings::default();
            settings.declare(ftlab_nand::TABLES);
            (settings[GEOMETRY].blocks, settings[GEOMETRY].capacity) = (None, Some(pages * 4096));
            let geometry = Geometry::new(&settings, true).unwrap();
            let (mut owners, last) = (Owners::new(&geometry), geometry.raw_pages() - 1);
            owners.set(Ppn(last), Lpn(pages - 1));
            owners.set(Ppn(last - 1), Lpn(0));
            let found = [last - 2, last - 1, last, last + 1].map(|ppn| owners.get(Ppn(ppn)));
            assert_eq!(found, [None, Some(Lpn(0)), Some(Lpn(pages - 1)), None]);
            assert_eq!(owners.width, width);
        }
    }
}
