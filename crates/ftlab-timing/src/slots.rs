//! Free slot numbers, handed out in a rising sweep so that work issued together lies together.

#[derive(Default)]
pub(crate) struct Slots {
    /// One bit for each free slot, but those at hand.
    free: Vec<u64>,
    /// The free slots of one word, and the first slot of that word.
    at_hand: u64,
    base: u32,
    next_word: usize,
    taken: u64,
}

impl Slots {
    /// `None` until [`Self::refill`] has found more.
    #[inline(always)]
    pub fn take(&mut self) -> Option<u32> {
        let bit = std::num::NonZero::new(self.at_hand)?.trailing_zeros();
        self.at_hand &= self.at_hand - 1;
        self.taken += 1;
        Some(self.base + bit)
    }

    /// Gives the number of slots that there are now.
    pub fn refill(&mut self) -> usize {
        while self.at_hand == 0 {
            let slots = self.free.len() as u64 * 64;
            match self.free.get_mut(self.next_word) {
                Some(bits) => {
                    (self.at_hand, self.base) = (std::mem::take(bits), self.next_word as u32 * 64);
                    self.next_word += 1;
                }
                // A sweep that would find under a quarter of the slots free is not worth making.
                None if self.taken * 4 >= slots * 3 => self.free.push(u64::MAX),
                None => self.next_word = 0,
            }
        }
        self.free.len() * 64
    }

    #[inline]
    pub fn taken(&self) -> u64 {
        self.taken
    }

    pub fn is_taken(&self, slot: u32) -> bool {
        let at_hand = self.at_hand * u64::from(slot / 64 == self.base / 64);
        (self.free[slot as usize / 64] | at_hand) >> (slot % 64) & 1 == 0
    }

    #[inline(always)]
    pub fn give_back(&mut self, slot: u32) {
        self.taken -= 1;
        self.free[slot as usize / 64] |= 1 << (slot % 64);
    }

    /// The slot is neither counted as taken nor handed out again.
    #[cold]
    pub fn retire(&mut self) {
        self.taken -= 1;
    }
}
