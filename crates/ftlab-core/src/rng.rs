//! Random numbers that are the same on every machine.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};
use xxhash_rust::xxh3::xxh3_64;

/// The project's one seeded generator.
#[derive(Clone, Debug)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    /// Each `stream` of a seed is a sequence of its own. Workloads use the streams below 16.
    pub fn new(seed: u64, stream: u64) -> Rng {
        let pair = u128::from(stream) << 64 | u128::from(seed);
        let key = xxh3_64(&pair.to_le_bytes());
        Rng(Xoshiro256PlusPlus::seed_from_u64(key))
    }

    /// Uniform over `0..n`, without bias; 0 if `n` is 0.
    #[inline]
    pub fn below(&mut self, n: u64) -> u64 {
        // Lemire's method. It is spelt out because `rand` may change its draws between releases.
        loop {
            let product = u128::from(self.0.next_u64()) * u128::from(n);
            let low = product as u64;
            if low >= n || low >= n.wrapping_neg() % n {
                return (product >> 64) as u64;
            }
        }
    }

    /// Uniform over `[0, 1)`, in steps of 2^-53.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }
}
