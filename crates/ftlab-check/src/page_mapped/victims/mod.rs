//! Each victim against a scan of all blocks, whose state is rebuilt from the log.

mod wear;

use std::cmp::Ordering;

use ftlab_core::Op;
use ftlab_drive::HOST;
use ftlab_ftl::gc::{GC, GcUnit, Levelling, Needs, PLACEMENT, Provision, VICTIM, WEAR};
use ftlab_nand::{BlockId, Cause, GEOMETRY, Geometry, OpKind, Operation, Owner, Ppn};
use ftlab_schemes::SCORE;

use super::copies::{Copies, page};
use super::service::{serves_host, translates};
use crate::{Case, Record};
use wear::Wear;

/// With this many draws among under a hundred candidates, the chance to miss one is below 1e-17.
const EXHAUSTIVE_DRAWS: u64 = 4096;

/// Leaves out what the log can't show: ageing, when each page of a long trim dies, and where the
/// last request ends and a flush begins.
pub fn simplify(case: &mut Case) {
    let page_size = case.settings[GEOMETRY].page_size;
    case.ageing.clear();
    case.settings[HOST].flush_at_end = false;
    for trim in case
        .requests
        .iter_mut()
        .filter(|request| request.op == Op::Trim)
    {
        (trim.offset, trim.size) = (trim.offset / page_size * page_size, page_size);
    }
}

/// For a case that went through [`simplify`]. `map_pages` is the size of the map in flash. Gives
/// how many segments were moved for their wear alone: by WECO, and by static levelling.
pub fn check(case: &Case, record: &Record, map_pages: u64) -> [u64; 2] {
    let (mut oracle, mut copies) = (
        Oracle::new(case, record, map_pages),
        Copies::at_start(case, record),
    );
    let mut host_writes = 0;
    for (done, ops) in record.by_request() {
        // The victims that a scan allowed when the latest run of map collections began each one:
        // a data victim may be chosen first, and need those for room before its first copy.
        let mut allowed_before = Vec::new();
        for (index, op) in ops.iter().enumerate() {
            // A write counts from when it asks for room, which is after its translation.
            let next = ops[index..]
                .iter()
                .find(|op| serves_host(op) || translates(op));
            let writing = done.request.op == Op::Write && next.is_some_and(serves_host);
            oracle.now = host_writes + u64::from(writing);
            oracle.wear.is_writing = writing;
            oracle.judge_levelling(op);
            oracle.judge(op, &mut allowed_before);
            match op.kind {
                OpKind::Read => {}
                OpKind::Program => {
                    oracle.program(op.block, page(op).1, op.cause);
                    copies
                        .program(op)
                        .into_iter()
                        .for_each(|old| oracle.lose_page(old));
                    if op.cause == Cause::Host {
                        host_writes += 1;
                        oracle.wear.has_moved = false;
                        let free = oracle.free(oracle.place(op.block).0);
                        assert!(free > oracle.reserve, "collection was due before {op:#?}");
                    }
                }
                OpKind::Erase => oracle.erase(op),
            }
        }
        oracle.now = host_writes;
        for block in copies.trim(case, &done.request) {
            oracle.lose_page(block);
        }
    }
    oracle.wear.moved
}

/// A block or a stripe.
#[derive(Clone, Copy, Debug, Default)]
struct Segment {
    written: u64,
    live: u64,
    holds_map: bool,
    takes_host_writes: bool,
    /// Rises in the order in which segments became full.
    filled: u64,
    /// Host page writes when it became full or last lost a page.
    changed: u64,
    is_victim: bool,
    erased_blocks: u64,
    erases: u64,
}

struct Oracle {
    geometry: Geometry,
    policy: &'static str,
    /// Blocks in a segment.
    width: u64,
    segment_pages: u64,
    reserve: u64,
    /// Units that a pool holds back for translation pages, on top of the reserve.
    map_segments: u64,
    pools: Vec<Vec<Segment>>,
    filled: u64,
    now: u64,
    separates: bool,
    open_segments: u64,
    wear: Wear,
}

