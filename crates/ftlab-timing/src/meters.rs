//! Stopwatches that add up the time between two tickets.

#[derive(Clone, Copy, Debug)]
pub enum Meter {
    /// A translation waits for room in the cache.
    WriteBack,
    /// A translation waits for its own load.
    Loading,
    /// A translation waits for its turn to load, or for another request's load.
    Waiting,
}

/// Each interval adds its end and takes away its start, so none needs a record of its own.
#[derive(Default)]
pub(crate) struct Meters {
    totals_ns: [i128; 3],
    /// Rises with each restart, so that the ends of older intervals are ignored.
    epoch: u32,
}

impl Meters {
    /// Names one end of an interval, in 30 bits.
    #[inline]
    pub fn mark(&self, meter: Meter, is_end: bool) -> u32 {
        self.epoch << 3 | (meter as u32) << 1 | u32::from(is_end)
    }

    #[inline]
    pub fn reached(&mut self, mark: u32, now: u64) {
        if mark >> 3 == self.epoch {
            let sign = if mark & 1 == 1 { 1 } else { -1 };
            self.totals_ns[(mark >> 1 & 3) as usize] += sign * i128::from(now);
        }
    }

    pub fn restart(&mut self) {
        self.totals_ns = [0; 3];
        self.epoch = (self.epoch + 1) % (1 << 27);
    }

    /// Only once all work has ended.
    pub fn total_ns(&self, meter: Meter) -> f64 {
        self.totals_ns[meter as usize] as f64
    }
}
