//! The settings of the flash itself.

mod timing;

use ftlab_core::settings::{AnyHandle, Rule};
use ftlab_core::{Error, Result, choices, settings};

pub use timing::{Suspend, TIMED, TIMING, TimingSettings};

pub const TABLES: &[&dyn AnyHandle] = &[&GEOMETRY, &TIMING, &PACKING, &PLANES];

const PACKS: Rule = Rule::Only(
    |all| (all[PACKING].unit).is_some_and(|unit| unit < all[GEOMETRY].page_size),
    "it needs a mapping.unit smaller than geometry.page_size",
);

choices!(Level { Channel = "channel", Package = "package", Die = "die", Plane = "plane" });

settings!(GEOMETRY: GeometrySettings, "geometry." => {
    /// Channels in the device.
    channels: u64 = "4", Count(1, 4096);
    /// Packages on a channel.
    packages: u64 = "1", Count(1, 4096);
    /// Dies in a package.
    dies: u64 = "2", Count(1, 4096);
    /// Planes in a die.
    planes: u64 = "1", Count(1, 4096);
    /// Blocks in a plane.
    blocks: Option<u64> = "256", auto(Count(1, 1 << 31)), InPlaceOf("geometry.capacity");
    /// Pages in a block.
    pages: u64 = "64", Count(1, 1 << 15);
    /// Bytes in a page.
    page_size: u64 = "4KiB", Sectors(512, 1 << 20);
    /// What the host can address, in place of `geometry.blocks`, which is then worked out.
    capacity: Option<u64> = "auto", auto(Size(1, 1 << 60)), InPlaceOf("geometry.blocks");
    /// The share of raw capacity that the host can't address.
    spare: Option<f64> = "0.1", auto(Number(0.0, 0.99)), InPlaceOf("geometry.overprovision");
    /// The spare as vendors state it, over user capacity, in place of `geometry.spare`.
    overprovision: Option<f64> = "auto", auto(Number(0.0, 5.0)), InPlaceOf("geometry.spare");
});

settings!(PACKING: PackingSettings, "mapping." => {
    /// Bytes that a page-mapped scheme maps as one, several to a flash page; `auto` is the page.
    unit: Option<u64> = "auto", auto(Sectors(512, 1 << 20));
    /// With a unit smaller than the page: the pages of a plane that can be filling, waiting or
    /// being programmed at once, in power-protected RAM.
    page_buffers: u64 = "2", Count(1, 1024), PACKS;
});

settings!(PLANES: PlaneSettings, "allocation." => {
    /// The order in which planes take turns; the first named changes fastest.
    order: [Level; 4] = "channel,package,die,plane", order_of::<Level, 4>();
});

impl GeometrySettings {
    /// The spare share of raw capacity, whichever way it was stated.
    pub fn spare(&self) -> Result<f64> {
        let by_vendor = self.overprovision.map(|over| over / (1.0 + over));
        match (self.spare, by_vendor) {
            (Some(spare), Some(other)) if (spare - other).abs() > 1e-9 => {
                Err(Error::input(format!(
                    "geometry.spare is {spare}, but geometry.overprovision works out to \
                     {other:.4}; set one of the two to auto"
                )))
            }
            (Some(spare), _) | (None, Some(spare)) => Ok(spare),
            (None, None) => Err(Error::input("set geometry.spare or geometry.overprovision")),
        }
    }
}
