//! One pool: its free segments, its open ones, and its candidates for collection.

use std::collections::{BTreeSet, VecDeque};

use ftlab_core::Rng;
use ftlab_core::settings::{SEED, Settings};
use ftlab_nand::Fill;
use serde::{Deserialize, Serialize};

use super::slc::Cached;
use super::victim::{Among, Candidate, VictimPolicy};
use super::wear::{ByWear, minds_wear};
use super::{PLACEMENT, Provision};

/// Data and translation pages fill separate segments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Class {
    #[default]
    Data,
    Map,
}

/// Each has an open segment of its own in every pool: the placement policy's first, the map's, the
/// policy's others, and last that of static levelling's copies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stream(pub u16);

impl Stream {
    pub const FIRST: Self = Self(0);
    pub const MAP: Self = Self(1);

    /// One of the placement policy's.
    #[inline]
    pub fn data(number: usize) -> Self {
        Self((number + usize::from(number > 0)) as u16)
    }

    /// Its segment is the worn victim that set the levelling off.
    pub fn levelled(provision: &Provision) -> Self {
        Self::data(provision.streams)
    }

    /// The SLC cache's, which is not among [`Self::all`].
    pub fn slc(provision: &Provision) -> Self {
        Self(Self::levelled(provision).0 + 1)
    }

    pub fn all(provision: &Provision) -> impl Iterator<Item = Self> + use<> {
        (0..=Self::levelled(provision).0).map(Self)
    }

    /// Its number for the placement policy, to which levelled copies count as of its last stream.
    pub fn number(self, provision: &Provision) -> usize {
        self.index().saturating_sub(1).min(provision.streams - 1)
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline(always)]
    pub fn class(self) -> Class {
        match self {
            Self::MAP => Class::Map,
            _ => Class::Data,
        }
    }
}

/// Aligned, so that one prefetch brings all of it.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Segment {
    pub live: u32,
    pub erases: u32,
    pub stream: Stream,
    /// Its place in the order in which its pool's segments became full; 0 while free, open or a victim.
    pub sealed: u64,
    /// Whether it is among its pool's `untold`.
    pub is_untold: bool,
}

/// The segment that a stream of writes is filling.
#[derive(Clone, Copy)]
pub(super) struct Open {
    pub row: u64,
    pub written: u64,
}

pub struct Pool {
    /// Rows that have never been written.
    fresh: std::ops::Range<u64>,
    /// Reused oldest first, which spreads wear.
    erased: VecDeque<u32>,
    pub(super) free: u64,
    pub(super) map_segments: u64,
    pub(super) cached: Cached,
    /// By stream.
    pub(super) open: Box<[Option<Open>]>,
    /// By class.
    pub(super) live: [u64; 2],
    sealed: u64,
    /// Full segments that have a dead page: all of them, and the translation segments alone.
    pub(super) candidates: Box<dyn VictimPolicy>,
    pub(super) map_candidates: Box<dyn VictimPolicy>,
    /// The rows of full segments whose latest dead pages those policies have yet to hear of.
    pub(super) untold: Vec<u32>,
    pub(super) by_wear: Option<ByWear>,
    /// The row of the victim that last set off static levelling.
    pub(super) worn: u32,
}

/// The data and translation pages that the fill deals to a pool.
fn filled_pages(provision: &Provision, fill: &Fill, pool: u64) -> [u64; 2] {
    // A steady state's segments are entered one by one.
    [fill.data_pages(), fill.map_pages()]
        .map(|pages| pages * u64::from(fill.steady().is_none()))
        .map(|pages| fill.geometry().dealt(pages, provision.pools, pool))
}

impl Segment {
    /// `index` is `row × pools + pool`.
    pub fn filled(provision: &Provision, fill: &Fill, index: u64) -> Self {
        let (row, pool) = (index / provision.pools, index % provision.pools);
        if row < fill.full_rows() {
            return Self {
                live: provision.segment_pages as u32,
                sealed: row + 1,
                ..Self::default()
            };
        }
        let (stream, rows_before) = match row.checked_sub(fill.first_map_row(pool)) {
            Some(map_row) => (Stream::MAP, map_row),
            None => (Stream::FIRST, row),
        };
        let pages = filled_pages(provision, fill, pool)[stream.class() as usize];
        let left = pages.saturating_sub(rows_before * provision.segment_pages);
        Self {
            live: left.min(provision.segment_pages) as u32,
            erases: 0,
            is_untold: false,
            stream,
            sealed: if left >= provision.segment_pages {
                row + 1
            } else {
                0
            },
        }
    }
}

