//! What holds only for schemes that map single pages.

pub(crate) mod copies;
pub mod idle;
pub mod order;
pub mod queues;
pub mod separation;
pub mod service;
pub mod units;
pub mod victims;

use ftlab_drive::HOST;

use crate::{Case, Record};

/// All that holds for the case's scheme but [`victims::check`], which needs a case of its own.
pub fn check(case: &Case, record: &Record) {
    service::live_and_whole(case, record);
    order::copies(case, record);
    order::translation_after_data(case, record);
    separation::hot_and_cold_apart(case, record);
    if case.settings[HOST].flush_at_end {
        // The log puts a flush down to the last request, which doesn't wait for it.
        let mut unflushed = case.clone();
        unflushed.settings[HOST].flush_at_end = false;
        requests(&unflushed, &Record::of(&unflushed));
    } else {
        requests(case, record);
    }
}

/// What each request does, and waits for.
fn requests(case: &Case, record: &Record) {
    let is_buffered = case.has_own_buffer();
    if !is_buffered {
        service::data_operations(case, record);
    }
    if case.uses("mapping.concurrency") {
        order::translations_in_turn(case, record);
    }
    if case.has_queues() {
        queues::within_depth(case, record);
    }
    // These need every wait to be for something that the log shows.
    if !is_buffered && !case.has_queues() && !case.uses("pcm.read") {
        service::acknowledgements(case, record);
        order::data_after_load(case, record);
        idle::never_idle(case, record);
    }
}
