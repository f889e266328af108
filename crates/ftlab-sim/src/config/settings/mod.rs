//! Every setting. The defaults are the `default` device: small, so a short run reaches collection.

mod hybrid;
mod power;
mod ram;
mod report;
mod trace;
mod workload;

use ftlab_trace::Pattern;

pub use hybrid::*;
pub use power::*;
pub use ram::*;
pub use report::*;
pub use trace::*;
pub use workload::*;

use super::declare::{Declaration, choices, settings};
use super::kinds::{
    Auto, ByteTime, Count, Kind, Measure, Named, Number, Size, Switch, one_of, order_of,
};
use super::units::{MICROAMPERES, MILLIVOLTS, NANOSECONDS, PICOJOULES, PICOSECONDS};
use super::words::did_you_mean;
use crate::ftl::Scheme;

const SHARE: Number = Number(0.0, 1.0);
const TIME: Measure = Measure(NANOSECONDS, 10_000_000_000);
const ENERGY: Measure = Measure(PICOJOULES, 1_000_000_000_000);
const CURRENT: Measure = Measure(MICROAMPERES, 100_000_000);
const MOST_REQUESTS: u64 = 1_000_000_000_000;

const fn bytes(least: u64, most: u64) -> Size {
    Size {
        least,
        most,
        sectors: false,
    }
}

const fn sectors(most: u64) -> Size {
    Size {
        least: 512,
        most,
        sectors: true,
    }
}

choices!(Precondition { None = "none", Fill = "fill", Steady = "steady", Trace = "trace", Touched = "touched" });
choices!(Level { Channel = "channel", Package = "package", Die = "die", Plane = "plane" });
choices!(Allocation { Dynamic = "dynamic", Static = "static" });
choices!(Eviction { SegmentedLru = "slru", Lru = "lru" });
choices!(ParallelEviction { Lru = "lru", ParallelLru = "parallel-lru", LimitedParallelLru = "lparallel-lru" });
choices!(Separation { None = "none", Copies = "copies", Weco = "weco" });
choices!(BufferPolicy { Lru = "lru", Bplru = "bplru", Fab = "fab" });
choices!(Levelling { None = "none", Static = "static" });
choices!(GcUnit { Block = "block", Stripe = "stripe" });
choices!(Replay { Timed = "timed", Closed = "closed" });
choices!(EnergyModel { Current = "current", Operation = "operation" });
choices!(Victim {
    Greedy = "greedy",
    Fifo = "fifo",
    CostBenefit = "cost-benefit",
    Random = "random",
    DChoices = "d-choices",
    Weco = "weco",
});

settings!(Settings, "" {
    /// The scheme; `--ftl` sets it.
    ftl: &'static Scheme = "page", one_of::<&'static Scheme>();
    /// The drive's state before the trace: empty (`none`); each logical page written once, in order
    /// (`fill`); then overwritten until write amplification settles, at random (`steady`) or by
    /// draws from the trace's own writes (`trace`). `touched` is `trace` on a drive that holds only
    /// the pages that the trace reads or writes.
    precondition: Precondition = "fill", one_of::<Precondition>();
    /// The share of logical pages, from the first, that preconditioning writes.
    occupancy: f64 = "1", SHARE;
    /// Seeds the generators, preconditioning and random victims.
    seed: u64 = "1", Count(0, i64::MAX as u64);

    [geometry: GeometrySettings]
    [timing: TimingSettings]
    [mapping: MappingSettings]
    [allocation: AllocationSettings]
    [gc: GcSettings]
    [wear: WearSettings]
    [weco: WecoSettings]
    [parallel: ParallelSettings]
    [pcm: PcmSettings]
    [buffer: BufferSettings]
    [aps: ApsSettings]
    [hybrid: HybridSettings]
    [ram: RamSettings]
    [power: PowerSettings]
    [host: HostSettings]
    [steady: SteadySettings]
    [energy: EnergySettings]
    [trace: TraceSettings]
    [workload: WorkloadSettings]
    [report: ReportSettings]
    (custom: crate::gc::victim::Custom)
});

settings!(GeometrySettings, "geometry." {
    /// Channels in the device.
    channels: u64 = "4", Count(1, 4096);
    /// Packages on a channel.
    packages: u64 = "1", Count(1, 4096);
    /// Dies in a package.
    dies: u64 = "2", Count(1, 4096);
    /// Planes in a die.
    planes: u64 = "1", Count(1, 4096);
    /// Blocks in a plane.
    blocks: Option<u64> = "256", Auto(Count(1, 1 << 31));
    /// Pages in a block.
    pages: u64 = "64", Count(1, 1 << 15);
    /// Bytes in a page.
    page_size: u64 = "4KiB", sectors(1 << 20);
    /// What the host can address, in place of `geometry.blocks`, which is then worked out.
    capacity: Option<u64> = "auto", Auto(bytes(1, 1 << 60));
    /// The share of raw capacity that the host can't address.
    spare: Option<f64> = "0.1", Auto(Number(0.0, 0.99));
    /// The spare as vendors state it, over user capacity, in place of `geometry.spare`.
    overprovision: Option<f64> = "auto", Auto(Number(0.0, 5.0));
});

