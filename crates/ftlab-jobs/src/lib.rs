//! fio job files as workloads. Nothing here opens a file or runs a program.
//!
//! ```text
//! text ─────────► job ──────────► workload ─────► stream ───────► running
//! sections,       options, as     each clone's    its requests,   when each is sent: depth,
//! variables       fio means them  part of a drive in order        rates, pauses, stonewalls
//! ```

mod addresses;
mod blend;
mod job;
mod map;
mod names;
mod options;
mod running;
mod skew;
mod stream;
mod text;
mod values;
mod workload;
mod writers;

pub use blend::Blend;
pub use job::Job;
pub use running::{Limits, Running};
pub use text::{JobFile, MOST_BYTES, Surroundings, is_job_file};
pub use workload::{Target, Tenant, Workload};
pub use writers::Writer;