impl Pool {
    pub(super) fn filled(
        settings: &Settings,
        rows: u64,
        provision: &Provision,
        fill: &Fill,
        pool: u64,
    ) -> Self {
        let segment_pages = provision.segment_pages;
        let live = filled_pages(provision, fill, pool);
        let [data_segments, map_segments] = live.map(|pages| pages.div_ceil(segment_pages));
        let used = data_segments + map_segments;
        let open_after = |first_row: u64, pages: u64| {
            let (row, written) = (first_row + pages / segment_pages, pages % segment_pages);
            (written > 0).then_some(Open { row, written })
        };
        let mut open = Vec::from([open_after(0, live[0]), open_after(data_segments, live[1])]);
        open.resize(Stream::all(provision).count() + 1, None);
        let policy = |class: Class, rows| {
            // The generators and preconditioning draw from lower streams.
            let rng = Rng::new(settings[SEED].seed, (1 << 10) + 2 * pool + class as u64);
            let among = Among {
                pool,
                rows,
                segment_pages,
                rng,
            };
            (settings[PLACEMENT].victims)(settings, among)
        };
        Self {
            fresh: used..rows,
            erased: VecDeque::new(),
            free: rows - used,
            map_segments,
            cached: Cached::default(),
            open: open.into(),
            live,
            sealed: used,
            worn: 0,
            untold: Vec::new(),
            candidates: policy(Class::Data, rows),
            map_candidates: policy(
                Class::Map,
                if provision.map_segments > 0 { rows } else { 0 },
            ),
            by_wear: minds_wear(settings).then(|| ByWear {
                filled: 0..used,
                sealed: BTreeSet::new(),
            }),
        }
    }

    /// Opens a free segment for a stream, if one is left.
    pub(super) fn open_segment(&mut self, stream: Stream) -> Option<Open> {
        let is_levelled = stream.index() + 2 == self.open.len();
        let worn = is_levelled.then(|| self.erased.iter().rposition(|&row| row == self.worn));
        let row = match worn.flatten() {
            Some(place) => self.erased.remove(place).map(u64::from),
            None => self
                .fresh
                .next()
                .or_else(|| self.erased.pop_front().map(u64::from)),
        }?;
        self.free -= 1;
        self.map_segments += u64::from(stream.class() == Class::Map);
        Some(*self.open[stream.index()].insert(Open { row, written: 0 }))
    }

    pub(super) fn give_back(&mut self, row: u32, class: Class) {
        self.erased.push_back(row);
        self.free += 1;
        self.map_segments -= u64::from(class == Class::Map);
    }

    /// Closes a stream's segment, which is full, and gives its place in the order of closing.
    pub(super) fn seal(&mut self, stream: Stream, row: u32, erases: u32) -> u64 {
        self.open[stream.index()] = None;
        if let Some(by_wear) = &mut self.by_wear {
            by_wear.sealed.insert((erases, row));
        }
        self.sealed += 1;
        self.sealed
    }

    /// Tells the policy of a full segment, unless collecting it would gain nothing.
    #[inline(always)]
    pub(super) fn offer(&mut self, row: u32, segment: &Segment, segment_pages: u64, age: u64) {
        let candidate = Candidate {
            row,
            live: segment.live,
            dead: segment_pages as u32 - segment.live,
            erases: segment.erases,
            stream: (segment.stream != Stream::MAP)
                .then(|| segment.stream.index().saturating_sub(1)),
            sealed: segment.sealed,
            changed: age,
        };
        if candidate.dead > 0 {
            self.candidates.update(&candidate);
            if segment.stream.class() == Class::Map {
                self.map_candidates.update(&candidate);
            }
        }
    }

    /// A full segment is about to be emptied.
    pub(super) fn withdraw(&mut self, row: u32, segment: &Segment, segment_pages: u64) {
        if let Some(by_wear) = &mut self.by_wear {
            by_wear.sealed.remove(&(segment.erases, row));
        }
        if u64::from(segment.live) < segment_pages {
            self.candidates.remove(row);
            if segment.stream.class() == Class::Map {
                self.map_candidates.remove(row);
            }
        }
    }
}
