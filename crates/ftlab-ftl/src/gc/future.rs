//! The writes and trims that a drive is about to get, for a placement policy that foresees them.
//!
//! Such a policy tells apart only lives that end soon, so a window of the requests is enough.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ftlab_core::settings::Settings;
use ftlab_core::{Op, Request};
use ftlab_nand::{Geometry, Lpn};
use rustc_hash::FxHashMap;

use super::{GoesBy, PLACEMENT};
use crate::{Access, HostRequest};

/// Trims take no time, so a window could hold any number. Past so many pages they go unseen.
const MOST_TRIMMED: usize = 1 << 21;

/// Whoever feeds the drive tells it of requests early, and the drive of each that it serves.
#[derive(Clone)]
pub struct Future(Arc<Mutex<Window>>);

/// Time counts host page writes.
pub struct Window {
    geometry: Geometry,
    /// The time that it must see ahead.
    reach: u64,
    now: u64,
    /// The time after all that it was told, and after all that is in `deaths`.
    told: u64,
    listed: u64,
    unlisted: VecDeque<Request>,
    /// For each page, its next writes and trims.
    deaths: FxHashMap<u64, VecDeque<(u64, Access)>>,
    /// Page writes that came unannounced.
    pub unforeseen: u64,
}

impl Future {
    /// Gives the placement policy one, if it goes by that.
    pub fn supply(settings: &mut Settings, geometry: &Geometry) -> Option<Self> {
        let part = settings[PLACEMENT].chosen();
        (part.goes_by == GoesBy::Future).then(|| {
            let reach = (part.streams)(settings) as u64 * geometry.raw_pages() / geometry.rows();
            let future = Self(Arc::new(Mutex::new(Window::new(*geometry, reach))));
            let name = part.about.name.into();
            settings[PLACEMENT].supply(part, name, future.clone());
            future
        })
    }

    pub fn window(&self) -> MutexGuard<'_, Window> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Window {
    fn new(geometry: Geometry, reach: u64) -> Self {
        Self {
            geometry,
            reach,
            now: 0,
            told: 0,
            listed: 0,
            unlisted: VecDeque::new(),
            deaths: FxHashMap::default(),
            unforeseen: 0,
        }
    }

    pub fn reach(&self) -> u64 {
        self.reach
    }

    /// Other requests will come than those that it was told of.
    pub fn restart(&mut self) {
        *self = Self::new(self.geometry, self.reach);
    }

    fn time_of(&self, request: &Request) -> u64 {
        let write = HostRequest::new(request, 0, &self.geometry);
        (write.filter(|it| it.op == Access::Write)).map_or(0, |it| it.page_count())
    }

    pub fn tell(&mut self, requests: &[Request]) {
        for request in (requests.iter()).filter(|it| matches!(it.op, Op::Write | Op::Trim)) {
            self.told += self.time_of(request);
            self.unlisted.push_back(*request);
        }
    }

    /// The time that [`Self::has_heard`] must reach before these requests are served.
    pub fn horizon(&self, next: &[Request]) -> u64 {
        self.now + next.iter().map(|it| self.time_of(it)).sum::<u64>() + self.reach
    }

    pub fn has_heard(&self, horizon: u64) -> bool {
        self.told >= horizon
    }

    /// Just before the FTL gets the request.
    #[inline(never)]
    pub fn pass(&mut self, request: &HostRequest) {
        if request.op == Access::Read {
            return;
        }
        self.now += request.page_count() * u64::from(request.op == Access::Write);
        self.list();
        for page in request.affected_pages() {
            match self.deaths.entry(page.lpn.0) {
                Entry::Occupied(mut next)
                    if request.op == Access::Write || next.get()[0].1 == Access::Trim =>
                {
                    next.get_mut().pop_front();
                    if next.get().is_empty() {
                        next.remove();
                    }
                }
                _ => self.unforeseen += u64::from(request.op == Access::Write),
            }
        }
    }

    fn list(&mut self) {
        while self.listed < self.now + self.reach
            && let Some(request) = self.unlisted.pop_front()
            && let Some(request) = HostRequest::new(&request, 0, &self.geometry)
        {
            if request.op == Access::Trim && self.deaths.len() > self.reach as usize + MOST_TRIMMED
            {
                continue;
            }
            for page in request.affected_pages() {
                self.listed += u64::from(request.op == Access::Write);
                let next = self.deaths.entry(page.lpn.0).or_default();
                next.push_back((self.listed, request.op));
            }
        }
    }

    /// The time until the host next writes or trims the page, if that is within its reach.
    pub fn life_left(&self, lpn: Lpn) -> Option<u64> {
        Some(self.deaths.get(&lpn.0)?[0].0.saturating_sub(self.now))
    }
}
