//! What a user may say about how a trace is read and shaped.

use ftlab_core::Op;

use crate::{ColumnMap, Format, RowFilter, Thousands, TimeUnit};

/// Whatever is `None` is the format's own, or worked out from the content.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub format: Option<Format>,
    /// Implies the `table` format.
    pub columns: Option<ColumnMap>,
    /// These two are for tables.
    pub filter: Option<RowFilter>,
    pub thousands: Option<Thousands>,
    pub time_unit: Option<TimeUnit>,
    /// In bytes.
    pub offset_unit: Option<u64>,
    /// In bytes.
    pub size_unit: Option<u64>,
    pub event: Event,
    pub skip_bad_lines: bool,
    /// A few times that lie further than this from all the others are bad lines.
    pub max_pause_ns: Option<u64>,
    /// Requests that share a timestamp are spread over this long; 0 leaves them together.
    pub tick_ns: Option<u64>,
    pub join: Option<Join>,
    pub shape: Shape,
}

/// The moment at which a request counts, in formats that record several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Event {
    #[default]
    Dispatched,
    Queued,
}

/// How several files make one trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    /// They share a clock.
    Merge,
    /// Each starts where the one before it ends.
    Append,
    /// All start together, each with volumes of its own.
    Parallel,
}

/// Which requests are kept, and when they arrive. Applied in the order of the fields.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// From the whole trace's first request, on its own clock.
    pub start_ns: u64,
    pub duration_ns: Option<u64>,
    /// Labels of the volumes to keep.
    pub volumes: Option<Vec<String>>,
    pub ops: Option<Vec<Op>>,
    /// The most requests to keep, flushes aside.
    pub limit: Option<u64>,
    pub speed: f64,
    pub repeat: u64,
    /// Takes the place of `repeat`.
    pub until_written: Option<u64>,
}

impl Default for Shape {
    fn default() -> Self {
        Shape {
            start_ns: 0,
            duration_ns: None,
            volumes: None,
            ops: None,
            limit: None,
            speed: 1.0,
            repeat: 1,
            until_written: None,
        }
    }
}
