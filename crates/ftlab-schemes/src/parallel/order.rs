//! LRU, Parallel-LRU and LParallel-LRU: choosing several entries to evict at once.

use ftlab_core::table::{Chunked, Divisor, Links, List};
use ftlab_ftl::paged::demand::{Entry, Recency, Slot};

use super::{ParallelEviction, ParallelSettings};

pub struct ParallelLru {
    policy: ParallelEviction,
    window: usize,
    entries_per_page: Divisor,
    /// Least recently used first: all entries, and those of each translation page.
    all: List,
    links: Vec<Links>,
    by_page: Chunked<List>,
    page_links: Vec<Links>,
    /// Each slot's translation page, and when it was last used.
    slots: Vec<(u64, u64)>,
    uses: u64,
}

impl ParallelLru {
    pub fn new(settings: &ParallelSettings, entries_per_page: u64, map_pages: u64) -> Self {
        Self {
            policy: settings.eviction,
            window: settings.window as usize,
            entries_per_page: Divisor::new(entries_per_page),
            all: List::default(),
            links: Vec::new(),
            by_page: Chunked::new(map_pages),
            page_links: Vec::new(),
            slots: Vec::new(),
            uses: 0,
        }
    }

    /// Algorithm 5 of the paper: takes `count` entries out of the order, and adds them to `victims`.
    pub fn take_victims(&mut self, count: usize, victims: &mut Vec<Slot>) {
        // The latest use at which an entry may still leave with an older one of its page.
        let latest = match self.policy {
            ParallelEviction::LimitedParallelLru if count > 1 => {
                let window = self.all.iter(&self.links).take(self.window);
                window.last().map_or(0, |slot| self.slots[slot as usize].1)
            }
            ParallelEviction::ParallelLru => u64::MAX,
            _ => 0,
        };
        let mut page = None;
        for _ in 0..count {
            let mate = page.and_then(|page| self.by_page.value(page).front());
            let mate = mate.filter(|&slot| self.slots[slot as usize].1 <= latest);
            let Some(slot) = mate.or(self.all.front()) else {
                return;
            };
            page = Some(self.unlink(slot));
            victims.push(slot);
        }
    }

    /// Gives the entry's translation page.
    #[inline]
    pub fn unlink(&mut self, slot: Slot) -> u64 {
        let (page, _) = self.slots[slot as usize];
        self.all.remove(&mut self.links, slot);
        self.by_page.entry(page).remove(&mut self.page_links, slot);
        page
    }
}

impl Recency for ParallelLru {
    #[inline]
    fn insert(&mut self, slot: Slot, entry: &Entry) {
        if slot as usize == self.slots.len() {
            self.slots.push((0, 0));
            self.links.push(Links::default());
            self.page_links.push(Links::default());
        }
        self.uses += 1;
        let (page, _) = self.entries_per_page.split(entry.lpn.0);
        self.slots[slot as usize] = (page, self.uses);
        self.all.push_back(&mut self.links, slot);
        self.by_page
            .entry(page)
            .push_back(&mut self.page_links, slot);
    }

    #[inline]
    fn touch(&mut self, slot: Slot, entry: &Entry) {
        self.unlink(slot);
        self.insert(slot, entry);
    }

    fn remove(&mut self, slot: Slot, _: &Entry) {
        self.unlink(slot);
    }

    fn victim(&mut self) -> Option<Slot> {
        self.all.front()
    }
}

/// The paper's tables: a cache of 8 entries, 4 to a translation page, evicting 4 at a time.
#[cfg(test)]
mod tests {
    use super::*;
    use ftlab_nand::Lpn;

    struct Cache {
        order: ParallelLru,
        /// By slot. Each load takes a new one.
        pages: Vec<u64>,
    }

    impl Cache {
        fn new(eviction: ParallelEviction, newest_first: [u64; 8]) -> Self {
            let settings = ParallelSettings {
                eviction,
                window: 4,
                ..Default::default()
            };
            let mut cache = Self {
                order: ParallelLru::new(&settings, 4, 8),
                pages: Vec::new(),
            };
            cache.access(newest_first.into_iter().rev());
            cache
        }

