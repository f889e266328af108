//! How far ageing has mixed logical pages across blocks.
//!
//! The page map does not feel this, and settles while the fill's neighbours still share blocks. A
//! map in flash rewrites a translation page for each group of neighbours that collection moves, so
//! its cost goes on rising until they are apart.

use ftlab_core::settings::Settings;
use ftlab_ftl::Sizes;
use ftlab_nand::{BlockId, Flash};

/// About so many pages are looked at.
const SAMPLED_PAGES: u64 = 1 << 18;

/// Roughly what `amplification` would be with the map in flash; only its trend is used. Each write
/// of a translation page counts twice, since those are collected in their turn.
pub(super) fn with_map_in_flash(settings: &Settings, flash: &Flash, amplification: f64) -> f64 {
    let copies = (amplification - 1.0).max(0.0);
    amplification + 2.0 * copies * scatter(settings, flash)
}

/// Translation pages that a block's live pages belong to, for each such page.
fn scatter(settings: &Settings, flash: &Flash) -> f64 {
    let geometry = flash.geometry();
    let entries = settings.entries_per_page();
    // An odd stride reaches every plane of the usual geometries.
    let stride = (geometry.raw_pages() / SAMPLED_PAGES) as usize | 1;
    let (mut live, mut apart, mut groups) = (0, 0, Vec::new());
    for block in (0..geometry.blocks()).step_by(stride).map(BlockId) {
        let pages = (0..geometry.pages_per_block()).map(|page| geometry.ppn(block, page));
        let owners = pages.filter_map(|ppn| flash.live_owner(ppn));
        groups.clear();
        groups.extend(owners.map(|owner| owner.number() / entries));
        live += groups.len();
        groups.sort_unstable();
        groups.dedup();
        apart += groups.len();
    }
    apart as f64 / live.max(1) as f64
}
