//! One section of a job file, with fio's defaults.

use ftlab_core::words::quoted;
use ftlab_core::{Error, Op, Rng};

use crate::skew::{Distribution, by_percent};
use crate::values::Amount;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mix {
    Only(Op),
    ReadsAndWrites,
    /// Each write follows a trim of its place.
    TrimsAndWrites,
}

/// The sizes of one direction's requests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Sizes {
    pub least: u64,
    pub most: u64,
    /// Sizes, with percentages that add up to 100. If there are none, it is a range.
    pub split: Vec<(u64, u64)>,
}

impl Sizes {
    pub fn between(least: u64, most: u64) -> Self {
        let split = Vec::new();
        Self { least, most, split }
    }

    /// A multiple of the least, as in fio.
    #[inline]
    pub fn draw(&self, rng: &mut Rng) -> u64 {
        if self.least == self.most {
            return self.least;
        }
        let size = match self.split.is_empty() {
            true => self.least + rng.below(self.most),
            false => by_percent(&self.split, rng),
        };
        (size - size % self.least).min(self.most)
    }

    pub fn mean(&self) -> f64 {
        let parts = self.split.iter().map(|&(size, share)| size * share);
        match self.split.is_empty() {
            true => (self.least + self.most) as f64 / 2.0,
            false => parts.sum::<u64>() as f64 / 100.0,
        }
    }
}

/// Each array is for reads, writes and trims.
#[derive(Clone, Debug)]
pub struct Job {
    pub name: String,
    /// The file and line of its section.
    pub(crate) place: String,
    pub(crate) kilo: u64,
    pub clones: u64,
    pub(crate) stonewall: bool,
    /// Whether its end ends the jobs that run with it.
    pub(crate) ends_all: bool,
    pub direct: bool,

    pub(crate) directory: String,
    /// A pattern, unless `filename` gave it.
    pub(crate) filename: Option<String>,
    pub(crate) filename_format: String,
    pub(crate) file_size: Option<u64>,
    pub(crate) offset: Amount,
    pub(crate) offset_increment: Amount,
    pub(crate) offset_align: Option<u64>,
    pub(crate) size: Option<Amount>,
    pub(crate) io_size: Option<Amount>,
    pub(crate) most_requests: Option<u64>,
    pub(crate) loops: u64,

    pub(crate) mix: Mix,
    pub(crate) read_percent: u64,
    pub(crate) is_random: bool,
    /// Requests for each random address, and whether those after the first stay there.
    pub(crate) run: u64,
    pub(crate) stays: bool,
    /// Bytes left out after each sequential request.
    pub(crate) skip: u64,
    pub(crate) sizes: [Sizes; 3],
    /// From `bsrange` and `bssplit`, which outrank `bs` wherever they stand.
    pub(crate) ranges: [Option<Sizes>; 3],
    pub(crate) splits: [Option<Sizes>; 3],
    pub(crate) align: [Option<u64>; 3],
    pub(crate) distribution: Distribution,
    /// Whether a pass visits each block once, and whether all passes have one order.
    pub(crate) has_map: bool,
    pub(crate) has_lfsr: bool,
    pub(crate) repeats: bool,
    pub(crate) seed: Option<u64>,

    pub depth: u64,
    /// A full queue drains to this before it is filled again.
    pub(crate) low_depth: u64,
    pub(crate) is_synchronous: bool,
    pub(crate) offloads: bool,
    /// Writes between flushes, by `fsync` and by `fdatasync`; 0 is never.
    pub(crate) flush_every: [u64; 2],
    /// By `end_fsync` and by `fsync_on_close`.
    pub(crate) flushes_at_end: [bool; 2],
    /// By `sync` and by `writefua`.
    pub(crate) fua: [bool; 2],

    /// Bytes and requests a second; 0 is no limit.
    pub(crate) rate: [u64; 3],
    pub(crate) rate_iops: [u64; 3],
    pub(crate) poisson: bool,
    pub(crate) think_ns: u64,
    pub(crate) think_every: u64,
    pub(crate) delay_ns: u64,
    pub(crate) ramp_ns: u64,
    pub(crate) runtime_ns: Option<u64>,
    pub time_based: bool,