        fn access(&mut self, pages: impl IntoIterator<Item = u64>) {
            for page in pages {
                let entry = Entry {
                    lpn: Lpn(page),
                    ..Entry::default()
                };
                let mut cached = self.order.all.iter(&self.order.links);
                let found = cached.find(|&slot| self.pages[slot as usize] == page);
                drop(cached);
                match found {
                    Some(slot) => self.order.touch(slot, &entry),
                    None => {
                        self.order.insert(self.pages.len() as Slot, &entry);
                        self.pages.push(page);
                    }
                }
            }
        }

        fn pages_in(&self, slots: impl Iterator<Item = Slot>) -> Vec<u64> {
            slots.map(|slot| self.pages[slot as usize]).collect()
        }

        /// Checks one row: the cache, newest first, and the victims in any order.
        fn row(&mut self, status: [u64; 8], mut evicted: [u64; 4]) {
            let mut cached = self.pages_in(self.order.all.iter(&self.order.links));
            cached.reverse();
            assert_eq!(cached, status);
            let mut victims = Vec::new();
            self.order.take_victims(4, &mut victims);
            let mut victims = self.pages_in(victims.into_iter());
            victims.sort_unstable();
            evicted.sort_unstable();
            assert_eq!(victims, evicted);
        }
    }

    const TABLE_1_START: [u64; 8] = [15, 17, 9, 0, 16, 12, 8, 4];
    const TABLE_2_START: [u64; 8] = [14, 13, 12, 4, 3, 2, 1, 0];

    fn table_1(eviction: ParallelEviction, rows: [([u64; 8], [u64; 4]); 4]) {
        let accesses: [&[u64]; 4] = [
            &[],
            &[3, 4, 1, 2],
            &[8, 4, 9, 1, 10, 12],
            &[12, 16, 10, 8, 11, 13],
        ];
        let mut cache = Cache::new(eviction, TABLE_1_START);
        for (before, (status, evicted)) in accesses.into_iter().zip(rows) {
            cache.access(before.iter().copied());
            cache.row(status, evicted);
        }
    }

    #[test]
    fn table_1_lru() {
        table_1(
            ParallelEviction::Lru,
            [
                (TABLE_1_START, [16, 12, 8, 4]),
                ([2, 1, 4, 3, 15, 17, 9, 0], [15, 17, 9, 0]),
                ([12, 10, 1, 9, 4, 8, 2, 3], [4, 8, 2, 3]),
                ([13, 11, 8, 10, 16, 12, 1, 9], [16, 12, 1, 9]),
            ],
        );
    }

    #[test]
    fn table_1_parallel_lru() {
        table_1(
            ParallelEviction::ParallelLru,
            [
                (TABLE_1_START, [12, 8, 9, 4]),
                ([2, 1, 4, 3, 15, 17, 0, 16], [0, 3, 16, 17]),
                ([12, 10, 1, 9, 4, 8, 2, 15], [2, 1, 15, 12]),
                ([13, 11, 8, 10, 16, 12, 9, 4], [9, 10, 8, 4]),
            ],
        );
    }

    #[test]
    fn table_2_parallel_lru() {
        let mut cache = Cache::new(ParallelEviction::ParallelLru, TABLE_2_START);
        cache.row(TABLE_2_START, [3, 2, 1, 0]);
        cache.access([5, 6, 7, 8]);
        cache.row([8, 7, 6, 5, 14, 13, 12, 4], [4, 5, 6, 7]);
        cache.access([4, 5, 6, 7]);
        cache.row([7, 6, 5, 4, 8, 14, 13, 12], [8, 12, 13, 14]);
    }

    /// The table's last row evicts one entry from a cache that is not full, which no rule gives.
    #[test]
    fn table_2_limited_parallel_lru() {
        let mut cache = Cache::new(ParallelEviction::LimitedParallelLru, TABLE_2_START);
        cache.row(TABLE_2_START, [3, 2, 1, 0]);
        cache.access([5, 6, 7, 8]);
        cache.row([8, 7, 6, 5, 14, 13, 12, 4], [12, 13, 14, 4]);
    }
}
