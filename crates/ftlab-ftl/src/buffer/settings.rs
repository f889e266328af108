//! The settings of a write buffer in front of a scheme, and of a scheme's own buffer.

use ftlab_core::settings::{Rule, Settings};
use ftlab_core::units::PICOSECONDS;
use ftlab_core::{choices, settings};
use ftlab_nand::TIMED;

use crate::{Caches, IDLES, SCHEME};

const BUFFERS: Rule = Rule::Needs(IN_FRONT);
/// There is a buffer in front of the scheme, or a budget may yet make one.
const IN_FRONT: &str = "buffer.size or ram.rest=buffer";

choices!(BufferPolicy { Lru = "lru", Bplru = "bplru", Fab = "fab" });

settings!(BUFFER: BufferSettings, "buffer." => {
    /// RAM for a write buffer in front of the scheme; 0 is none.
    size: u64 = "0", Size(0, 1 << 40);
    /// What leaves that buffer: the least recently used page (`lru`), the least recently written
    /// block, padded (`bplru`), or the block with most buffered pages (`fab`).
    policy: BufferPolicy = "lru", one_of::<BufferPolicy>(), BUFFERS;
    /// Whether that buffer also keeps the pages that reads bring in.
    reads: bool = "false", Switch, BUFFERS;
    /// Time to move one page between the host and a buffer.
    access: u64 = "2us", TIME, AfterAgeing,
        Only(has_buffer, "it needs buffer.size above 0, or a scheme with a buffer");
    /// Whether a write that misses reads the old page even when it replaces all of it.
    always_read: bool = "false", Switch, AfterAgeing;
    /// Time for each entry or page that a linear search for the least recently used would examine.
    search: u64 = "0", Measure(PICOSECONDS, 1_000_000), AfterAgeing;
    /// Whether dirty pages are written back, and kept, while the drive is idle.
    idle_flush: bool = "false", Switch, AfterAgeing, TIMED, IDLES;
    /// How long the drive must have been idle for that.
    idle_delay: u64 = "1ms", TIME, AfterAgeing, TIMED, IDLES, Needs("buffer.idle_flush=true");
});

/// Of either kind.
pub fn has_buffer(settings: &Settings) -> bool {
    settings[SCHEME].caches == Caches::MapAndData || settings.holds(IN_FRONT)
}
