//! The settings of the host, its link, the controller and a power cut.

use ftlab_core::settings::kinds::ByteTime;
use ftlab_core::settings::{AnyHandle, Kind, Value};
use ftlab_core::units::NANOSECONDS;
use ftlab_core::{choices, settings, units};
use ftlab_ftl::buffer::has_buffer;
use ftlab_ftl::{ARMED, SCHEME, Sizes};
use ftlab_nand::{GEOMETRY, TIMED};

pub const TABLES: &[&dyn AnyHandle] = &[&CONTROLLER, &CUT, &HOST, &TENANTS, &REPORT];

choices!(Replay { Timed = "timed", Closed = "closed" });

settings!(HOST: HostSettings, "host.", AfterAgeing => {
    /// Requests in the device at once; others queue in the host.
    queue_depth: u64 = "32", Count(1, 1 << 20), TIMED;
    /// Requests come at their arrival times (`timed`), or back to back (`closed`).
    replay: Replay = "timed", one_of::<Replay>(), TIMED;
    /// Requests served before counting starts.
    warmup: u64 = "0", Count(0, MOST_REQUESTS);
    /// Whether all that is dirty in RAM is written back, and counted, after the last request.
    flush_at_end: bool = "false", Switch, Only(
        |all| all[SCHEME].has_cache() || has_buffer(all) || all.mapped_size() < all[GEOMETRY].page_size,
        "it needs a cache, a buffer or mapping units, or nothing is dirty in RAM",
    );
    /// What the link to the host carries, in each direction at once.
    bandwidth: Option<u64> = "unlimited", Bandwidth, TIMED;
});

choices!(Tenancy { One = "one", Volumes = "volumes" });
choices!(Arbitration { Fifo = "fifo", RoundRobin = "round-robin", Weighted = "weighted" });

settings!(TENANTS: TenantSettings, "host.", AfterAgeing => {
    /// A trace's requests share `one` queue, or each of its `volumes` is a tenant with its own.
    tenants: Tenancy = "one", one_of::<Tenancy>();
    /// The most requests that each volume has under way, as in `1,32`. `auto` is no limit for a
    /// timed volume, and `host.queue_depth` for a closed one.
    depths: Vec<Option<u64>> = "auto", Each(auto(Count(1, 1 << 20))), TIMED, Needs("host.tenants=volumes");
    /// `host.replay` for each volume, as in `timed,closed`.
    replays: Vec<Option<Replay>> = "auto", Each(auto(one_of::<Replay>())), TIMED, Needs("host.tenants=volumes");
    /// A full device next takes the request that came first (`fifo`), or one from each tenant in
    /// turn (`round-robin`), or as many from each as its weight (`weighted`).
    arbitration: Arbitration = "fifo", one_of::<Arbitration>();
    /// Each tenant's weight, as in `3,1`.
    weights: Vec<u64> = "1", Each(Count(1, 256)), Needs("host.arbitration=weighted");
    /// Whether each tenant is also run by itself, to find its slowdown.
    alone: bool = "false", Switch, TIMED;
});

settings!(CONTROLLER: ControllerSettings, "timing.", AfterAgeing, TIMED => {
    /// Controller time for a request; the controller takes one at a time.
    command: u64 = "0", TIME;
    /// Firmware time after that, on average. Any number of requests spend it side by side.
    latency: u64 = "0", TIME;
    /// Its standard deviation, as a share of it. The times are log-normal, and follow `seed`.
    latency_spread: f64 = "0", Number(0.0, 10.0), Needs("timing.latency");
});

settings!(CUT: CutSettings, "power.", AfterAgeing, ARMED => {
    /// Cuts the power at this time, from the start of the trace; `auto` is never.
    cut_time: Option<u64> = "auto", auto(Measure(NANOSECONDS, 1 << 62));
    /// Cuts the power as the flash operation with this `id` in `--ops` starts; `auto` is never.
    cut_operation: Option<u64> = "auto", auto(Count(0, 1 << 45));
});

settings!(REPORT: ReportSettings, "report.", AfterAgeing, TIMED => {
    /// How many of the slowest requests the result explains; `--report` makes 0 into 20.
    slowest: u64 = "0", Count(0, 1000);
});

impl CutSettings {
    pub fn is_armed(&self) -> bool {
        self.cut_time.is_some() || self.cut_operation.is_some()
    }
}

/// Bytes a second. Picoseconds a byte would be too coarse for a link of many GB/s.
struct Bandwidth;

impl Kind for Bandwidth {
    type Value = Option<u64>;

    fn parse(&self, text: &str) -> Option<Self::Value> {
        if text.eq_ignore_ascii_case("unlimited") {
            return Some(None);
        }
        // It has the checks: of the range, and that Gb/s are not taken for bytes.
        ByteTime.parse(text)?;
        let size = text.strip_suffix("/s").or(text.strip_suffix("/S"))?;
        units::parse_size(size).map(Some)
    }

    fn show(&self, value: &Self::Value) -> Value {
        const DECIMAL: units::Scale = &[("B", 1), ("MB", 1_000_000), ("GB", 1_000_000_000)];
        let shown = value.map(|rate| format!("{}/s", units::show(rate, DECIMAL)));
        shown.as_deref().unwrap_or("unlimited").into()
    }

    fn takes(&self) -> String {
        "a rate in bytes from 1MB/s to 1000GB/s, with a capital B, such as 3.2GB/s, or unlimited"
            .to_owned()
    }
}
