//! What holds for every scheme, whatever its mapping or buffer.

pub mod hardware;
pub mod host;
pub mod order;
pub mod ram;
pub mod repeats;
pub mod tenants;
pub mod totals;

use ftlab_core::settings::SEED;
use ftlab_nand::TIMING;

use crate::{Case, Record};

pub fn check(case: &Case, record: &Record) {
    hardware::one_at_a_time(case, record);
    hardware::durations(case, record);
    order::within_blocks(record);
    host::queue_depth(case, record);
    host::controller_first(case, record);
    totals::counts_equal_operations(record);
    totals::report_equals_logs(case);
    // It takes a run of its own, so half of the cases have it.
    if case.settings[SEED].seed.is_multiple_of(2) {
        tenants::share_the_drive(case);
    }
    repeats::same_again(case, record);
    ram::within_budget(case, record);

    let mut untimed = case.clone();
    untimed.settings[TIMING].enabled = false;
    let untimed = Record::of(&untimed);
    repeats::same_untimed(case, record, &untimed);
    // With timing off no request queues, so RAM was seen after each one.
    ram::within_budget(case, &untimed);
}
