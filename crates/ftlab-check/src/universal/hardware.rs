//! Dies and channels do one thing at a time, and take as long as the settings say.

mod choices;
mod watchers;

use std::collections::{BTreeMap, BTreeSet};

use ftlab_nand::{GEOMETRY, OpKind, Operation, Suspend, TIMING, TimingSettings};

use crate::record::span;
use crate::{Case, Record};

pub use choices::choices;
pub use watchers::explanations_and_energy;

/// Each die's operations in order of time, by channel, package and die.
pub(crate) fn by_die<'r>(
    case: &Case,
    record: &'r Record,
) -> BTreeMap<[u64; 3], Vec<&'r Operation>> {
    let (geometry, mut dies) = (case.geometry(), BTreeMap::<_, Vec<_>>::new());
    for op in &record.operations {
        let at = geometry.locate(op.block);
        dies.entry([at.channel, at.package, at.die])
            .or_default()
            .push(op);
    }
    for ops in dies.values_mut() {
        ops.sort_by_key(|op| (span(op).start_ns, span(op).end_ns));
    }
    dies
}

/// Each channel's transfers in order of time.
pub(crate) fn by_channel(case: &Case, record: &Record) -> Vec<Vec<(u64, u64)>> {
    let geometry = case.geometry();
    let mut channels = vec![Vec::new(); case.settings[GEOMETRY].channels as usize];
    for op in &record.operations {
        channels[geometry.locate(op.block).channel as usize].extend(span(op).bus_ns);
    }
    channels.iter_mut().for_each(|transfers| transfers.sort());
    channels
}

/// The operations that a die ran as one, in the order of their transfers.
type Turn<'r> = Vec<&'r Operation>;

fn turns<'r>(ops: &[&'r Operation]) -> Vec<Turn<'r>> {
    let mut groups = BTreeMap::<u64, Turn>::new();
    for op in ops {
        groups.entry(op.group()).or_default().push(op);
    }
    let mut turns: Vec<_> = groups.into_values().collect();
    for turn in &mut turns {
        turn.sort_by_key(|op| span(op).bus_ns);
    }
    turns.sort_by_key(|turn| held(turn));
    turns
}

fn held(turn: &[&Operation]) -> (u64, u64) {
    (span(turn[0]).start_ns, span(turn[turn.len() - 1]).end_ns)
}

/// A die's turns of reads, and its others.
fn reads_and_writes<'r>(ops: &[&'r Operation]) -> (Vec<Turn<'r>>, Vec<Turn<'r>>) {
    let is_read = |turn: &Turn| turn[0].kind == OpKind::Read;
    turns(ops).into_iter().partition(is_read)
}

/// Those of a die's reads that run, at least in part, between two times, or last no time at either.
fn reads_during<'t, 'r>(reads: &'t [Turn<'r>], (from, to): (u64, u64)) -> &'t [Turn<'r>] {
    let first = reads.partition_point(|read| held(read).0 < from && held(read).1 <= from);
    let end = reads.partition_point(|read| held(read).0 < to || held(read).1 <= to);
    &reads[first..end.max(first)]
}

fn page(op: &Operation) -> Option<u64> {
    op.page.map(|(page, _)| page)
}

/// The times that an operation's cells may take: any type's, for a probe of an empty page.
fn cell_times<'t>(timing: &'t TimingSettings, op: &Operation) -> &'t [u64] {
    let (plain, by_type) = match op.kind {
        OpKind::Read => (&timing.read, &timing.read_by_type),
        OpKind::Program => (&timing.program, &timing.program_by_type),
        OpKind::Erase => (&timing.erase, &None),
    };
    match (by_type, page(op)) {
        (None, _) => std::slice::from_ref(plain),
        (Some(times), None) => times,
        (Some(times), Some(page)) => std::slice::from_ref(&times[page as usize % times.len()]),
    }
}

/// How long an operation takes to stop, if it can.
fn stop_ns(timing: &TimingSettings, kind: OpKind) -> Option<u64> {
    match (kind, timing.suspend) {
        (OpKind::Program, Suspend::Program | Suspend::Both) => Some(timing.suspend_program),
        (OpKind::Erase, Suspend::Erase | Suspend::Both) => Some(timing.suspend_erase),
        _ => None,
    }
}

