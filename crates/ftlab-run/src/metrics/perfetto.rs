//! `--perfetto`: a window of time in the Trace Event Format. Each scheme is a process, each die and
//! channel a thread of it, and each request an asynchronous slice, since requests overlap.

use std::io;
use std::io::{BufWriter, Write};

use ftlab_core::settings::Settings;
use ftlab_core::units::NANOSECONDS;
use ftlab_core::warning::{Code, Warning};
use ftlab_core::words::quoted;
use ftlab_core::{Error, Result, units};
use ftlab_drive::Completion;
use ftlab_ftl::SCHEME;
use ftlab_nand::{GEOMETRY, Geometry, Operation, TIMING};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

/// In a file, shared evenly among its runs. With as many requests, that is under 70 MB.
const MOST_OPERATIONS: u64 = 100_000;
/// Threads are told apart by their number alone, so each process has its own range.
const TRACKS_IN_A_RUN: u64 = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Window {
    from_ns: u64,
    to_ns: u64,
}

impl Window {
    /// `FROM..TO`, either of which may be left out.
    pub fn parse(text: &str) -> Result<Self> {
        let end = |text: &str, open| match text.trim() {
            "" => Some(open),
            time => units::parse(time, &[NANOSECONDS]),
        };
        let ends = text.split_once("..");
        match ends.and_then(|(from, to)| end(from, 0).zip(end(to, u64::MAX))) {
            Some((from_ns, to_ns)) if from_ns < to_ns => Ok(Self { from_ns, to_ns }),
            _ => Err(Error::input(format!(
                "the window can't be {}: it takes a time and a later one, each with a unit (ns, \
                 us, ms, s), as in 1.5s..1.6s; either may be left out",
                quoted(text)
            ))),
        }
    }

    fn overlaps(self, start_ns: u64, end_ns: u64) -> bool {
        start_ns < self.to_ns && (end_ns > self.from_ns || start_ns >= self.from_ns)
    }
}

/// Perfetto multiplies by 1,000 and truncates; a time that came out 1 ns short would make
/// back-to-back slices overlap.
fn microseconds(ns: u64) -> f64 {
    let us = ns as f64 / 1000.0;
    match ((us * 1000.0) as u64) < ns {
        true => us.next_up(),
        false => us,
    }
}

pub struct Perfetto {
    sink: BufWriter<Box<dyn Write + Send>>,
    asked: Window,
    /// The operations that a run may write, and likewise the requests.
    share: u64,
    is_empty: bool,
    /// The rest is about the present run.
    process: u64,
    window: Window,
    dies: (u64, u64),
    /// Tracks for each die: one for each plane, if they can work at once.
    lanes: u64,
    named: FxHashSet<u64>,
    operations: u64,
    requests: u64,
}

impl Perfetto {
    pub fn new(sink: Box<dyn Write + Send>, window: Window, runs: usize) -> Self {
        Self {
            sink: BufWriter::new(sink),
            asked: window,
            share: MOST_OPERATIONS / runs.max(1) as u64,
            is_empty: true,
            process: 0,
            window,
            dies: (0, 0),
            lanes: 1,
            named: FxHashSet::default(),
            operations: 0,
            requests: 0,
        }
    }

    fn write(&mut self, event: &Value) -> Result<()> {
        let before = match std::mem::take(&mut self.is_empty) {
            true => "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[",
            false => ",",
        };
        write!(self.sink, "{before}\n{event}").map_err(failure)
    }

    pub(super) fn begin(&mut self, settings: &Settings) -> Result<()> {
        self.process += 1;
        (self.window, self.operations, self.requests) = (self.asked, 0, 0);
        self.dies = (settings[GEOMETRY].packages, settings[GEOMETRY].dies);
        self.lanes = match settings[TIMING].multi_plane {
            true => settings[GEOMETRY].planes,
            false => 1,
        };
        let (pid, args) = (self.process, json!({"name": settings[SCHEME].name()}));
        self.write(&json!({"ph": "M", "name": "process_name", "pid": pid, "args": args}))
    }

