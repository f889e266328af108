//! What a `synth:` workload makes.

use super::*;

choices!(Arrivals { Poisson = "poisson", Even = "even" });

settings!(WorkloadSettings, "workload." {
    /// Requests that a `synth:` workload makes.
    requests: u64 = "100000", Count(1, MOST_REQUESTS);
    /// Bytes in a request; `auto` is one page.
    size: Option<u64> = "auto", Auto(sectors(1 << 30));
    /// Bytes addressed, from the first; `auto` is the whole device.
    span: Option<u64> = "auto", Auto(bytes(512, 1 << 60));
    /// The share of requests that are reads.
    read_ratio: f64 = "0.5", SHARE;
    /// The share of requests that are trims.
    trim_ratio: f64 = "0", SHARE;
    /// Arrivals a second.
    rate: f64 = "500", Number(0.001, 1e9);
    /// Gaps between arrivals are random (`poisson`) or equal (`even`).
    arrivals: Arrivals = "poisson", one_of::<Arrivals>();
    /// The skew of `synth:zipf`: rank r is drawn in proportion to 1/r to this power.
    zipf_exponent: f64 = "0.99", Number(0.0, 10.0);
    /// The share of the span that is hot in `synth:hot-cold`.
    hot_share: f64 = "0.2", SHARE;
    /// The share of requests that go to the hot part in `synth:hot-cold`.
    hot_traffic: f64 = "0.8", SHARE;
});

pub(super) fn unused(settings: &Settings, pattern: Option<Pattern>) -> Vec<Unused> {
    vec![
        (
            pattern.is_none(),
            &["workload."],
            "it sets up synth: workloads, and the trace is a file",
        ),
        (
            pattern != Some(Pattern::Zipf),
            &["workload.zipf_exponent"],
            "it needs synth:zipf",
        ),
        (
            pattern != Some(Pattern::HotCold),
            &["workload.hot_share", "workload.hot_traffic"],
            "it needs synth:hot-cold",
        ),
        (
            !settings.timing.enabled,
            &["workload.rate", "workload.arrivals"],
            "it needs timing.enabled=true",
        ),
        (
            settings.host.replay == Replay::Closed,
            &["workload.rate", "workload.arrivals"],
            "it needs host.replay=timed",
        ),
    ]
}
