//! A fixed permutation that needs no table, so that popular addresses aren't neighbours.

/// Odd, so that multiplying by one is reversible.
const MULTIPLIERS: [u64; 3] = [
    0x9e37_79b9_7f4a_7c15,
    0xbf58_476d_1ce4_e5b9,
    0x94d0_49bb_1331_11eb,
];

/// Maps `0..count` onto itself, one to one.
#[inline]
pub fn scatter(mut index: u64, count: u64) -> u64 {
    debug_assert!(index < count);
    let bits = (u64::BITS - (count - 1).leading_zeros()).max(1);
    let mask = u64::MAX >> (u64::BITS - bits);
    // Each step permutes the numbers of `bits` bits. Following the cycle leads back below
    // `count`, in under two turns on average.
    loop {
        for multiplier in MULTIPLIERS {
            index = index.wrapping_add(1).wrapping_mul(multiplier) & mask;
            index ^= index >> bits.div_ceil(2);
        }
        if index < count {
            return index;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::scatter;

    #[test]
    fn is_a_permutation() {
        for count in (1..70).chain([1000, 4096, 4097]) {
            let mut images: Vec<_> = (0..count).map(|index| scatter(index, count)).collect();
            images.sort_unstable();
            assert!(images.into_iter().eq(0..count), "{count}");
        }
    }

    #[test]
    fn spreads_the_first_ranks_evenly() {
        let mut tenths = [0; 10];
        for index in 0..10_000 {
            tenths[(scatter(index, 1_000_000) / 100_000) as usize] += 1;
        }
        // Binomial, with a mean of 1,000 and a standard deviation of 30.
        assert!(
            tenths.iter().all(|count| (880..1120).contains(count)),
            "{tenths:?}"
        );
    }
}
