//! What a result says of its trace.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct TraceInfo {
    pub name: String,
    pub format: &'static str,
    pub digest: String,
    pub volumes: usize,
    /// Bytes of address space that it takes as laid out, before any folding.
    pub extent_bytes: u64,
}