impl Oracle {
    fn new(case: &Case, record: &Record, map_pages: u64) -> Self {
        let (geometry, gc) = (case.geometry(), &case.settings[GC]);
        let width = match gc.unit {
            GcUnit::Block => 1,
            GcUnit::Stripe => geometry.planes(),
        };
        let spare_pages = geometry.raw_pages() - geometry.logical_pages();
        let spare_rows =
            spare_pages as f64 / (geometry.planes() * geometry.pages_per_block()) as f64;
        let provision = Provision::new(
            &case.settings,
            &geometry,
            Needs::of(&case.settings, map_pages),
        );
        let rows = vec![Segment::default(); geometry.rows() as usize];
        let (separates, wear) = (
            case.settings[PLACEMENT].name() != "none",
            &case.settings[WEAR],
        );
        let threshold = (wear.levelling == Levelling::Static).then_some(wear.threshold);
        let open_segments = 1
            + u64::from(separates)
            + u64::from(case.settings[PLACEMENT].name() == "weco")
            + u64::from(threshold.is_some());
        let floor = gc.floor.max(open_segments);
        let mut oracle = Self {
            geometry,
            policy: match case.settings[VICTIM].about.name {
                "d-choices" if case.settings.get("gc.choices") == Some(EXHAUSTIVE_DRAWS.into()) => {
                    "greedy"
                }
                policy => policy,
            },
            width,
            segment_pages: width * geometry.pages_per_block(),
            reserve: floor.max((gc.threshold * spare_rows + 1e-9) as u64),
            map_segments: provision.expect("the case has enough spare").map_segments,
            pools: vec![rows; (geometry.planes() / width) as usize],
            filled: 0,
            now: 0,
            separates,
            open_segments,
            wear: Wear::new(case.settings[SCORE].k_epsilon, threshold),
        };
        for (ppn, owner) in (0..).zip(&record.owners) {
            if let Some(owner) = *owner {
                oracle.program(geometry.block_and_page(Ppn(ppn)).0, owner, Cause::Host);
            }
        }
        oracle
    }

    /// The pool and the row in it.
    fn place(&self, block: BlockId) -> (usize, usize) {
        let (row, plane) = self.geometry.row_and_plane(block);
        ((plane / self.width) as usize, row as usize)
    }

    fn program(&mut self, block: BlockId, owner: Owner, cause: Cause) {
        let (pool, row) = self.place(block);
        let (segment, is_map) = (&mut self.pools[pool][row], matches!(owner, Owner::Map(_)));
        assert!(
            segment.written == 0 || segment.holds_map == is_map,
            "{block:?} mixes data and map"
        );
        (segment.written, segment.live, segment.holds_map) =
            (segment.written + 1, segment.live + 1, is_map);
        segment.takes_host_writes =
            !is_map && cause != Cause::WearLevelling && (cause == Cause::Host || !self.separates);
        if segment.written == self.segment_pages {
            self.filled += 1;
            (segment.filled, segment.changed) = (self.filled, self.now);
        }
    }

    fn lose_page(&mut self, block: BlockId) {
        let (pool, row) = self.place(block);
        let segment = &mut self.pools[pool][row];
        (segment.live, segment.changed) = (segment.live - 1, self.now);
    }

    fn erase(&mut self, op: &Operation) {
        let (pool, row) = self.place(op.block);
        let segment = &mut self.pools[pool][row];
        assert_eq!(segment.live, 0, "erased live pages: {op:#?}");
        segment.erased_blocks += 1;
        if segment.erased_blocks == self.width {
            let (erases, held_map) = (segment.erases + 1, segment.holds_map);
            *segment = Segment {
                erases,
                ..Segment::default()
            };
            if !held_map {
                self.close_stale(pool);
            }
            self.note_erase(pool, erases, op.cause);
        }
    }

    fn free(&self, pool: usize) -> u64 {
        self.pools[pool]
            .iter()
            .filter(|segment| segment.written == 0)
            .count() as u64
    }

