//! Finding a logical page's slot in the cache.

use ftlab_core::table::{Adaptive, CHUNK, ask_for_huge_pages, most_stored};
use ftlab_nand::Lpn;
use prefetch_index::prefetch_index;

use super::Slot;

/// Up to this many logical pages for each cached entry, an array of all of them is worth its memory.
const MOST_PAGES_PER_ENTRY: u64 = 32;

pub enum Index {
    /// One more than each page's slot.
    Array(Adaptive<u32>),
    Hash(Hashed),
}

fn bits_of(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}

impl Index {
    fn is_array(capacity: u64, logical_pages: u64) -> bool {
        let fits_a_bucket = bits_of(logical_pages) + bits_of(capacity) <= u64::BITS;
        logical_pages <= capacity * MOST_PAGES_PER_ENTRY || !fits_a_bucket
    }

    /// Bytes of this machine's memory that an array takes, if one is used, for so many insertions.
    pub fn array_memory(capacity: u64, logical_pages: u64, inserted: u64) -> u64 {
        if !Self::is_array(capacity, logical_pages) {
            return 0;
        }
        let reached = inserted.saturating_mul(CHUNK);
        let stored = most_stored(logical_pages, 4, reached);
        4 * (stored + logical_pages / CHUNK)
    }

    /// `capacity` is the most entries that it will ever hold.
    pub fn new(capacity: u64, logical_pages: u64) -> Self {
        match Self::is_array(capacity, logical_pages) {
            true => Self::Array(Adaptive::new(logical_pages)),
            false => Self::Hash(Hashed::new(bits_of(logical_pages))),
        }
    }

    #[inline(always)]
    pub fn get(&self, lpn: Lpn) -> Option<Slot> {
        match self {
            Self::Array(slots) => slots.value(lpn.0).checked_sub(1),
            Self::Hash(slots) => slots.get(lpn),
        }
    }

    /// Only for a page that has no slot.
    #[inline(always)]
    pub fn insert(&mut self, lpn: Lpn, slot: Slot) {
        match self {
            Self::Array(slots) => *slots.entry(lpn.0) = slot + 1,
            Self::Hash(slots) => slots.insert(lpn, slot),
        }
    }

    /// Only for a page that has one.
    #[inline(always)]
    pub fn remove(&mut self, lpn: Lpn) {
        match self {
            Self::Array(slots) => *slots.entry(lpn.0) = 0,
            Self::Hash(slots) => slots.remove(lpn),
        }
    }

    /// Hints that a page is needed soon.
    #[inline(always)]
    pub fn prefetch(&self, lpn: Lpn) {
        match self {
            Self::Array(slots) => slots.prefetch(lpn.0),
            Self::Hash(slots) => prefetch_index(&slots.buckets, slots.home(lpn.0)),
        }
    }

    /// A page's slot, or any number where making sure would cost much: for hints.
    #[inline(always)]
    pub fn guess(&self, lpn: Lpn) -> Slot {
        match self {
            Self::Array(slots) => slots.value(lpn.0).saturating_sub(1),
            Self::Hash(slots) => slots.slot_in(slots.buckets[slots.home(lpn.0)]),
        }
    }
}

/// Linear probing, at most a quarter full. The library's table can't prefetch, and a look-up in a
/// large cache would wait for memory twice.
pub struct Hashed {
    /// The slot, above one more than the page; 0 is empty.
    buckets: Vec<u64>,
    page_bits: u32,
    shift: u32,
    len: usize,
}

impl Hashed {
    const FIRST_BITS: u32 = 6;

    fn new(page_bits: u32) -> Self {
        Self {
            buckets: vec![0; 1 << Self::FIRST_BITS],
            page_bits,
            shift: u64::BITS - Self::FIRST_BITS,
            len: 0,
        }
    }

    #[inline(always)]
    fn home(&self, page: u64) -> usize {
        // Folding first keeps any stride from landing on a few buckets.
        let mixed = page.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> self.shift) as usize
    }

    #[inline(always)]
    fn page_in(&self, bucket: u64) -> u64 {
        (bucket & ((1 << self.page_bits) - 1)).wrapping_sub(1)
    }

    #[inline(always)]
    fn slot_in(&self, bucket: u64) -> Slot {
        (bucket >> self.page_bits) as Slot
    }

    #[inline(always)]
    fn after(&self, place: usize) -> usize {
        (place + 1) & (self.buckets.len() - 1)
    }

    /// The bucket that holds the page, or the empty one that would.
    #[inline(always)]
    fn place_of(&self, page: u64) -> usize {
        let mut place = self.home(page);
        while self.buckets[place] != 0 && self.page_in(self.buckets[place]) != page {
            place = self.after(place);
        }
        place
    }

    #[inline(always)]
    fn get(&self, lpn: Lpn) -> Option<Slot> {
        let bucket = self.buckets[self.place_of(lpn.0)];
        (bucket != 0).then(|| self.slot_in(bucket))
    }

    #[inline(always)]
    fn insert(&mut self, lpn: Lpn, slot: Slot) {
        if self.len * 4 >= self.buckets.len() {
            self.grow();
        }
        self.len += 1;
        let place = self.place_of(lpn.0);
        self.buckets[place] = u64::from(slot) << self.page_bits | (lpn.0 + 1);
    }

    #[cold]
    fn grow(&mut self) {
        let mut buckets = vec![0; 2 * self.buckets.len()];
        ask_for_huge_pages(&mut buckets);
        self.shift -= 1;
        for bucket in std::mem::replace(&mut self.buckets, buckets) {
            if bucket != 0 {
                let place = self.place_of(self.page_in(bucket));
                self.buckets[place] = bucket;
            }
        }
    }

    /// Later buckets move back into the gap, unless that is before their home.
    #[inline(always)]
    fn remove(&mut self, lpn: Lpn) {
        self.len -= 1;
        let mut gap = self.place_of(lpn.0);
        let (mut place, mask) = (self.after(gap), self.buckets.len() - 1);
        while self.buckets[place] != 0 {
            let home = self.home(self.page_in(self.buckets[place]));
            if place.wrapping_sub(home) & mask >= place.wrapping_sub(gap) & mask {
                self.buckets[gap] = self.buckets[place];
                gap = place;
            }
            place = self.after(place);
        }
        self.buckets[gap] = 0;
    }
}

#[cfg(test)]
mod tests {
    use ftlab_core::Rng;

    use super::*;

    #[test]
    fn the_hash_table_agrees_with_an_array_up_to_the_widest_numbers() {
        const CAPACITY: u64 = (1 << 26) - 1;
        let (mut rng, pages) = (Rng::new(1, 0), 1 << 37);
        let mut index = Index::new(CAPACITY, pages);
        assert!(matches!(index, Index::Hash(_)));
        let page = |number: usize| Lpn(pages - 1 - number as u64 * 1024);
        let mut expected = [None; 500];
        for _ in 0..20_000 {
            let number = rng.below(500) as usize;
            assert_eq!(index.get(page(number)), expected[number]);
            if expected[number].take().is_some() {
                index.remove(page(number));
            } else {
                let slot = *expected[number].insert(rng.below(CAPACITY) as Slot);
                index.insert(page(number), slot);
            }
        }
    }
}
