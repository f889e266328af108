//! Deliberately broken FTLs, each a real one with one flaw, must not give a result.

use ftlab_core::settings::Settings;
use ftlab_core::{Op, Request, Result};
use ftlab_ftl::{Access, Ftl, HostPage, HostRequest, SCHEME, Scheme, Status};
use ftlab_nand::{Content, Flash, Lpn};
use ftlab_run::{Logs, Run, Trace, defaults};
use ftlab_synth::Pattern;
use ftlab_timing::Ticket;

use crate::{assert_fault, config, request, serve, started};

const PAGE: u64 = 4096;

/// Serves the second request in place of the real FTL.
pub trait Flaw: Send + 'static {
    fn serve(real: &mut dyn Ftl, flash: &mut Flash, request: &HostRequest) -> Result<Ticket>;
}

struct Broken<F> {
    real: Box<dyn Ftl>,
    seen: u64,
    flaw: std::marker::PhantomData<F>,
}

impl<F: Flaw> Ftl for Broken<F> {
    fn request(&mut self, flash: &mut Flash, request: &HostRequest) -> Result<Ticket> {
        self.seen += 1;
        match self.seen {
            2 => F::serve(&mut *self.real, flash, request),
            _ => self.real.request(flash, request),
        }
    }

    fn empty_ram(&mut self, flash: &mut Flash) -> Result<Ticket> {
        self.real.empty_ram(flash)
    }

    fn peek(&self, flash: &Flash, lpn: Lpn) -> Result<Option<Content>> {
        self.real.peek(flash, lpn)
    }

    fn status(&self) -> Status {
        self.real.status()
    }
}

/// The default device, once for each registered scheme with the flaw put in.
pub fn with_flaw<F: Flaw>() -> impl Iterator<Item = Settings> {
    let with_flaw = |real: &Scheme| {
        let mut settings = defaults();
        settings[SCHEME].choose(Box::leak(Box::new(Scheme {
            build: |settings, flash, filled| {
                let mut real = defaults();
                real.set("ftl", settings[SCHEME].name());
                Ok(Box::new(Broken::<F> {
                    real: (real[SCHEME].build)(settings, flash, filled)?,
                    seen: 0,
                    flaw: std::marker::PhantomData,
                }))
            },
            ..*real
        })));
        settings
    };
    Vec::from_iter(defaults()[SCHEME].all().map(with_flaw)).into_iter()
}

fn assert_caught<F: Flaw>(requests: &[Request], words: &str) {
    for settings in with_flaw::<F>() {
        assert_fault(serve(&mut started(&settings, 100, true), requests), words);
        // The counts balance, so it is the verifier that sees it.
        serve(&mut started(&settings, 100, false), requests).unwrap();
    }
}

fn on_page_7(op: Op, size: u64) -> Request {
    request(op, 7 * PAGE, size)
}

struct DropsIt;

impl Flaw for DropsIt {
    fn serve(_: &mut dyn Ftl, _: &mut Flash, _: &HostRequest) -> Result<Ticket> {
        Ok(Ticket::DONE)
    }
}

#[test]
fn a_lost_write_or_trim_is_caught_by_the_next_read() {
    for (op, size) in [(Op::Write, PAGE), (Op::Write, 512), (Op::Trim, PAGE)] {
        let requests = [
            on_page_7(Op::Write, PAGE),
            on_page_7(op, size),
            on_page_7(Op::Read, PAGE),
        ];
        assert_caught::<DropsIt>(&requests, "a read of logical page 7");
    }
}

#[test]
fn a_lost_write_that_is_never_read_is_caught_by_the_final_audit() {
    let requests = [request(Op::Write, 0, PAGE), on_page_7(Op::Write, PAGE)];
    assert_caught::<DropsIt>(&requests, "the final audit of logical page 7");
}

#[test]
fn a_read_that_delivers_nothing_fails_even_unverified() {
    for settings in with_flaw::<DropsIt>() {
        let requests = [on_page_7(Op::Read, PAGE); 2];
        assert_fault(
            serve(&mut started(&settings, 100, false), &requests),
            "delivered 0",
        );
    }
}

struct ForgetsTheRest;

impl Flaw for ForgetsTheRest {
    fn serve(real: &mut dyn Ftl, flash: &mut Flash, request: &HostRequest) -> Result<Ticket> {
        let whole = |page| HostPage {
            is_whole: true,
            ..page
        };
        let pages: Vec<_> = request.pages().map(whole).collect();
        real.request(flash, &HostRequest::of_pages(Access::Trim, &pages))?;
        real.request(flash, request)
    }
}

#[test]
fn a_partial_write_that_loses_the_rest_of_its_page_is_caught() {
    let requests = [
        on_page_7(Op::Write, PAGE),
        on_page_7(Op::Write, 512),
        on_page_7(Op::Read, PAGE),
    ];
    assert_caught::<ForgetsTheRest>(&requests, "a read of logical page 7");
}

struct NeverAnswers;

impl Flaw for NeverAnswers {
    fn serve(real: &mut dyn Ftl, flash: &mut Flash, request: &HostRequest) -> Result<Ticket> {
        real.request(flash, request)?;
        Ok(flash.timeline.promise().ticket())
    }
}

#[test]
fn a_request_that_never_finishes_fails_the_run_even_unverified() {
    // At depth 1 it blocks the queue; at depth 8 the others pass it.
    for depth in [1, 8] {
        for settings in with_flaw::<NeverAnswers>() {
            let mut config = config(&format!("workload.requests=20 host.queue_depth={depth}"));
            config.settings[SCHEME].choose(settings[SCHEME].chosen());
            let (trace, go_on) = (Trace::Synthetic(Pattern::Uniform), &mut |_, _, _| true);
            let run = Run::new(&trace, &config, false, go_on).unwrap();
            assert_fault(run.execute(&mut Logs::default(), go_on), "stalled");
        }
    }
}
