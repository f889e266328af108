//! Confining each tenant's writes to some channels or dies.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use ftlab_core::settings::{Kind, Settings, Value};
use ftlab_core::{Error, Result, settings};
use ftlab_nand::{GEOMETRY, Geometry, Owner};
use rustc_hash::FxHashMap;

use super::{Allocator, NewPage, Pools};

settings!(CONFINE: ConfineSettings, "allocation.",
    Needs("allocation.policy=dynamic"), Needs("gc.unit=block") => {
    /// The channels that hold each tenant's data, counted from 0, as in `0,1-3` for two tenants.
    channels: Vec<Option<Numbers>> = "all", Each(Or("all", Numbered));
    /// The same by dies, counted from 0 through all channels, with those of channel 0 first.
    dies: Vec<Option<Numbers>> = "all", Each(Or("all", Numbered)), Needs("allocation.channels=all");
});

pub type Numbers = Vec<RangeInclusive<u16>>;

struct Numbered;

impl Kind for Numbered {
    type Value = Numbers;

    fn parse(&self, text: &str) -> Option<Numbers> {
        let range = |text: &str| {
            let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
            let range = first.trim().parse().ok()?..=last.trim().parse().ok()?;
            (!range.is_empty()).then_some(range)
        };
        text.split('+').map(range).collect()
    }

    fn show(&self, value: &Numbers) -> Value {
        let shown = |range: &RangeInclusive<u16>| match range.len() {
            1 => range.start().to_string(),
            _ => format!("{}-{}", range.start(), range.end()),
        };
        Vec::from_iter(value.iter().map(shown)).join("+").into()
    }

    fn takes(&self) -> String {
        "a number, a range such as 0-3, or several such as 0+4-5".into()
    }
}

/// Which planes each tenant may write to.
pub struct Confinement {
    /// The setting that asks for it.
    pub key: &'static str,
    /// No two have a plane in common.
    pub sets: Vec<Vec<usize>>,
    /// Each tenant's place among those, if it is confined.
    pub set_of: Vec<Option<usize>>,
}

impl ConfineSettings {
    /// The key and the list that confine any tenant.
    pub fn given(&mut self) -> Option<(&'static str, &mut Vec<Option<Numbers>>)> {
        let both = [
            ("allocation.channels", &mut self.channels),
            ("allocation.dies", &mut self.dies),
        ];
        (both.into_iter()).find(|(_, list)| list.iter().any(Option::is_some))
    }
}

impl Confinement {
    /// `None` if no tenant is confined.
    pub fn of(settings: &Settings, geometry: &Geometry) -> Result<Option<Self>> {
        let mut given = settings[CONFINE].clone();
        let Some((key, list)) = given.given().filter(|it| settings.unused(it.0).is_none()) else {
            return Ok(None);
        };
        let (shape, by_dies) = (&settings[GEOMETRY], key == "allocation.dies");
        let number = |plane: u64| match geometry.locate(geometry.block(0, plane)) {
            at if by_dies => (at.channel * shape.packages + at.package) * shape.dies + at.die,
            at => at.channel,
        };
        let numbers = Vec::from_iter((0..geometry.planes()).map(number));
        let last = numbers.iter().copied().max().unwrap_or(0);
        let (mut sets, mut set_of) = (Vec::<Vec<usize>>::new(), Vec::new());
        let (mut known, mut taken) = (FxHashMap::default(), BTreeSet::new());
        for ranges in list.iter() {
            let Some(ranges) = ranges else {
                set_of.push(None);
                continue;
            };
            if let Some(&set) = known.get(ranges) {
                set_of.push(Some(set));
                continue;
            }
            if let Some(range) = ranges.iter().find(|range| u64::from(*range.end()) > last) {
                return Err(Error::input(format!(
                    "{key} names number {}, and the drive has 0 to {last}; choose among those",
                    range.end()
                )));
            }
            let has = |plane: &usize| {
                ranges
                    .iter()
                    .any(|it| it.contains(&(numbers[*plane] as u16)))
            };
            let planes = Vec::from_iter((0..numbers.len()).filter(has));
            let set = sets
                .iter()
                .position(|set| *set == planes)
                .unwrap_or(sets.len());
            if set == sets.len() {
                if !planes.iter().all(|&plane| taken.insert(plane)) {
                    return Err(Error::input(format!(
                        "{key} has two tenants overlap in part; give them the same numbers, or \
                         none in common, or give one of them all"
                    )));
                }
                sets.push(planes);
            }
            known.insert(ranges, set);
            set_of.push(Some(set));
        }
        Ok(Some(Self { key, sets, set_of }))
    }

    pub fn set_of(&self, tenant: u32) -> Option<usize> {
        *self.set_of.get(tenant as usize)?
    }
}

/// Each set's planes take turns, in each stream.
pub(super) struct Confined {
    confinement: Confinement,
    /// The planes of a tenant that is not confined.
    all: Vec<usize>,
    /// For a set and a stream, the place in the set of the plane last written.
    latest: RefCell<FxHashMap<(Option<usize>, usize), usize>>,
}

impl Confined {
    pub fn build(settings: &Settings, geometry: &Geometry) -> Option<Box<dyn Allocator>> {
        Some(Box::new(Self {
            confinement: Confinement::of(settings, geometry).ok()??,
            all: (0..geometry.planes() as usize).collect(),
            latest: RefCell::default(),
        }))
    }
}

impl Allocator for Confined {
    fn pool_for(&self, page: NewPage, pools: &Pools) -> Option<usize> {
        let Owner::Data(_) = page.owner else {
            return None;
        };
        let (set, geometry) = (self.confinement.set_of(page.sender.tenant), &pools.geometry);
        let planes = set.map_or(&self.all, |set| &self.confinement.sets[set]);
        let mut most_live = pools.provision.most_live[0];
        if set.is_none() {
            // It stops short, so that those who have no choice always find room.
            let even = geometry.dealt(geometry.logical_pages(), geometry.planes(), 0);
            most_live = most_live.midpoint(even + 1);
        }
        let mut latest = self.latest.borrow_mut();
        let latest = latest.entry((set, page.stream.index())).or_default();
        let open = pools[planes[*latest]].open[page.stream.index()];
        let is_within_page = open.is_some_and(|it| geometry.flash_page_and_slot(it.written).1 > 0);
        let first = *latest + usize::from(!is_within_page);
        let mut in_turn = (first..planes.len()).chain(0..first);
        *latest = in_turn.find(|&place| pools[planes[place]].live[0] < most_live)?;
        Some(planes[*latest])
    }
}
