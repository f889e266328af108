//! A run's result. `None`, which JSON shows as null, is a figure that the run can't give.

use std::collections::BTreeMap;

use ftlab_core::warning::Warning;
use ftlab_drive::PowerLoss;
use ftlab_nand::{Cause, OpCounts, OpKind, SlcUse, UnitsUse};
use ftlab_timing::{BusyTime, SlowRequest};
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use serde_json::{Map, Value};

use super::{Buffer, Lifetime, Merges, Preconditioning, Series, TraceInfo, WriteBufferUse};

/// The version of the result's format.
pub const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub schema: u32,
    pub version: &'static str,
    pub ftl: String,
    pub trace: TraceInfo,
    pub config: Map<String, Value>,
    pub device: DeviceInfo,
    pub precondition: Preconditioning,
    pub host: Host,
    /// The queue grew without bound, so latency tells only how long the run was.
    pub overloaded: bool,
    pub latency_us: Latencies,
    pub throughput: Throughput,
    /// Empty unless the run has tenants.
    pub tenants: Vec<super::TenantReport>,
    /// The least of their slowdowns over the greatest.
    pub fairness: Option<f64>,
    /// What the host wrote while flash was counted, any late ramp's writes included.
    #[serde(skip)]
    pub(crate) bytes_taken: u64,
    pub busy: Busy,
    pub flash: FlashCounts,
    pub write_amplification: Option<f64>,
    pub placement: Option<super::PlacementUse>,
    pub mapping: Mapping,
    pub translation_us: TranslationTime,
    pub buffer: Option<Buffer>,
    pub write_buffer: Option<WriteBufferUse>,
    pub mapping_units: Option<UnitsUse>,
    /// `None` without an SLC cache.
    pub slc: Option<SlcUse>,
    pub pcm: Pcm,
    /// What the scheme and its policies count by name.
    pub counters: BTreeMap<&'static str, u64>,
    pub work_us: WorkTime,
    pub merges: Merges,
    pub wear: Wear,
    /// With the erases of preconditioning, which wear levelling goes by too.
    pub wear_since_new: Wear,
    pub lifetime: Lifetime,
    pub energy_mj: Energy,
    pub distribution: Option<Quantiles>,
    pub series: Series,
    pub slowest: Option<Vec<SlowRequest>>,
    pub power_loss: Option<PowerLoss>,
    /// Pages that the verifier compared, if it ran.
    pub verified_pages: Option<u64>,
    #[serde(flatten, serialize_with = "Warning::fields")]
    pub warnings: Vec<Warning>,
    pub perf: Perf,
}

