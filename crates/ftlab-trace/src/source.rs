//! Requests in batches, from a file or a generator.

use ftlab_core::Request;

use crate::Result;

/// The most requests in one batch: enough to hide a dynamic call, few enough to stay in cache.
pub const BATCH: usize = 2048;

/// One pass over requests, in order of arrival.
pub trait Source {
    /// Clears `batch` and refills it with up to a few thousand requests; left empty at the end.
    fn next_batch(&mut self, batch: &mut Vec<Request>) -> Result<()>;
}
