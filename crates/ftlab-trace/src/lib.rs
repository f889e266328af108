//! Block I/O requests for ftlab, read from trace files or generated.
//!
//! A [`TraceFile`] and a [`Workload`] each give a [`Source`] of [`Request`]s, and a [`Layout`]
//! places a trace's volumes in a drive's one address space.
//!
//! ```text
//! input ──────────► text ─────────► format ─────────► trace
//! file or pipe,     lines, fields,  one record from   summary, then
//! gzip, UTF-16      numbers         one line          any number of replays
//! ```

mod error;
mod format;
mod input;
mod layout;
mod request;
mod rng;
mod synth;
mod text;
pub mod tools;
mod trace;

pub use error::{Error, Progress, Result};
pub use format::Format;
pub use layout::Layout;
pub use request::{Op, Request, Source};
pub use rng::Rng;
pub use synth::*;
pub use trace::{Summary, TraceFile, Volume};