settings!(TimingSettings, "timing." {
    /// `false` leaves timing out: the same counts, many times faster.
    enabled: bool = "true", Switch;
    /// Time to sense a page.
    read: u64 = "50us", TIME;
    /// Time to program a page.
    program: u64 = "500us", TIME;
    /// Time to erase a block.
    erase: u64 = "3ms", TIME;
    /// Channel time for a byte.
    byte: u64 = "2.5ns", ByteTime;
    /// Controller time for a request; the controller takes one at a time.
    command: u64 = "0", TIME;
});

settings!(MappingSettings, "mapping." {
    /// RAM for cached mapping entries; `treeftl`, `aps` and `jtl` share it with buffered data.
    cache: u64 = "64KiB", bytes(1, 1 << 40);
    /// RAM that a cached entry takes.
    entry_size: u64 = "8B", bytes(1, 64);
    /// Bytes of a physical address in the page map, a translation page or the directory.
    address_size: u64 = "4B", bytes(1, 64);
    /// Which cached entry leaves: by segmented or by plain LRU.
    eviction: Eviction = "slru", one_of::<Eviction>();
    /// The share of the cache that `slru` keeps for entries that were hit.
    protected: f64 = "0.8", Number(0.0, 0.99);
    /// Further entries, following the one asked for in its translation page, that a miss caches.
    prefetch: u64 = "0", Count(0, 1 << 20);
    /// Whether a write-back cleans all cached dirty entries of its translation page.
    batch_update: bool = "true", Switch;
    /// Whether collection updates a cached entry in RAM alone.
    lazy_copying: bool = "true", Switch;
    /// Whether a write ends only when its translation page is in flash, so that recovery from the
    /// directory loses none.
    write_through: bool = "false", Switch;
    /// Requests whose misses can be in flight at once; 0 is no limit.
    concurrency: u64 = "0", Count(0, 1 << 20);
    /// The share of the cache that `cdftl` gives to whole translation pages.
    page_share: f64 = "0.5", SHARE;
});

settings!(AllocationSettings, "allocation." {
    /// A write's plane: the next in turn (`dynamic`), or fixed by its logical address (`static`).
    policy: Allocation = "dynamic", one_of::<Allocation>();
    /// The order in which planes take turns; the first named changes fastest.
    order: [Level; 4] = "channel,package,die,plane", order_of::<Level, 4>();
});

settings!(GcSettings, "gc." {
    /// How collection picks its victim.
    victim: Victim = "greedy", one_of::<Victim>();
    /// Candidates that `d-choices` draws.
    choices: u64 = "8", Count(1, 4096);
    /// What is collected: a block within its plane, or a stripe of one block from every plane.
    unit: GcUnit = "block", one_of::<GcUnit>();
    /// Collection starts when a plane's free blocks fall to this share of its spare.
    threshold: f64 = "0.1", Number(0.0, 0.95);
    /// Collection starts at this many free blocks a plane at the latest.
    floor: u64 = "2", Count(2, 1 << 30);
    /// Whether a victim's live pages join the host's writes (`none`), fill blocks of their own
    /// (`copies`), or go to hot and cold blocks by WECO's hot page table.
    separation: Separation = "none", one_of::<Separation>();
});

settings!(WearSettings, "wear." {
    /// `static` also moves the data out of the least worn block, when wear grows uneven.
    levelling: Levelling = "none", one_of::<Levelling>();
    /// It does so when a victim has had more than this many erases beyond that block's.
    threshold: u64 = "16", Count(1, 1 << 30);
    /// Erases that a block endures, for the lifetime forecast.
    cycles: u64 = "10000", Count(1, 1 << 30);
});

settings!(WecoSettings, "weco." {
    /// The paper's kε: the larger, the more uneven wear must be before it outweighs live pages.
    k_epsilon: f64 = "10", Number(0.0, 1e15);
    /// Entries in the hot page table.
    table_size: u64 = "400", Count(1, 1 << 22);
});

settings!(ParallelSettings, "parallel." {
    /// The depth of each of the three queues; `auto` is four for each die.
    queue_depth: Option<u64> = "auto", Auto(Count(1, 1 << 20));
    /// How several entries are chosen to leave at once.
    eviction: ParallelEviction = "lparallel-lru", one_of::<ParallelEviction>();
    /// The least recently used entries among which `lparallel-lru` groups by translation page.
    window: u64 = "64", Count(1, 4096);
    /// Whether clean entries leave before any dirty one.
    clean_first: bool = "true", Switch;
});

settings!(PcmSettings, "pcm." {
    /// Time to read an entry from phase-change memory.
    read: u64 = "115ns", TIME;
    /// Time to write one.
    write: u64 = "90us", TIME;
    /// Write-backs that can be queued or under way; a request that needs one more waits.
    queue_depth: u64 = "64", Count(1, 1 << 20);
    /// Current while reading.
    read_current: u64 = "8mA", CURRENT;
    /// Current while writing.
    write_current: u64 = "35mA", CURRENT;
});

