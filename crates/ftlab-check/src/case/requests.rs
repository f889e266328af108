//! Random requests, in phases that each have their own pattern, mix and pace.

use ftlab_core::{Op, Request, Rng};
use ftlab_nand::Geometry;

use super::pick;

const SECTOR: u64 = 512;
const PHASES: u64 = 4;

#[derive(Clone, Copy)]
enum Pattern {
    Uniform,
    /// Nine in ten go to the first so many pages.
    Skewed(u64),
    Sequential,
    /// One page of each row of planes, which static allocation puts on a single plane.
    OnePlane,
    /// One page again and again, but a new one each time that a certain plane has its turn. That
    /// plane gathers all the live data under dynamic allocation.
    Hoarding,
    /// The last pages, so that long requests wrap.
    End,
}

pub fn draw(geometry: &Geometry, rng: &mut Rng) -> Vec<Request> {
    let (page_size, mut requests, mut arrival_ns) = (geometry.mapped_size(), Vec::new(), 0);
    for _ in 0..PHASES {
        let skewed = Pattern::Skewed(1 + rng.below(geometry.logical_pages().div_ceil(8)));
        use Pattern::{End, Hoarding, OnePlane, Sequential, Uniform};
        let patterns = [
            Uniform, Uniform, skewed, Sequential, OnePlane, Hoarding, End,
        ];
        let pattern = pick(rng, &patterns);
        let (reads, trims) = pick(rng, &[(0, 0), (0, 0), (30, 0), (30, 5), (10, 30)]);
        let irregular = pick(rng, &[0, 0, 20, 80]);
        let gap_ns = pick(rng, &[0, 20, 100_000, 5_000_000]);
        for index in 0..geometry.raw_pages() / 2 + 50 {
            let (mut offset, mut size) =
                (pattern.page(geometry, index, rng) * page_size, page_size);
            if rng.below(100) < irregular {
                offset += rng.below(2) * rng.below(page_size / SECTOR) * SECTOR;
                let pages = pick(rng, &[1, 1, 3, 3, 5, 2 * geometry.pages_per_block()]);
                size = (1 + rng.below(pages * page_size / SECTOR)) * SECTOR;
            }
            arrival_ns += rng.below(gap_ns);
            requests.push(Request {
                arrival_ns,
                offset,
                size: size.min(geometry.capacity()),
                volume: 0,
                hint: 0,
                fua: false,
                op: match rng.below(100) {
                    roll if roll < reads => Op::Read,
                    roll if roll < reads + trims => Op::Trim,
                    _ => Op::Write,
                },
            });
        }
    }
    requests
}

impl Pattern {
    fn page(self, geometry: &Geometry, index: u64, rng: &mut Rng) -> u64 {
        let (pages, planes) = (geometry.logical_pages(), geometry.planes());
        match self {
            Self::Skewed(hot) if rng.below(10) > 0 => rng.below(hot),
            Self::Uniform | Self::Skewed(_) => rng.below(pages),
            Self::Sequential => index % pages,
            Self::OnePlane => rng.below(pages) / planes * planes,
            Self::Hoarding if index.is_multiple_of(planes) => index / planes % pages,
            Self::Hoarding => 0,
            Self::End => pages - 1 - rng.below(pages.min(4)),
        }
    }
}
