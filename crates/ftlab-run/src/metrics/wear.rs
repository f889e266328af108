//! How erases are spread over the blocks.

use std::collections::BTreeMap;

use ftlab_nand::{Block, Control, Flash};

use super::Wear;

impl Wear {
    pub(crate) fn of(flash: &Flash, erases_of: fn(&Block) -> u32) -> Self {
        let mut blocks_with = BTreeMap::<u64, u64>::new();
        for erases in flash.touched_blocks().map(erases_of).filter(|&n| n > 0) {
            *blocks_with.entry(erases.into()).or_default() += 1;
        }
        let blocks = flash.geometry().blocks();
        let unerased = blocks - blocks_with.values().sum::<u64>();
        blocks_with.extend((unerased > 0).then_some((0, unerased)));
        let moment = |power: u32| -> u128 {
            let terms = blocks_with.iter();
            terms
                .map(|(&erases, &count)| u128::from(erases).pow(power) * u128::from(count))
                .sum()
        };
        Self {
            mean: moment(1) as f64 / blocks as f64,
            std: ((moment(0) * moment(2) - moment(1).pow(2)) as f64).sqrt() / blocks as f64,
            min: blocks_with.first_key_value().map_or(0, |first| *first.0),
            max: blocks_with.last_key_value().map_or(0, |last| *last.0),
            histogram: blocks_with.into_iter().collect(),
        }
    }
}
