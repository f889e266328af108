//! Depths in an LRU stack, in logarithmic time (Bennett and Kruskal, on a Fenwick tree).

/// Each access takes the next ticket. An item's depth is the number of later tickets still held.
#[derive(Default)]
pub(super) struct Stack {
    /// Counts the held tickets; its slot `t` is for ticket `t`, and slot 0 is unused.
    tree: Vec<u32>,
    latest: u32,
    held: u32,
}

impl Stack {
    /// Whether [`Self::renumber`] must come before the next [`Self::push`].
    pub fn is_out_of_tickets(&self) -> bool {
        self.latest as usize + 1 >= self.tree.len()
    }

    /// Puts an item on top, and gives its ticket.
    pub fn push(&mut self) -> u32 {
        self.latest += 1;
        self.add(self.latest, 1);
        self.latest
    }

    /// Takes an item out, and gives the number that were above it.
    pub fn remove(&mut self, ticket: u32) -> u32 {
        let above = self.held - self.held_up_to(ticket);
        self.add(ticket, -1);
        above
    }

    /// Closes the gaps between the held `tickets`, so that memory follows their number.
    pub fn renumber<'a>(&mut self, tickets: impl Iterator<Item = &'a mut u32>) {
        for ticket in tickets {
            *ticket = self.held_up_to(*ticket);
        }
        self.latest = self.held;
        let held = self.held;
        // A slot sums the tickets above its number less its lowest bit; those up to `held` are taken.
        let sum = |slot: u32| slot.min(held) - (slot & slot.wrapping_sub(1)).min(held);
        self.tree.clear();
        self.tree.extend((0..2 * held + 1024).map(sum));
    }

    fn add(&mut self, ticket: u32, change: i32) {
        self.held = self.held.wrapping_add_signed(change);
        let mut slot = ticket as usize;
        while let Some(sum) = self.tree.get_mut(slot) {
            *sum = sum.wrapping_add_signed(change);
            slot += slot & slot.wrapping_neg();
        }
    }

    fn held_up_to(&self, ticket: u32) -> u32 {
        let (mut slot, mut sum) = (ticket as usize, 0);
        while slot > 0 {
            sum += self.tree[slot];
            slot &= slot - 1;
        }
        sum
    }
}