    pub(super) fn request(&mut self, done: &Completion) -> Result<()> {
        let request = done.request;
        if !self.window.overlaps(request.arrival_ns, done.finish_ns) {
            return Ok(());
        }
        if self.requests == self.share {
            self.window.to_ns = request.arrival_ns;
            return Ok(());
        }
        self.requests += 1;
        let mut event = json!({
            "ph": "b", "cat": "request", "name": request.op.name(), "pid": self.process,
            "tid": self.process, "id2": {"local": format!("{:#x}", done.id)},
            "ts": microseconds(request.arrival_ns),
        });
        let mut end = event.clone();
        (end["ph"], end["ts"]) = ("e".into(), microseconds(done.finish_ns).into());
        event["args"] = json!({
            "id": done.id, "offset": request.offset, "size": request.size,
            "host_queue_ns": done.start_ns - request.arrival_ns,
        });
        self.write(&event)?;
        self.write(&end)
    }

    pub(super) fn operation(&mut self, op: &Operation, geometry: &Geometry) -> Result<()> {
        let span = op
            .span
            .filter(|s| self.window.overlaps(s.start_ns, s.end_ns));
        let Some(span) = span else {
            return Ok(());
        };
        if self.operations == self.share {
            self.window.to_ns = span.start_ns;
            return Ok(());
        }
        self.operations += 1;
        let (at, (packages, dies)) = (geometry.locate(op.block), self.dies);
        // Each channel comes just before its dies.
        let lanes = self.lanes;
        let channel = self.process * TRACKS_IN_A_RUN + at.channel * (packages * dies * lanes + 1);
        let die = channel + 1 + (at.package * dies + at.die) * lanes + at.plane % lanes;
        self.name(channel, || format!("channel {}", at.channel))?;
        self.name(die, || {
            let die = format!("die {}.{}.{}", at.channel, at.package, at.die);
            match lanes {
                1 => die,
                _ => format!("{die} plane {}", at.plane),
            }
        })?;

        let (page, owner) = op.page.unzip();
        let mut args = json!({
            "id": op.id, "request": op.request, "plane": at.plane, "block": at.block, "page": page,
            "logical": owner.map(|owner| owner.number()), "waited_for": span.waited_for.name(),
        });
        if lanes > 1 {
            args["group"] = op.group().into();
        }
        self.slice(op, die, (span.start_ns, span.end_ns), args)?;
        match span.bus_ns.filter(|(start_ns, end_ns)| end_ns > start_ns) {
            Some(bus) => self.slice(
                op,
                channel,
                bus,
                json!({"id": op.id, "request": op.request}),
            ),
            None => Ok(()),
        }
    }

    fn name(&mut self, track: u64, name: impl Fn() -> String) -> Result<()> {
        if !self.named.insert(track) {
            return Ok(());
        }
        let (pid, args) = (self.process, json!({"name": name()}));
        self.write(
            &json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": track, "args": args}),
        )
    }

    fn slice(&mut self, op: &Operation, track: u64, ns: (u64, u64), args: Value) -> Result<()> {
        self.write(&json!({
            "ph": "X", "cat": "flash", "name": format!("{} {}", op.cause.name(), op.kind.name()),
            "pid": self.process, "tid": track,
            "ts": microseconds(ns.0), "dur": microseconds(ns.1 - ns.0), "args": args,
        }))
    }

    /// What the user should know of the run that has just ended, at `now_ns`.
    pub(super) fn warning(&self, now_ns: u64) -> Option<Warning> {
        let seconds = |ns: u64| ns as f64 / 1e9;
        if self.window.to_ns < self.asked.to_ns {
            Some(Code::PerfettoWindow.says(format!(
                "The Perfetto file is whole only up to {} s, since it takes {} operations and as \
                 many requests from a run. Set a window to see a later time.",
                seconds(self.window.to_ns),
                self.share
            )))
        } else {
            (self.operations + self.requests == 0).then(|| {
                Code::PerfettoWindow.says(format!(
                    "Nothing that was counted happened in the Perfetto window; the run ended at \
                     {} s. Set another window.",
                    seconds(now_ns)
                ))
            })
        }
    }

    pub(super) fn close(mut self) -> Result<()> {
        writeln!(self.sink, "\n]}}")
            .and_then(|()| self.sink.flush())
            .map_err(failure)
    }
}

fn failure(error: io::Error) -> Error {
    let message = format!("can't write the perfetto file: {error}");
    Error::Output(io::Error::new(error.kind(), message))
}
