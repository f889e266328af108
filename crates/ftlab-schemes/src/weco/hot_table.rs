//! Which of a victim's live pages are likely to be rewritten soon.

use ftlab_core::settings;
use ftlab_core::settings::About;
use ftlab_core::table::Lru;
use ftlab_ftl::gc::{Page, Placement, PlacementPolicy, Reclaimed};
use ftlab_nand::{Lpn, Tally};

/// Table I of the paper.
const ENTRY_BYTES: u64 = 16;

/// The streams of copies; the host's writes have the first.
const HOT: usize = 1;
const COLD: usize = 2;

settings!(HOT_TABLE: HotTableSettings, "weco." => {
    /// Entries in the hot page table.
    table_size: u64 = "400", Count(1, 1 << 22);
});

pub const BY_HOT_TABLE: Placement = Placement {
    has_history: true,
    ..Placement::new(
        About::new("weco", "Hot copies and cold ones are kept apart.").owning(&[&HOT_TABLE]),
        |_| 3,
        |settings, _| Box::new(WecoTable::new(settings[HOT_TABLE].table_size)),
    )
};

/// WECO's hot page table.
pub struct WecoTable {
    size: u64,
    /// Writes of each of the most recently written pages, and their sum.
    writes: Lru<u64>,
    total: u64,
}

impl WecoTable {
    pub fn new(size: u64) -> Self {
        Self {
            size,
            writes: Lru::default(),
            total: 0,
        }
    }

    #[inline]
    pub fn note_write(&mut self, lpn: Lpn) {
        self.total += 1;
        if let Some(writes) = self.writes.touch(lpn.0) {
            *writes += 1;
            return;
        }
        if self.writes.len() == self.size {
            self.total -= self.writes.pop_oldest().unwrap_or(0);
        }
        self.writes.insert(lpn.0, 1);
    }

    /// Equation 2 divides by the table's size, however few entries it holds.
    #[inline]
    pub fn is_hot(&self, lpn: Lpn) -> bool {
        self.writes
            .get(lpn.0)
            .is_some_and(|&writes| writes * self.size >= self.total)
    }
}

impl PlacementPolicy for WecoTable {
    fn place_write(&mut self, page: Page, _: &mut Tally) -> usize {
        self.note_write(page.lpn);
        0
    }

    fn place_copy(&mut self, page: Page, _: Reclaimed, _: &mut Tally) -> usize {
        if self.is_hot(page.lpn) { HOT } else { COLD }
    }

    fn ram_bytes(&self) -> u64 {
        self.size * ENTRY_BYTES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hot_after(size: u64, writes: &[u64]) -> Vec<u64> {
        let mut table = WecoTable::new(size);
        writes.iter().for_each(|&lpn| table.note_write(Lpn(lpn)));
        (0..10).filter(|&lpn| table.is_hot(Lpn(lpn))).collect()
    }

    #[test]
    fn a_page_is_hot_from_the_average_over_the_whole_table() {
        // Counts of 3, 2 and 1: the average is 2 in a table of 3, and 1 in a table of 6.
        let writes = [1, 1, 1, 2, 2, 3];
        assert_eq!(hot_after(3, &writes), [1, 2]);
        assert_eq!(hot_after(6, &writes), [1, 2, 3]);
    }

    #[test]
    fn the_least_recently_written_page_leaves_with_its_count() {
        // Page 1 leaves for page 4, so the counts are 2, 1 and 1, and the average 4/3.
        assert_eq!(hot_after(3, &[1, 1, 1, 2, 2, 3, 4]), [2]);
    }
}
