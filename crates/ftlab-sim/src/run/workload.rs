//! A `synth:` workload, from its name and settings.

use ftlab_trace::{Pattern, Workload};

use crate::config::words::{did_you_mean, nearest, quoted};
use crate::config::{Arrivals, Settings};
use crate::{Error, Result};

pub(super) fn named(pattern: &str) -> Result<Pattern> {
    Pattern::named(pattern).ok_or_else(|| {
        let names: Vec<_> = Pattern::all().iter().map(|known| known.name()).collect();
        Error::input(format!(
            "there is no workload {}{}; use synth:{}",
            quoted(pattern),
            did_you_mean(nearest(pattern, names.iter().copied())),
            names.join(", synth:")
        ))
    })
}

/// Also settles `workload.size` and `workload.span` in `settings`.
pub fn resolve(pattern: Pattern, settings: &mut Settings, capacity: u64) -> Result<Workload> {
    let given = &mut settings.workload;
    let size = *given.size.get_or_insert(settings.geometry.page_size);
    let span = *given.span.get_or_insert(capacity);
    if size > span {
        return Err(Error::input(format!(
            "workload.size is {size} bytes, more than the {span} that the workload spans; \
             lower it, or raise workload.span or geometry.capacity"
        )));
    }
    if given.read_ratio + given.trim_ratio > 1.0 + 1e-9 {
        return Err(Error::input(format!(
            "workload.read_ratio ({}) and workload.trim_ratio ({}) add up to more than 1; lower one",
            given.read_ratio, given.trim_ratio
        )));
    }
    Ok(Workload {
        pattern,
        requests: given.requests,
        size,
        span,
        read_ratio: given.read_ratio,
        trim_ratio: given.trim_ratio,
        rate: given.rate,
        poisson: given.arrivals == Arrivals::Poisson,
        zipf_exponent: given.zipf_exponent,
        hot_share: given.hot_share,
        hot_traffic: given.hot_traffic,
        seed: settings.seed,
    })
}
