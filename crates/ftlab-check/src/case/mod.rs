//! One random drive and its workload.

mod requests;
mod settings;

use ftlab_core::settings::Settings;
use ftlab_core::{Request, Result, Rng};
use ftlab_drive::Drive;
use ftlab_ftl::{Caches, SCHEME, Scheme, Sizes};
use ftlab_nand::{Geometry, OpKind, TIMING};
use ftlab_run::defaults;

/// A list of requests ends once it has cost this many flash operations.
const MOST_OPERATIONS: u64 = 15_000;
/// Operations for one host page, in raw pages of the device, that count as a hang.
const HANG: u64 = 64;

#[derive(Clone)]
pub struct Case {
    pub settings: Settings,
    /// Logical pages that the fill writes.
    pub filled: u64,
    /// Served untimed, before the drive starts.
    pub ageing: Vec<Request>,
    pub requests: Vec<Request>,
}

impl Case {
    pub fn draw(scheme: &'static Scheme, seed: u64) -> Self {
        Self::draw_with_units(scheme, seed, 1)
    }

    /// A case with so many mapping units in a flash page.
    pub fn draw_with_units(scheme: &'static Scheme, seed: u64, units: u64) -> Self {
        Self::draw_given(scheme, seed, units, &[])
    }

    /// The same, with some settings given in place of drawn.
    pub fn draw_given(
        scheme: &'static Scheme,
        seed: u64,
        units: u64,
        fixed: &[(&str, &str)],
    ) -> Self {
        let rng = &mut Rng::new(seed, 0);
        let (settings, geometry) = settings::draw(scheme, units, fixed, rng);
        let logical = geometry.logical_pages();
        let some = rng.below(logical + 1);
        let mut case = Self {
            settings,
            filled: pick(rng, &[0, some, logical - 1, logical, logical]),
            ageing: Vec::new(),
            requests: requests::draw(&geometry, rng),
        };
        if rng.below(3) == 0 {
            case.ageing = requests::draw(&geometry, rng);
        }
        case.bound_work().unwrap_or_else(|error| panic!("{error}"));
        case
    }

    pub fn geometry(&self) -> Geometry {
        self.settings
            .geometry()
            .expect("a case has a legal geometry")
    }

    /// A verified drive that has served the ageing requests, and has yet to start.
    pub fn aged_drive(&self) -> Result<Drive> {
        let mut drive = Drive::new(&self.settings, self.filled, true)?;
        if let Some(future) = drive.future() {
            future.window().tell(&self.ageing);
            future.window().tell(&self.requests);
        }
        for request in &self.ageing {
            drive.precondition(request)?;
        }
        Ok(drive)
    }

    /// Whether the scheme heeds a setting.
    pub fn uses(&self, key: &str) -> bool {
        settings::applies(&self.settings[SCHEME], key)
    }

    pub fn has_own_buffer(&self) -> bool {
        self.settings[SCHEME].caches == Caches::MapAndData
    }

    /// Whether the scheme has Parallel-DFTL's queues.
    pub(crate) fn has_queues(&self) -> bool {
        self.uses("parallel.queue_depth")
    }

    /// A trial that records nothing, so that a scheme that hangs doesn't also fill the memory.
    fn bound_work(&mut self) -> Result<()> {
        let most_per_page = HANG * self.geometry().raw_pages();
        let mut drive = Drive::new(&self.settings, self.filled, true)?;
        for requests in [&mut self.ageing, &mut self.requests] {
            let (mut served, mut total) = (0, 0);
            drive.restart_counts(false);
            while served < requests.len() && total < MOST_OPERATIONS {
                let pages = drive.precondition(&requests[served])?;
                let kinds = [OpKind::Read, OpKind::Program, OpKind::Erase];
                let counts = kinds.map(|kind| drive.flash().counts().total(kind));
                let cost = counts.iter().sum::<u64>() - total;
                assert!(
                    cost <= pages * most_per_page,
                    "a request of {pages} pages took {cost} operations"
                );
                (served, total) = (served + 1, total + cost);
            }
            requests.truncate(served);
        }
        Ok(())
    }

    /// Each logical page that a request touches, and how many of its bytes.
    pub fn pages_of(&self, request: &Request) -> Vec<(u64, u64)> {
        let geometry = self.geometry();
        let (size, end) = (geometry.mapped_size(), request.offset + request.size);
        let covered = |page: u64| end.min((page + 1) * size) - request.offset.max(page * size);
        (request.offset / size..end.div_ceil(size))
            .map(|page| (page % geometry.logical_pages(), covered(page)))
            .collect()
    }

    /// Channel time for so many bytes, rounded once.
    pub(crate) fn transfer_ns(&self, bytes: u64) -> u64 {
        ((bytes * self.settings[TIMING].byte) as f64 / 1000.0).round() as u64
    }
}

pub(crate) fn pick<T: Copy>(rng: &mut Rng, values: &[T]) -> T {
    values[rng.below(values.len() as u64) as usize]
}

/// All that are built in.
pub fn schemes() -> impl Iterator<Item = &'static Scheme> {
    Vec::from_iter(defaults()[SCHEME].all()).into_iter()
}
