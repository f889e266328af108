//! The times of one batch at a glance, which spare its users a look at each request.

use ftlab_core::Request;

#[derive(Clone, Copy)]
pub(crate) struct Outline {
    pub earliest_ns: u64,
    pub latest_ns: u64,
    pub is_sorted: bool,
}

impl Outline {
    /// `None` for an empty batch.
    pub fn of(batch: &[Request]) -> Option<Outline> {
        let (first, last) = (batch.first()?.arrival_ns, batch.last()?.arrival_ns);
        let is_sorted = (batch.iter().zip(&batch[1..])).fold(true, |sorted, (a, b)| {
            sorted & (a.arrival_ns <= b.arrival_ns)
        });
        let (earliest_ns, latest_ns) = match is_sorted {
            true => (first, last),
            false => batch.iter().fold((first, last), |range, request| {
                widened(range, (request.arrival_ns, request.arrival_ns))
            }),
        };
        Some(Outline {
            earliest_ns,
            latest_ns,
            is_sorted,
        })
    }

    pub fn range_ns(&self) -> (u64, u64) {
        (self.earliest_ns, self.latest_ns)
    }
}

pub(super) fn widened(range: (u64, u64), by: (u64, u64)) -> (u64, u64) {
    (range.0.min(by.0), range.1.max(by.1))
}
