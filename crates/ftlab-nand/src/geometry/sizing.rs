//! The geometry that a device's settings work out to, within the engine's limits.

use ftlab_core::settings::Settings;
use ftlab_core::table::Divisor;
use ftlab_core::units::{BYTES, show};
use ftlab_core::{Error, Result};

use super::{Geometry, SECTOR};
use crate::{GEOMETRY, PACKING, PLANES};

const MOST_PLANES: u64 = 1 << 16;
const MOST_BLOCKS: u64 = (1 << 32) - 2;
const MOST_PAGES: u64 = 1 << 37;
/// The units of a flash page are kept as the bits of a word, and those of a stripe counted in 32.
const MOST_UNITS: u64 = 64;
const MOST_ROW_UNITS: u64 = 1 << 31;
/// Keeps a product that is whole on paper from falling just short in floating point.
const ROUNDING_SLACK: f64 = 1.0 + 1e-14;

impl Geometry {
    /// Unless it `packs_units`, the scheme maps whole flash pages, whatever `mapping.unit` is.
    pub fn new(settings: &Settings, packs_units: bool) -> Result<Self> {
        let given = &settings[GEOMETRY];
        let counts = [given.channels, given.packages, given.dies, given.planes];
        let planes: u64 = counts.iter().product();
        if planes > MOST_PLANES {
            return Err(Error::input(format!(
                "the device has {planes} planes in all, and the limit is {MOST_PLANES}; \
                 lower geometry.channels, .packages, .dies or .planes"
            )));
        }
        let units = units_per_page(settings, planes)?;
        let units = if packs_units { units } else { 1 };
        let (rows, logical_pages) = size(settings, planes * given.pages, units)?;
        Ok(Self {
            counts,
            order: settings[PLANES].order.map(|level| level as usize),
            planes: Divisor::new(planes),
            rows,
            pages: Divisor::new(given.pages * units),
            mapped_size: given.page_size / units,
            sectors: Divisor::new(given.page_size / units / SECTOR),
            blocks: rows * planes,
            capacity: logical_pages * given.page_size,
            units_per_page: Divisor::new(units),
            logical_pages: logical_pages * units,
        })
    }
}

/// Blocks in a plane and the host's capacity in flash pages, from whichever of the two is given.
fn size(settings: &Settings, row_pages: u64, units: u64) -> Result<(u64, u64)> {
    let given = &settings[GEOMETRY];
    let usable = (1.0 - given.spare()?) * ROUNDING_SLACK;
    let asked_pages = given.capacity.map(|bytes| bytes.div_ceil(given.page_size));
    let needed_rows = asked_pages.map(|n| (n as f64 / usable / row_pages as f64).ceil() as u64);
    let rows = match (given.blocks, needed_rows) {
        (Some(rows), Some(needed)) if rows != needed => {
            return Err(Error::input(format!(
                "geometry.blocks is {rows}, but geometry.capacity works out to {needed}; \
                 set one of the two to auto"
            )));
        }
        (Some(rows), _) | (None, Some(rows)) => rows,
        (None, None) => return Err(Error::input("set geometry.blocks or geometry.capacity")),
    };
    let most_rows = (MOST_PAGES / row_pages / units).min(MOST_BLOCKS / (row_pages / given.pages));
    if rows > most_rows {
        return Err(Error::input(format!(
            "{rows} blocks a plane pass the limit of 2^37 pages or 2^32 blocks in a device; \
             lower geometry.blocks to {most_rows} at most, or geometry.capacity, or the trace's \
             size with trace.fit=compact"
        )));
    }
    let logical_pages = asked_pages.unwrap_or(((rows * row_pages) as f64 * usable) as u64);
    Ok((rows, logical_pages))
}

fn units_per_page(settings: &Settings, planes: u64) -> Result<u64> {
    let given = &settings[GEOMETRY];
    let unit = settings[PACKING].unit.unwrap_or(given.page_size);
    let (unit_text, page_text) = (show(unit, BYTES), show(given.page_size, BYTES));
    let units = given.page_size / unit;
    let problem = if units == 0 {
        "is larger than a page; raise geometry.page_size, or lower mapping.unit".to_owned()
    } else if !given.page_size.is_multiple_of(unit) {
        "does not divide a page; make geometry.page_size a multiple of mapping.unit".to_owned()
    } else if units > MOST_UNITS {
        format!("puts {units} units in a page, and the limit is {MOST_UNITS}; raise it")
    } else if units > 1 && planes * given.pages > MOST_ROW_UNITS / units {
        "puts over 2^31 units in a stripe; raise it, or lower geometry.pages".to_owned()
    } else {
        return Ok(units);
    };
    Err(Error::input(format!(
        "with pages of {page_text}, mapping.unit={unit_text} {problem}, or set mapping.unit=auto"
    )))
}
