//! Free slot numbers, handed out in a rising sweep so that work issued together lies together.

#[derive(Default)]
pub(super) struct Slots {
    /// One bit for each free slot.
    free: Vec<u64>,
    word: usize,
    taken: usize,
}

impl Slots {
    #[inline]
    pub fn take(&mut self) -> u32 {
        self.taken += 1;
        loop {
            let slots = self.free.len() * 64;
            match self.free.get_mut(self.word) {
                Some(0) => self.word += 1,
                Some(bits) => {
                    let bit = bits.trailing_zeros();
                    *bits &= *bits - 1;
                    return self.word as u32 * 64 + bit;
                }
                // A sweep that would find under a quarter of the slots free is not worth making.
                None if self.taken * 4 > slots * 3 => self.free.push(u64::MAX),
                None => self.word = 0,
            }
        }
    }

    pub fn is_taken(&self, slot: u32) -> bool {
        self.free[slot as usize / 64] >> (slot % 64) & 1 == 0
    }

    #[inline]
    pub fn give_back(&mut self, slot: u32) {
        self.taken -= 1;
        self.free[slot as usize / 64] |= 1 << (slot % 64);
    }
}
