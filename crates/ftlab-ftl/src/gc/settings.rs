//! Collection and wear levelling.

use ftlab_core::{choices, settings};
use ftlab_nand::TIMED;

use crate::IDLES;

choices!(GcUnit { Block = "block", Stripe = "stripe" });
choices!(SlcPolicy { Static = "static", Dynamic = "dynamic" });
choices!(Levelling { None = "none", Static = "static" });

settings!(GC: GcSettings, "gc." => {
    /// What is collected: a block within its plane, or a stripe of one block from every plane.
    unit: GcUnit = "block", one_of::<GcUnit>();
    /// Collection starts when a plane's free blocks fall to this share of its spare.
    threshold: f64 = "0.1", Number(0.0, 0.95);
    /// Collection starts at this many free blocks a plane at the latest.
    floor: u64 = "2", Count(2, 1 << 30);
    /// Whether a victim is emptied a few pages for each host write, in place of all at once.
    paced: bool = "false", Switch;
});

settings!(IDLE_GC: IdleGcSettings, "gc.", AfterAgeing, TIMED, IDLES => {
    /// Whether the drive also collects, in small steps, while it has no request.
    idle: bool = "false", Switch;
    /// How long it must have had none.
    idle_delay: u64 = "1ms", TIME, Needs("gc.idle=true or slc.size");
    /// Idle collection stops once more than this share of a plane's spare is free blocks.
    idle_target: f64 = "0.25", SHARE, Needs("gc.idle=true");
    /// It also stops at a victim of which more than this share is live.
    idle_live: f64 = "0.9", SHARE, Needs("gc.idle=true");
});

settings!(SLC: SlcSettings, "slc." => {
    /// The host's bytes that an SLC cache holds, in blocks that store one bit a cell; 0 is none.
    size: u64 = "0", Size(0, 1 << 50);
    /// Whether its blocks come out of the spare (`static`), or out of the capacity that holds no
    /// data (`dynamic`), so that it shrinks as the drive fills.
    policy: SlcPolicy = "static", one_of::<SlcPolicy>(), Needs("slc.size");
    /// The bits in a cell of the other blocks, which hold so many times as much.
    bits: u64 = "3", Count(2, 8), Needs("slc.size");
    /// Time to sense a page of the cache.
    read: u64 = "25us", TIME, AfterAgeing, TIMED, Needs("slc.size");
    /// Time to program one.
    program: u64 = "200us", TIME, AfterAgeing, TIMED, Needs("slc.size");
});

settings!(WEAR: WearSettings, "wear." => {
    /// `static` also moves the data out of the least worn block, when wear grows uneven.
    levelling: Levelling = "none", one_of::<Levelling>();
    /// It does so when a victim has had more than this many erases beyond that block's.
    threshold: u64 = "16", Count(1, 1 << 30), Needs("wear.levelling=static");
});
