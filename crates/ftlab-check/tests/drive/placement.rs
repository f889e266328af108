//! Every placement policy under each kind of map, on drives with as little spare as is allowed.

use ftlab_check::{Case, Record, page_mapped, universal};
use ftlab_core::Rng;
use ftlab_core::settings::{Named, SEED};
use ftlab_ftl::buffer::BufferPolicy;
use ftlab_ftl::{SCHEME, Scheme};

use crate::power::{at_random_operations, is_buffered, loses_only_what_was_in_ram, vary};
use crate::{add_buffer, for_each_scheme};

const POLICIES: [&str; 7] = [
    "hints",
    "tenants",
    "dac",
    "sepbit",
    "mida",
    "two-region",
    "oracle",
];

fn is_wanted(scheme: &Scheme) -> bool {
    ["page", "dftl", "treeftl", "hat"].contains(&scheme.about.name)
}

/// Each policy has one case for each seed. A third have mapping units, and a third stripes.
fn for_each_case(cases: u64, test: impl Fn(Case, &mut Rng)) {
    for_each_scheme(cases, is_wanted, |plain, rng| {
        for policy in POLICIES {
            let mut pick =
                |values: &[&'static str]| values[rng.below(values.len() as u64) as usize];
            let given = [
                ("placement.policy", policy),
                ("placement.streams", pick(&["1", "2", "3", "5"])),
                ("placement.isolation", pick(&["initial", "persistent"])),
                ("placement.patient", pick(&["true", "true", "false"])),
                ("gc.paced", pick(&["false", "false", "true"])),
            ];
            let (scheme, seed) = (plain.settings[SCHEME].chosen(), plain.settings[SEED].seed);
            let units = [1, 1, 4][rng.below(3) as usize];
            let mut case = Case::draw_given(scheme, seed + rng.below(1000), units, &given);
            case.requests.truncate(1500);
            for request in case.ageing.iter_mut().chain(&mut case.requests) {
                (request.hint, request.volume) = (rng.below(6) as u8, rng.below(6) as u32);
            }
            test(case, rng);
        }
    });
}

#[test]
fn every_policy_keeps_the_rules() {
    for_each_case(2, |mut case, rng| {
        let has_buffer = rng.below(3) == 0;
        if has_buffer {
            add_buffer(&mut case, BufferPolicy::all()[rng.below(3) as usize], rng);
        }
        let record = Record::of(&case);
        universal::check(&case, &record);
        if !has_buffer && !case.geometry().packs_units() && !case.settings.holds("gc.paced") {
            page_mapped::check(&case, &record);
        }
    });
}

#[test]
fn every_policy_survives_power_cuts() {
    for_each_case(2, |mut case, rng| {
        vary(&mut case, rng);
        at_random_operations(&case, rng, |outcome| {
            // A program of mapping units may be of writes much older than its request.
            if !(case.geometry().packs_units() && is_buffered(&case)) {
                loses_only_what_was_in_ram(&case, outcome);
            }
        });
    });
}