settings!(BufferSettings, "buffer." {
    /// RAM for a write buffer in front of the scheme; 0 is none.
    size: u64 = "0", bytes(0, 1 << 40);
    /// What leaves that buffer: the least recently used page (`lru`), the least recently written
    /// block, padded (`bplru`), or the block with most buffered pages (`fab`).
    policy: BufferPolicy = "lru", one_of::<BufferPolicy>();
    /// Time to move one page between the host and a buffer.
    access: u64 = "2us", TIME;
    /// Whether a write that misses reads the old page even when it replaces all of it.
    always_read: bool = "false", Switch;
    /// Time for each entry or page that a linear search for the least recently used would examine.
    search: u64 = "0", Measure(PICOSECONDS, 1_000_000);
    /// Whether dirty pages are written back, and kept, while the drive is idle.
    idle_flush: bool = "false", Switch;
    /// How long the drive must have been idle for that.
    idle_delay: u64 = "1ms", TIME;
});

settings!(ApsSettings, "aps." {
    /// Requests between two moves of the border.
    interval: u64 = "1000", Count(1, MOST_REQUESTS);
    /// The share of the RAM by which the border moves, at least a page.
    step: f64 = "0.02", Number(0.0, 0.25);
});

settings!(HostSettings, "host." {
    /// Requests in the device at once; others queue in the host.
    queue_depth: u64 = "32", Count(1, 1 << 20);
    /// Requests come at their arrival times (`timed`), or back to back (`closed`).
    replay: Replay = "timed", one_of::<Replay>();
    /// Requests served before counting starts.
    warmup: u64 = "0", Count(0, MOST_REQUESTS);
    /// Whether all that is dirty in RAM is written back, and counted, after the last request.
    flush_at_end: bool = "false", Switch;
});

settings!(SteadySettings, "steady." {
    /// Write amplification has settled when three rounds in a row differ by at most this share.
    tolerance: f64 = "0.02", SHARE;
    /// Rounds after which preconditioning gives up; each writes half of the raw capacity, or the
    /// spare for a scheme that maps blocks.
    rounds: u64 = "40", Count(1, 10_000);
});

settings!(EnergySettings, "energy." {
    /// Flash energy is current × voltage × time (`current`), or given for each `operation`.
    model: EnergyModel = "current", one_of::<EnergyModel>();
    /// Supply voltage.
    voltage: u64 = "3.3V", Measure(MILLIVOLTS, 100_000);
    /// Current of a die while it senses, programs, erases or transfers.
    flash_current: u64 = "25mA", CURRENT;
    /// DRAM refresh current, drawn for the whole run by schemes whose tables need DRAM.
    refresh_current: u64 = "3mA", CURRENT;
    /// DRAM current during an access, in those schemes.
    dram_current: u64 = "125mA", CURRENT;
    /// How long a look-up of the map in DRAM draws that current. It delays no request.
    dram_look_up: u64 = "0", TIME;
    /// Energy of a page read, in the `operation` model.
    read: u64 = "4.72uJ", ENERGY;
    /// Energy of a page program, in the `operation` model.
    program: u64 = "38.04uJ", ENERGY;
    /// Energy of a block erase, in the `operation` model.
    erase: u64 = "527.68uJ", ENERGY;
    /// Energy for each candidate examined in the search for a victim.
    search: u64 = "0", ENERGY;
});

/// When it applies, the keys (or tables ending in a dot) that then play no part, and why.
pub(super) type Unused = (bool, &'static [&'static str], &'static str);

impl Settings {
    /// `pattern` is the synthetic workload, if that is the trace.
    pub(super) fn unused_by_table(&self, pattern: Option<Pattern>) -> Vec<Unused> {
        [
            workload::unused(self, pattern),
            trace::unused(self, pattern.is_none()),
            hybrid::unused(self),
            ram::unused(self),
            power::unused(self),
            report::unused(self),
        ]
        .concat()
    }

    /// Applies the settings that make the scheme what it is.
    pub fn fix_for_scheme(&mut self) {
        for (key, value) in self.ftl.fixes {
            self.set(key, value);
        }
    }

    /// Whether the trace's arrival times play a part.
    pub(crate) fn replays_by_arrival(&self) -> bool {
        self.timing.enabled && self.host.replay == Replay::Timed
    }

    /// The spare share of raw capacity, whichever way it was stated.
    pub fn spare(&self) -> crate::Result<f64> {
        let by_vendor = self.geometry.overprovision.map(|over| over / (1.0 + over));
        match (self.geometry.spare, by_vendor) {
            (Some(spare), Some(other)) if (spare - other).abs() > 1e-9 => {
                Err(crate::Error::input(format!(
                    "geometry.spare is {spare}, but geometry.overprovision works out to \
                     {other:.4}; set one of the two to auto"
                )))
            }
            (Some(spare), _) | (None, Some(spare)) => Ok(spare),
            (None, None) => Err(crate::Error::input(
                "set geometry.spare or geometry.overprovision",
            )),
        }
    }
}
