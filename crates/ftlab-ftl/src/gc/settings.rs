//! Collection and wear levelling.

use ftlab_core::{choices, settings};
use ftlab_nand::TIMED;

use crate::IDLES;

choices!(GcUnit { Block = "block", Stripe = "stripe" });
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
    idle_delay: u64 = "1ms", TIME, Needs("gc.idle=true");
    /// Idle collection stops once more than this share of a plane's spare is free blocks.
    idle_target: f64 = "0.25", SHARE, Needs("gc.idle=true");
    /// It also stops at a victim of which more than this share is live.
    idle_live: f64 = "0.9", SHARE, Needs("gc.idle=true");
});

settings!(WEAR: WearSettings, "wear." => {
    /// `static` also moves the data out of the least worn block, when wear grows uneven.
    levelling: Levelling = "none", one_of::<Levelling>();
    /// It does so when a victim has had more than this many erases beyond that block's.
    threshold: u64 = "16", Count(1, 1 << 30), Needs("wear.levelling=static");
});
