//! Random places in a job's region, with their sizes.

use ftlab_core::{Op, Permutation, Rng};

use crate::job::Sizes;
use crate::map::Map;
use crate::skew::Skew;
use crate::{Job, Tenant};

enum Order {
    Independent,
    Skewed(Box<Skew>),
    /// Each block once in a pass. With one size, that needs only a key.
    Permuted(u64),
    Mapped(Option<Box<Map>>),
}

pub(crate) struct Scattered {
    order: Order,
    /// The places at which a request can start, and the bytes between them.
    blocks: u64,
    align: u64,
    /// Those that this pass has yet to visit.
    left: u64,
    rng: Rng,
    /// What `rng` goes back to for each pass, if all have one order.
    again: Option<Rng>,
}

impl Scattered {
    pub fn new(job: &Job, tenant: &Tenant, op: Op, rng: Rng, repeats: bool) -> Self {
        let sizes = job.sizes_of(op);
        let align = job.align[op as usize].unwrap_or(sizes.least);
        let blocks = (tenant.size - sizes.least) / align + 1;
        let order = match Skew::new(&job.distribution, blocks, align, tenant.key) {
            Some(skew) => Order::Skewed(skew.into()),
            None if !job.has_map => Order::Independent,
            None if sizes.least == sizes.most => Order::Permuted(0),
            None => Order::Mapped(None),
        };
        Self {
            order,
            blocks,
            align,
            left: 0,
            again: repeats.then(|| rng.clone()),
            rng,
        }
    }

    pub fn is_within_pass(&self) -> bool {
        self.left > 0
    }

    /// An offset in the region, and a size that may pass its end.
    #[inline]
    pub fn next(&mut self, sizes: &Sizes) -> (u64, u64) {
        if self.left == 0 && matches!(self.order, Order::Permuted(_) | Order::Mapped(_)) {
            self.start_pass();
        }
        let (rng, blocks) = (&mut self.rng, self.blocks);
        let mut size = sizes.draw(rng);
        let block = match &mut self.order {
            Order::Independent => rng.below(blocks),
            Order::Skewed(skew) => skew.block(rng),
            Order::Permuted(key) => {
                self.left -= 1;
                let scatter = Permutation::fixed(blocks);
                scatter.apply((scatter.apply(self.left) + *key) % blocks)
            }
            Order::Mapped(map) => {
                let map = map.get_or_insert_with(|| Map::new(blocks).into());
                let (first, count) = map.visit(rng.below(blocks), size.div_ceil(self.align));
                (self.left, size) = (self.left - count, size.min(count * self.align));
                first
            }
        };
        (block * self.align, size)
    }

    #[cold]
    fn start_pass(&mut self) {
        self.rng = self.again.as_ref().unwrap_or(&self.rng).clone();
        self.left = self.blocks;
        self.order = match self.order {
            Order::Permuted(_) => Order::Permuted(self.rng.below(self.blocks)),
            _ => Order::Mapped(None),
        };
    }
}
