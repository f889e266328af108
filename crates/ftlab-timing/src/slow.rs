//! A slow request, with its latency split by what it went to.

use serde::Serialize;

/// What a job is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// Moving a request's data, or handling its command.
    #[default]
    Data,
    Translation,
    Collection,
}

/// The last five add up to `latency_ns`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SlowRequest {
    pub id: u64,
    pub op: &'static str,
    pub offset: u64,
    pub size: u64,
    pub arrival_ns: u64,
    pub latency_ns: u64,
    pub host_queue_ns: u64,
    pub translation_ns: u64,
    pub collection_ns: u64,
    pub other_requests_ns: u64,
    pub own_ns: u64,
}

impl SlowRequest {
    pub(super) fn start_ns(&self) -> u64 {
        self.arrival_ns + self.host_queue_ns
    }

    /// Where a job's time goes.
    pub(super) fn part(&mut self, purpose: Purpose, is_own: bool) -> &mut u64 {
        match purpose {
            Purpose::Collection => &mut self.collection_ns,
            _ if !is_own => &mut self.other_requests_ns,
            Purpose::Translation => &mut self.translation_ns,
            Purpose::Data => &mut self.own_ns,
        }
    }
}