    pub(crate) has_hints: bool,
    /// If there are none, all that the drive has.
    pub(crate) hints: Vec<u8>,
    pub(crate) draws_hints: bool,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            name: String::new(),
            place: String::new(),
            kilo: 1024,
            clones: 1,
            stonewall: false,
            ends_all: false,
            direct: false,
            directory: String::new(),
            filename: None,
            filename_format: "$jobname.$jobnum.$filenum".into(),
            file_size: None,
            offset: Amount::Bytes(0),
            offset_increment: Amount::Bytes(0),
            offset_align: None,
            size: None,
            io_size: None,
            most_requests: None,
            loops: 1,
            mix: Mix::Only(Op::Read),
            read_percent: 50,
            is_random: false,
            run: 1,
            stays: false,
            skip: 0,
            sizes: std::array::from_fn(|_| Sizes::between(4096, 4096)),
            ranges: Default::default(),
            splits: Default::default(),
            align: [None; 3],
            distribution: Distribution::Uniform,
            has_map: true,
            has_lfsr: false,
            repeats: true,
            seed: None,
            depth: 1,
            low_depth: u64::MAX,
            is_synchronous: true,
            offloads: false,
            flush_every: [0; 2],
            flushes_at_end: [false; 2],
            fua: [false; 2],
            rate: [0; 3],
            rate_iops: [0; 3],
            poisson: false,
            think_ns: 0,
            think_every: 1,
            delay_ns: 0,
            ramp_ns: 0,
            runtime_ns: None,
            time_based: false,
            has_hints: false,
            hints: Vec::new(),
            draws_hints: false,
        }
    }
}

impl Job {
    pub fn error(&self, problem: &str) -> Error {
        let name = quoted(&self.name);
        Error::input(format!("{}: job {name} {problem}", self.place))
    }

    /// Works out what follows from several options, once all are known.
    pub(crate) fn settle(&mut self) -> Result<(), String> {
        for (index, sizes) in self.sizes.iter_mut().enumerate() {
            let varied = self.splits[index].take().or(self.ranges[index].take());
            *sizes = varied.unwrap_or(sizes.clone());
            self.has_map &= self.align[index].is_none_or(|align| align == sizes.least);
            if self.rate_iops[index] > 0 {
                if self.rate[index] > 0 {
                    return Err("has both rate and rate_iops; keep one".into());
                }
                self.rate[index] = self.rate_iops[index].saturating_mul(sizes.least);
            }
        }
        if self.mix == Mix::ReadsAndWrites && self.read_percent.is_multiple_of(100) {
            self.mix = Mix::Only([Op::Write, Op::Read][self.read_percent as usize / 100]);
        }
        // fio's shift register gives each number once, with a map or without.
        self.has_map |= self.has_lfsr && self.align == [None; 3];
        self.has_map &= self.is_random && self.distribution == Distribution::Uniform;
        self.time_based &= self.runtime_ns.is_some();
        self.repeats &= !self.time_based && self.seed.is_none();
        self.repeats |= self.has_lfsr;
        if self.is_synchronous && !self.offloads {
            self.depth = 1;
        }
        if self.think_ns > 0 {
            self.depth = self.depth.min(self.think_every);
        }
        Ok(())
    }

    /// Each kind of request that it sends, with its share of them.
    pub(crate) fn shares(&self) -> Vec<(Op, f64)> {
        let reads = match self.rate.map(|rate| rate as f64) {
            // fio sends whichever is due, so two rates outrank the mix.
            [reads, writes, _] if reads > 0.0 && writes > 0.0 => {
                let reads = reads / self.sizes[0].mean();
                reads / (reads + writes / self.sizes[1].mean())
            }
            _ => self.read_percent as f64 / 100.0,
        };
        match self.mix {
            Mix::Only(op) => vec![(op, 1.0)],
            Mix::ReadsAndWrites => vec![(Op::Read, reads), (Op::Write, 1.0 - reads)],
            Mix::TrimsAndWrites => vec![(Op::Trim, 0.5), (Op::Write, 0.5)],
        }
    }

    pub(crate) fn sizes_of(&self, op: Op) -> &Sizes {
        match self.mix {
            Mix::TrimsAndWrites => &self.sizes[Op::Trim as usize],
            _ => &self.sizes[op as usize],
        }
    }

    /// The smallest request of each kind that it sends.
    pub(crate) fn least_sizes(&self) -> impl Iterator<Item = u64> {
        (self.shares().into_iter()).map(|(op, _)| self.sizes_of(op).least)
    }

    /// The placement identifiers that its writes take, once it is on a drive.
    pub fn hints(&self) -> &[u8] {
        if self.has_hints { &self.hints } else { &[] }
    }

    pub fn writes(&self) -> bool {
        !matches!(self.mix, Mix::Only(Op::Read | Op::Trim))
    }

    /// Whether it has an option that needs a clock.
    pub fn minds_time(&self) -> bool {
        let pauses_ns = self.think_ns + self.delay_ns + self.ramp_ns;
        pauses_ns > 0 || self.runtime_ns.is_some() || self.rate != [0; 3]
    }
}