/// But for multi-plane operations, and for reads within a suspended program or erase.
pub fn one_at_a_time(case: &Case, record: &Record) {
    for ops in by_die(case, record).values() {
        let (reads, writes) = reads_and_writes(ops);
        for pair in reads.windows(2).chain(writes.windows(2)) {
            let apart = held(&pair[0]).1 <= held(&pair[1]).0;
            assert!(apart, "two operations at once on a die: {pair:#?}");
        }
        for write in &writes {
            let (from, to) = held(write);
            let can_stop = stop_ns(&case.settings[TIMING], write[0].kind).is_some();
            let loaded = span(write[write.len() - 1])
                .bus_ns
                .map_or(from, |bus| bus.1);
            for read in reads_during(&reads, (from, to)) {
                let (start, end) = held(read);
                let apart = end <= from || start >= to;
                assert!(
                    apart || can_stop && loaded <= start && end <= to,
                    "two operations at once on a die: {write:#?}, {read:#?}"
                );
            }
        }
        for turn in reads.iter().chain(&writes) {
            may_run_as_one(case, turn);
        }
    }
    for pair in by_channel(case, record)
        .iter()
        .flat_map(|all| all.windows(2))
    {
        assert!(
            pair[0].1 <= pair[1].0,
            "two transfers at once on a channel: {pair:?}"
        );
    }
}

fn may_run_as_one(case: &Case, turn: &[&Operation]) {
    let first = turn[0];
    if turn.len() == 1 {
        return;
    }
    let geometry = case.geometry();
    let planes = turn.iter().map(|op| geometry.locate(op.block).plane);
    let pages: BTreeSet<_> = turn.iter().filter_map(|op| page(op)).collect();
    let is_alike = |op: &&Operation| {
        (op.kind, span(op).start_ns) == (first.kind, span(first).start_ns) && op.id >= op.group()
    };
    assert!(
        case.settings[TIMING].multi_plane
            && planes.collect::<BTreeSet<_>>().len() == turn.len()
            && pages.len() <= 1
            && turn.iter().all(is_alike),
        "no chip runs these as one: {turn:#?}"
    );
}

pub fn durations(case: &Case, record: &Record) {
    let timing = &case.settings[TIMING];
    let page_ns = case.transfer_ns(case.settings[GEOMETRY].page_size);
    for ops in by_die(case, record).values() {
        let (reads, writes) = reads_and_writes(ops);
        for turn in &reads {
            // A read may wait for the channel, and may transfer part of its page.
            let cell_ns = cell_times(timing, turn[0]).iter().min();
            let mut free_ns = held(turn).0 + cell_ns.expect("a page has a type");
            for (place, op) in turn.iter().enumerate() {
                let right = span(op).bus_ns.is_some_and(|(from, to)| {
                    (from == free_ns || place == 0 && from > free_ns)
                        && (from..=from + page_ns).contains(&to)
                        && to == span(op).end_ns
                });
                assert!(right, "wrong duration: {turn:#?}");
                free_ns = span(op).end_ns;
            }
        }
        for turn in &writes {
            let (mut loaded_ns, end_ns) = held(turn);
            for op in turn {
                let bus = (op.kind == OpKind::Program).then_some((loaded_ns, loaded_ns + page_ns));
                let right = span(op).bus_ns == bus && span(op).end_ns == end_ns;
                assert!(right, "wrong duration: {turn:#?}");
                loaded_ns = bus.map_or(loaded_ns, |bus| bus.1);
            }
            let within = reads_during(&reads, (loaded_ns, end_ns));
            let reading_ns: u64 = within.iter().map(|read| held(read).1 - held(read).0).sum();
            let least_ns = loaded_ns + cell_times(timing, turn[0])[0] + reading_ns;
            let each_ns = stop_ns(timing, turn[0].kind).map_or(0, |ns| ns + timing.resume);
            let mut stops =
                u64::from(reading_ns > 0)..=timing.suspend_limit.min(within.len() as u64);
            assert!(
                stops.any(|stops| end_ns == least_ns + stops * each_ns),
                "wrong duration: {turn:#?}, with {within:#?}"
            );
        }
    }
}
