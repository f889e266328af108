//! The time that firmware adds to each request, which overlaps with that of all the others.

use std::collections::VecDeque;
use std::f64::consts::TAU;

use ftlab_core::Rng;
use ftlab_core::settings::{SEED, Settings};
use ftlab_timing::{Clock, Resource, Ticket, Timeline};

use crate::CONTROLLER;

/// Between the generators' streams and the victim policies'.
const STREAM: u64 = 200;
/// The timeline numbers its servers in few bits. Requests beyond these wait for a timer.
const MOST_TIMERS: usize = 1 << 15;

pub(crate) struct Firmware {
    mean_ns: u64,
    /// Of the time's logarithm.
    deviation: f64,
    rng: Rng,
    /// Each with its latest use, oldest first.
    timers: VecDeque<(Resource, Ticket)>,
}

impl Firmware {
    pub fn new(settings: &Settings) -> Option<Self> {
        let given = &settings[CONTROLLER];
        (given.latency > 0).then(|| Self {
            mean_ns: given.latency,
            deviation: libm::log1p(given.latency_spread.powi(2)).sqrt(),
            rng: Rng::new(settings[SEED].seed, STREAM),
            timers: VecDeque::new(),
        })
    }

    fn draw_ns(&mut self) -> u64 {
        if self.deviation == 0.0 {
            return self.mean_ns;
        }
        // Box and Muller's normal draw. Taking off half of the variance keeps the mean.
        let radius = (-2.0 * libm::log(1.0 - self.rng.unit())).sqrt();
        let normal = radius * libm::cos(TAU * self.rng.unit());
        let factor = libm::exp(self.deviation * (normal - self.deviation / 2.0));
        (self.mean_ns as f64 * factor).round() as u64
    }

    #[inline(never)]
    pub fn delay(&mut self, timeline: &mut Timeline, after: Ticket) -> Ticket {
        if !timeline.is_enabled() {
            return after;
        }
        let is_full = self.timers.len() == MOST_TIMERS;
        let is_free = (self.timers.front()).is_some_and(|it| is_full || timeline.is_done(it.1));
        let free = is_free.then(|| self.timers.pop_front()).flatten();
        let timer = free.map_or_else(|| timeline.add_timer(), |it| it.0);
        let done = timeline.occupy(timer, self.draw_ns(), after);
        self.timers.push_back((timer, done));
        done
    }
}
