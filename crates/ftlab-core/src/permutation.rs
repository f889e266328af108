//! A shuffle of the numbers below a count, which needs no table and can be undone.

/// Odd, so that multiplying by one is reversible.
const MULTIPLIERS: [u64; 3] = [
    0x9e37_79b9_7f4a_7c15,
    0xbf58_476d_1ce4_e5b9,
    0x94d0_49bb_1331_11eb,
];
const INVERSES: [u64; 3] = [
    inverse(MULTIPLIERS[0]),
    inverse(MULTIPLIERS[1]),
    inverse(MULTIPLIERS[2]),
];

/// Modulo 2⁶⁴. Each step of Newton's method doubles the bits that are right, from three.
const fn inverse(odd: u64) -> u64 {
    let (mut guess, mut bits) = (odd, 3);
    while bits < u64::BITS {
        guess = guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess)));
        bits *= 2;
    }
    guess
}

#[derive(Clone, Copy, Debug)]
pub struct Permutation {
    count: u64,
    mask: u64,
    shift: u32,
    keys: [u64; 3],
}

impl Permutation {
    /// The one that scatters the generators' popular addresses. `count` must be positive.
    #[inline]
    pub fn fixed(count: u64) -> Self {
        let bits = (u64::BITS - (count - 1).leading_zeros()).max(1);
        Self {
            count,
            mask: u64::MAX >> (u64::BITS - bits),
            shift: bits.div_ceil(2),
            keys: [1; 3],
        }
    }

    #[inline]
    pub fn seeded(count: u64, seed: u64) -> Self {
        Self {
            keys: MULTIPLIERS.map(|odd| (seed ^ odd).wrapping_mul(odd).rotate_left(32)),
            ..Self::fixed(count)
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    #[inline]
    pub fn apply(&self, mut index: u64) -> u64 {
        debug_assert!(index < self.count);
        // Each step permutes the numbers up to `mask`. Following the cycle leads back below
        // `count`, in under two turns on average.
        loop {
            for (key, multiplier) in self.keys.into_iter().zip(MULTIPLIERS) {
                index = index.wrapping_add(key).wrapping_mul(multiplier) & self.mask;
                index ^= index >> self.shift;
            }
            if index < self.count {
                return index;
            }
        }
    }

    #[inline]
    pub fn undo(&self, mut image: u64) -> u64 {
        debug_assert!(image < self.count);
        loop {
            for (key, inverse) in self.keys.into_iter().zip(INVERSES).rev() {
                image ^= image >> self.shift;
                image = image.wrapping_mul(inverse).wrapping_sub(key) & self.mask;
            }
            if image < self.count {
                return image;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Permutation;

    #[test]
    fn each_image_is_in_range_and_can_be_undone() {
        for count in (1..70).chain([1000, 4096, 4097]) {
            for it in [Permutation::fixed(count), Permutation::seeded(count, 7)] {
                assert!((0..count).all(|n| it.apply(n) < count && it.undo(it.apply(n)) == n));
            }
        }
    }

    #[test]
    fn spreads_the_first_ranks_evenly() {
        let mut tenths = [0; 10];
        for index in 0..10_000 {
            tenths[(Permutation::fixed(1_000_000).apply(index) / 100_000) as usize] += 1;
        }
        // Binomial, with a mean of 1,000 and a standard deviation of 30.
        assert!(
            tenths.iter().all(|count| (880..1120).contains(count)),
            "{tenths:?}"
        );
    }
}