#[derive(Clone, Debug, Serialize)]
pub struct DeviceInfo {
    pub capacity_bytes: u64,
    pub logical_pages: u64,
    pub raw_pages: u64,
    pub effective_spare: f64,
    pub live_pages: u64,
    pub dead_pages: u64,
    pub free_pages: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Host {
    pub requests: u64,
    pub reads: u64,
    pub writes: u64,
    pub trims: u64,
    /// Not among `requests`.
    pub flushes: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub pages_read: u64,
    pub pages_written: u64,
    /// Pages read that held nothing, and so cost no flash read.
    pub pages_read_unwritten: u64,
    /// Reads of such pages alone, which no latency covers.
    pub reads_unwritten: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Latency {
    pub mean: Option<f64>,
    pub std: Option<f64>,
    pub p50: Option<f64>,
    pub p99: Option<f64>,
    pub p999: Option<f64>,
    pub p9999: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Latencies {
    pub all: Latency,
    pub read: Latency,
    pub write: Latency,
    pub flush: Latency,
    pub service: Latency,
    pub queue: Latency,
}

/// Latency in microseconds at each of `quantiles`; `None` for a kind that had no request.
#[derive(Clone, Debug, Serialize)]
pub struct Quantiles {
    pub quantiles: Vec<f64>,
    pub all: Option<Vec<f64>>,
    pub read: Option<Vec<f64>>,
    pub write: Option<Vec<f64>>,
    pub service: Option<Vec<f64>>,
    pub queue: Option<Vec<f64>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Throughput {
    pub iops: Option<f64>,
    pub mb_per_s: Option<f64>,
    pub span_s: Option<f64>,
}

/// Shares of the span.
#[derive(Clone, Debug, Serialize)]
pub struct Busy {
    pub dies: Option<f64>,
    pub channels: Option<f64>,
    pub max_die: Option<f64>,
    pub max_channel: Option<f64>,
    #[serde(flatten)]
    pub resources: Map<String, Value>,
    pub busiest: Option<&'static str>,
}

impl Busy {
    /// Dies stay held while they wait for a full channel, so a near tie is the channel's.
    const CHANNEL_LEAN: f64 = 1.02;

    pub(crate) fn of(time: &BusyTime, span_ns: Option<u64>) -> Self {
        let share = |ns: f64| {
            span_ns
                .filter(|&span| span > 0)
                .map(|span| ns / span as f64)
        };
        let mean = |all: &[u64]| all.iter().map(|&ns| ns as f64).sum::<f64>() / all.len() as f64;
        let most = |all: &[u64]| all.iter().copied().max().unwrap_or(0) as f64;
        let resources = time
            .resources_ns
            .iter()
            .map(|&(name, ns)| (name, ns as f64));
        let flash_parts = [
            ("dies", most(&time.dies_ns)),
            ("channels", most(&time.channels_ns) * Self::CHANNEL_LEAN),
        ];
        let used = flash_parts
            .into_iter()
            .chain(resources.clone())
            .filter(|part| part.1 > 0.0);
        Self {
            dies: share(mean(&time.dies_ns)),
            channels: share(mean(&time.channels_ns)),
            max_die: share(most(&time.dies_ns)),
            max_channel: share(most(&time.channels_ns)),
            resources: resources
                .map(|(name, ns)| (name.into(), share(ns).into()))
                .collect(),
            busiest: used.max_by(|a, b| a.1.total_cmp(&b.1)).map(|part| part.0),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FlashCounts {
    pub reads: ByCause,
    pub programs: ByCause,
    pub erases: ByCause,
}

impl FlashCounts {
    pub(crate) fn of(counts: &OpCounts) -> Self {
        let of = |kind| ByCause(Cause::ALL.iter().map(|&c| counts.get(kind, c)).collect());
        Self {
            reads: of(OpKind::Read),
            programs: of(OpKind::Program),
            erases: of(OpKind::Erase),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ByCause(Vec<u64>);

impl ByCause {
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    pub fn of(&self, cause: Cause) -> u64 {
        self.0[cause as usize]
    }
}

impl Serialize for ByCause {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("total", &self.total())?;
        for &cause in Cause::ALL {
            map.serialize_entry(cause.name(), &self.of(cause))?;
        }
        map.end()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Mapping {
    pub hits: u64,
    pub misses: u64,
    pub hit_ratio: Option<f64>,
    pub ram_bytes: u64,
}

/// What requests waited for their entries, in all.
#[derive(Clone, Debug, Serialize)]
pub struct TranslationTime {
    pub write_back: Option<f64>,
    pub loading: Option<f64>,
    pub waiting: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Pcm {
    pub reads: u64,
    pub writes: u64,
}

/// Times added up as if nothing overlapped: the TreeFTL paper's service time.
#[derive(Clone, Debug, Serialize)]
pub struct WorkTime {
    pub total: f64,
    pub ram: f64,
    pub flash: f64,
    pub search: f64,
}

/// The erases of a block, over all blocks.
#[derive(Clone, Debug, Serialize)]
pub struct Wear {
    pub mean: f64,
    pub std: f64,
    pub min: u64,
    pub max: u64,
    /// Pairs of erases and the blocks that had so many, in rising order.
    pub histogram: Vec<(u64, u64)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Energy {
    pub total: Option<f64>,
    pub flash: f64,
    pub ram: Option<f64>,
    pub pcm: f64,
}

/// Wall-clock figures: the only part of a result that differs between repeats.
#[derive(Clone, Debug, Serialize)]
pub struct Perf {
    pub precondition_s: f64,
    pub replay_s: f64,
    pub requests_per_s: f64,
    pub flash_ops_per_s: f64,
}