    fn is_at_reserve(&self, pool: usize) -> bool {
        let segments = self.pools[pool].iter();
        let is_open = |segment: &Segment| (1..self.segment_pages).contains(&segment.written);
        // A write first takes a segment if none is open, which the log shows only later.
        let taken = u64::from(
            !segments
                .clone()
                .any(|segment| is_open(segment) && segment.takes_host_writes),
        );
        let map_segments = segments.clone().filter(|segment| segment.holds_map).count() as u64;
        let held_back = self.reserve + self.map_segments.saturating_sub(map_segments);
        // With copies apart, a write also collects by the count of unwritten pages.
        let open = segments.filter(|segment| is_open(segment) && !segment.holds_map);
        let room: u64 = open
            .map(|segment| self.segment_pages - segment.written)
            .sum();
        let unwritten = self.free(pool) * self.segment_pages + room;
        let is_paced =
            self.separates && unwritten <= (held_back + self.open_segments) * self.segment_pages;
        is_paced || self.free(pool) <= held_back + taken
    }

    /// If `op` is the first of a collection, checks the victim.
    fn judge(&mut self, op: &Operation, allowed_before: &mut Vec<(usize, usize)>) {
        let (pool, row) = self.place(op.block);
        let collects = matches!(op.cause, Cause::DataCollection | Cause::MapCollection);
        let segment = self.pools[pool][row];
        if collects && op.kind != OpKind::Program && !segment.is_victim {
            assert_eq!(
                segment.holds_map,
                op.cause == Cause::MapCollection,
                "wrong cause: {op:#?}"
            );
            if self.is_at_reserve(pool) {
                let best = self.best(pool, false);
                let best = self.full_winner(pool, &best).map_or(best, |row| vec![row]);
                allowed_before.extend(best.iter().map(|&row| (pool, row)));
            }
            let is_full = segment.live == self.segment_pages;
            let allowed = match segment.holds_map && !is_full {
                true => self.best(pool, true).contains(&row),
                false => allowed_before.contains(&(pool, row)),
            };
            assert!(
                allowed,
                "wrong victim: row {row}, {segment:?}. {:?} picks among rows {:?}, with {} free and \
                 a reserve of {}: {op:#?}",
                self.policy,
                self.best(pool, segment.holds_map),
                self.free(pool),
                self.reserve
            );
            self.pools[pool][row].is_victim = true;
            if is_full {
                self.wear.note_move(op);
            }
        }
        if op.cause != Cause::MapCollection {
            allowed_before.clear();
        }
    }

    /// The rows that the policy may pick: more than one only where it leaves the choice open.
    fn best(&self, pool: usize, only_map: bool) -> Vec<usize> {
        let segments = &self.pools[pool];
        let candidates = (0..segments.len()).filter(|&row| {
            let segment = &segments[row];
            let gains = segment.written == self.segment_pages && segment.live < self.segment_pages;
            gains && !segment.is_victim && (segment.holds_map || !only_map)
        });
        let weco = self.weco_score();
        let compare = |&a: &usize, &b: &usize| match self.policy {
            "greedy" => (segments[a].live, a).cmp(&(segments[b].live, b)),
            "fifo" => segments[a].filled.cmp(&segments[b].filled),
            "cost-benefit" => {
                let by_score = self
                    .score(&segments[b])
                    .total_cmp(&self.score(&segments[a]));
                by_score.then(segments[a].live.cmp(&segments[b].live))
            }
            "weco" => {
                let by_score = weco(&segments[a]).total_cmp(&weco(&segments[b]));
                by_score.then((segments[a].live, a).cmp(&(segments[b].live, b)))
            }
            _ => Ordering::Equal,
        };
        let best = candidates.clone().min_by(compare);
        candidates
            .filter(|row| best.is_some_and(|best| compare(row, &best).is_eq()))
            .collect()
    }

    /// `age × (1 − u) / 2u`, in one division so that equal fractions tie.
    fn score(&self, segment: &Segment) -> f64 {
        let benefit = (self.now - segment.changed) * (self.segment_pages - segment.live);
        match segment.live {
            0 => f64::INFINITY,
            live => benefit as f64 / (2 * live) as f64,
        }
    }
}
