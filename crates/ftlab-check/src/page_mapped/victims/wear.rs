//! The choices that wear takes part in: WECO's score, and static levelling.

use ftlab_nand::{Cause, OpKind, Operation};

use super::{Oracle, Segment};

#[derive(Default)]
pub(super) struct Wear {
    k_epsilon: f64,
    threshold: Option<u64>,
    /// Only a host page write may have a segment moved for its wear alone, and only one.
    pub is_writing: bool,
    pub has_moved: bool,
    /// By WECO, and by static levelling.
    pub moved: [u64; 2],
    /// The pool and row that levelling must move next.
    due: Option<(usize, usize)>,
    /// Those that it may: the log doesn't tell the map collections that it follows from the others.
    allowed: Vec<(usize, usize)>,
    /// Those of the latest victim of collection.
    victim_erases: u64,
}

impl Wear {
    pub fn new(k_epsilon: f64, threshold: Option<u64>) -> Self {
        Self {
            k_epsilon,
            threshold,
            ..Self::default()
        }
    }

    fn may_move(&self) -> bool {
        self.is_writing && !self.has_moved
    }

    pub fn note_move(&mut self, op: &Operation) {
        assert!(self.may_move(), "moved for wear out of turn: {op:#?}");
        // A dead segment is erased without a copy, and doesn't count.
        self.has_moved = op.kind != OpKind::Erase;
        self.moved[usize::from(op.cause == Cause::WearLevelling)] += 1;
    }
}

impl Oracle {
    /// WECO's λ and εmax, from the extremes of wear over the whole device.
    fn weights(&self) -> (f64, u64) {
        let erases = || self.pools.iter().flatten().map(|segment| segment.erases);
        let (least, most) = (erases().min().unwrap_or(0), erases().max().unwrap_or(0));
        let lambda = match most - least {
            0 => 0.0,
            spread => 2.0 / (1.0 + (self.wear.k_epsilon / spread as f64).exp()),
        };
        (lambda, most)
    }

    /// Equation 1 of the paper.
    pub(super) fn weco_score(&self) -> impl Fn(&Segment) -> f64 + use<> {
        let (lambda, most) = self.weights();
        let pages = self.segment_pages as f64;
        move |segment| {
            (1.0 - lambda) * (segment.live as f64 / pages)
                + lambda * (segment.erases as f64 / (1 + most) as f64)
        }
    }

    /// The least worn of the pool's full segments that are `wanted`, the lowest row among equals.
    fn least_worn(&self, pool: usize, wanted: impl Fn(&Segment) -> bool) -> Option<usize> {
        let segments = self.pools[pool].iter().enumerate();
        let full = segments
            .filter(|(_, segment)| segment.written == self.segment_pages && wanted(segment));
        Some(full.min_by_key(|(_, segment)| segment.erases)?.0)
    }

    /// A segment with no dead page that WECO scores below the `best` of those that have one.
    pub(super) fn full_winner(&self, pool: usize, best: &[usize]) -> Option<usize> {
        if self.policy != "weco" || !self.wear.may_move() {
            return None;
        }
        let row = self.least_worn(pool, |segment| segment.live == self.segment_pages)?;
        let (score, segments) = (self.weco_score(), &self.pools[pool]);
        (score(&segments[row]) < score(&segments[*best.first()?])).then_some(row)
    }

    /// WECO closes the open segments, other than the host's, that all full ones have passed in wear.
    pub(super) fn close_stale(&mut self, pool: usize) {
        let least = self.least_worn(pool, |_| true);
        if let Some(row) = least.filter(|_| self.policy == "weco" && self.weights().0 > 0.0) {
            let least = self.pools[pool][row].erases;
            for segment in &mut self.pools[pool] {
                if segment.written > 0 && !segment.takes_host_writes && segment.erases < least {
                    segment.written = self.segment_pages;
                }
            }
        }
    }

    /// A segment has been emptied, and has now had so many erases.
    pub(super) fn note_erase(&mut self, pool: usize, erases: u64, cause: Cause) {
        if cause != Cause::WearLevelling {
            self.wear.victim_erases = erases;
        }
        if let Some(threshold) = self.wear.threshold.filter(|_| self.wear.may_move())
            && let Some(row) = self.least_worn(pool, |_| true)
            && self.wear.victim_erases > self.pools[pool][row].erases + threshold
        {
            match cause {
                Cause::DataCollection | Cause::WearLevelling => self.wear.due = Some((pool, row)),
                _ => self.wear.allowed.push((pool, row)),
            }
        }
    }

    /// Only map collections, for room, may come between a victim and the levelling that it sets off.
    pub(super) fn judge_levelling(&mut self, op: &Operation) {
        if op.cause == Cause::MapCollection {
            return;
        }
        let (due, place) = (self.wear.due.take(), self.place(op.block));
        let segment = &mut self.pools[place.0][place.1];
        if op.cause == Cause::WearLevelling && op.kind != OpKind::Program && !segment.is_victim {
            let right = due.map_or(self.wear.allowed.contains(&place), |due| due == place);
            assert!(right, "levelled {place:?}, where {due:?} was due: {op:#?}");
            segment.is_victim = true;
            self.wear.note_move(op);
        } else {
            assert_eq!(due, None, "levelling was due before {op:#?}");
        }
        self.wear.allowed.clear();
    }
}
