//! The timeline alone, with resources in place of dies.

use crate::*;

fn timeline() -> Timeline {
    let mut timeline = Timeline::new(DieRules::default(), &[0], &[0]);
    timeline.enable();
    timeline
}

fn end_of(timeline: &mut Timeline, ticket: Ticket) -> u64 {
    while !timeline.is_done(ticket) {
        assert!(timeline.step(u64::MAX), "the ticket never finishes");
    }
    timeline.now()
}

#[test]
fn a_resource_takes_its_oldest_ready_use_first() {
    let mut timeline = timeline();
    let [a, b] = ["a", "b"].map(|name| timeline.add_resource(name));
    let running = timeline.occupy(a, 10, Ticket::DONE);
    let elsewhere = timeline.occupy(b, 10, Ticket::DONE);
    let older = timeline.occupy(a, 5, elsewhere);
    let younger = timeline.occupy(a, 7, Ticket::DONE);
    let ends = [running, older, younger].map(|ticket| end_of(&mut timeline, ticket));
    assert_eq!(ends, [10, 15, 22]);
}

#[test]
fn a_pool_of_two_holds_the_third_user_until_a_slot_returns() {
    let mut timeline = timeline();
    let semaphore = timeline.add_semaphore(2);
    let tickets = [("a", 10), ("b", 30), ("c", 5)].map(|(name, duration)| {
        let own = timeline.add_resource(name);
        let slot = timeline.acquire(semaphore);
        let done = timeline.occupy(own, duration, slot);
        timeline.give_back(semaphore, done);
        done
    });
    let ends = [0, 2, 1].map(|user| end_of(&mut timeline, tickets[user]));
    assert_eq!(ends, [10, 15, 30]);
    assert_eq!(timeline.unfinished(), 0);
}

#[test]
fn abandoned_work_is_done_and_leaves_its_resource_free() {
    let mut timeline = timeline();
    let a = timeline.add_resource("a");
    let [first, running, waiting] = [5, 10, 20].map(|ns| timeline.occupy(a, ns, Ticket::DONE));
    timeline.measure(Meter::Loading, first, waiting);
    timeline.notify(7, waiting);
    end_of(&mut timeline, first);
    timeline.idle_until(8);
    let started = [first, running, waiting].map(|ticket| timeline.has_started(ticket));
    assert_eq!(started, [false, true, false]);

    timeline.abandon();
    assert!(timeline.is_done(running) && timeline.is_done(waiting));
    assert_eq!((timeline.unfinished(), timeline.pop_notified()), (0, None));
    assert_eq!(timeline.metered_ns(Meter::Loading), 3.0);
    let again = timeline.add_resource("a");
    let next = timeline.occupy(again, 1, waiting);
    assert_eq!(end_of(&mut timeline, next), 9);
    assert_eq!(timeline.busy_time().resources_ns, [("a", 5 + 3 + 1)]);
}

#[test]
fn work_behind_a_promise_waits_for_what_it_is_bound_to() {
    let mut timeline = timeline();
    let [a, b] = ["a", "b"].map(|name| timeline.add_resource(name));
    let promise = timeline.promise();
    let waiter = timeline.occupy(a, 3, promise.ticket());
    assert!(!timeline.step(u64::MAX));
    let work = timeline.occupy(b, 20, Ticket::DONE);
    timeline.bind(promise, work);
    assert_eq!(end_of(&mut timeline, waiter), 23);
}
