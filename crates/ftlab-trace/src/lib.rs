//! Block I/O requests for ftlab, read from trace files.
//!
//! A [`TraceFile`] gives a [`Source`] of requests, and a [`Layout`] places its volumes in a drive's
//! one address space.
//!
//! ```text
//! input ────────► text ─────────► format ─────────► part ─────────► trace
//! file or pipe,   lines, fields,  one record from   one file,       files joined and shaped: a
//! unpacked        numbers         one line          checked, sorted summary, then any replays
//! ```

mod error;
mod format;
mod input;
mod part;
mod source;
mod stage;
mod text;
mod trace;

pub use error::{Error, Progress, Result};
pub use format::options::{Event, Join, Options, Shape};
pub use format::{ColumnMap, Format, RowFilter, Thousands, TimeUnit, Units};
pub use source::{BATCH, Source};
pub use trace::{Layout, Summary, TraceFile, Volume};
