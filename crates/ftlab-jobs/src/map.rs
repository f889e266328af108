//! The blocks that a pass has visited, for requests of several sizes.

/// Rows of bits. One in a higher row says that a whole word of the row below is set.
pub(crate) struct Map {
    blocks: u64,
    rows: Vec<Vec<u64>>,
}

impl Map {
    pub fn new(blocks: u64) -> Self {
        let words = |&bits: &u64| (bits > 1).then(|| bits.div_ceil(64));
        let lengths = std::iter::successors(Some(blocks.div_ceil(64)), words);
        let rows = lengths.map(|words| vec![0; words as usize]).collect();
        Self { blocks, rows }
    }

    /// The first clear bit of a row from `from` on, which may lie past the blocks.
    fn first_free(&self, row: usize, from: u64) -> Option<u64> {
        let words = self.rows.get(row)?;
        let (index, free) = match !words.get(from as usize / 64)? & u64::MAX << (from % 64) {
            0 => {
                let index = self.first_free(row + 1, from / 64 + 1)?;
                (index, !words.get(index as usize)?)
            }
            free => (from / 64, free),
        };
        Some(index * 64 + u64::from(free.trailing_zeros()))
    }

    /// Visits up to `most` blocks in a row, from the first free one at or after `from`. Gives the
    /// first and their number. One must be free.
    pub fn visit(&mut self, from: u64, most: u64) -> (u64, u64) {
        let free = |from| self.first_free(0, from).filter(|&it| it < self.blocks);
        let first = free(from).or_else(|| free(0)).unwrap_or(0);
        let mut end = first;
        while end < self.blocks.min(first + most)
            && self.rows[0][end as usize / 64] >> (end % 64) & 1 == 0
        {
            let mut bit = end as usize;
            for row in &mut self.rows {
                row[bit / 64] |= 1 << (bit % 64);
                bit /= 64;
                if row[bit] != u64::MAX {
                    break;
                }
            }
            end += 1;
        }
        (first, end - first)
    }
}
