//! `ftlab._native`: the engine, as the Python package calls it. Results cross as JSON.

mod tools;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ftlab_sim::config::{Named, Settings};
use ftlab_sim::ftl::Scheme;
use ftlab_sim::{Config, Device, Error, Logs, Phase, Run, Trace};
use ftlab_trace::{Format, Pattern};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use serde_json::json;

pyo3::import_exception!(ftlab._errors, InputError);
pyo3::import_exception!(ftlab._errors, SimulationError);

/// How often a run takes the GIL back, to answer Ctrl-C and report progress.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What `ftlab._api` asks for.
#[derive(FromPyObject)]
struct Job {
    trace: Vec<PathBuf>,
    /// The settings of each run.
    runs: Vec<Vec<(String, String)>>,
    device: PathBuf,
    device_json: Option<String>,
    verify: bool,
    requests: Option<PathBuf>,
    ops: Option<PathBuf>,
}

struct Watcher {
    progress: Option<Py<PyAny>>,
    last_poll: Instant,
    raised: Option<PyErr>,
}

impl Watcher {
    fn go_on(&mut self, ftl: &str, phase: Phase, done: u64, total: u64) -> bool {
        // Reading may be blocked on a pipe, and is called again only when a signal breaks in.
        if phase != Phase::Reading && self.last_poll.elapsed() < POLL_INTERVAL {
            return true;
        }
        self.last_poll = Instant::now();
        let polled = Python::attach(|py| {
            py.check_signals()?;
            match &self.progress {
                Some(progress) => progress
                    .call1(py, (ftl, phase.name(), done, total))
                    .map(drop),
                None => Ok(()),
            }
        });
        self.raised = polled.err();
        self.raised.is_none()
    }
}

fn sink(path: &Option<PathBuf>) -> ftlab_sim::Result<Option<Box<dyn Write + Send>>> {
    let create = |path: &PathBuf| match File::create(path) {
        Ok(file) => Ok(Box::new(file) as Box<dyn Write + Send>),
        Err(error) => Err(Error::input(format!(
            "can't write {}: {error}",
            path.display()
        ))),
    };
    path.as_ref().map(create).transpose()
}

fn execute(job: &Job, watcher: &mut Watcher) -> ftlab_sim::Result<String> {
    let device = match &job.device_json {
        Some(text) => Device::from_json("device", text)?,
        None => Device::open(&job.device)?,
    };
    let configs = job.runs.iter().map(|given| Config::new(&device, given));
    let configs = configs.collect::<ftlab_sim::Result<Vec<_>>>()?;
    let first = configs
        .first()
        .ok_or_else(|| Error::input("name at least one FTL"))?;
    let mut set_up = |phase, done, total| watcher.go_on("", phase, done, total);
    let trace = Trace::open(&job.trace, &first.settings, &mut set_up)?;
    // All are checked before any starts, so that a mistake in the last costs no time.
    let runs = configs
        .iter()
        .map(|config| Run::new(&trace, config, job.verify, &mut set_up));
    let runs = runs.collect::<ftlab_sim::Result<Vec<_>>>()?;

    let mut logs = Logs::new(sink(&job.requests)?, sink(&job.ops)?)?;
    let mut reports = Vec::new();
    for (run, config) in runs.iter().zip(&configs) {
        let ftl = config.settings.ftl.name;
        let mut progress = |phase, done, total| watcher.go_on(ftl, phase, done, total);
        reports.push(run.execute(&mut logs, &mut progress)?);
    }
    Ok(json!(reports).to_string())
}

#[pyfunction]
fn run(py: Python<'_>, job: Job, progress: Option<Py<PyAny>>) -> PyResult<String> {
    let mut watcher = Watcher {
        progress,
        last_poll: Instant::now(),
        raised: None,
    };
    py.detach(|| execute(&job, &mut watcher))
        .map_err(|error| watcher.exception(error))
}

impl Watcher {
    fn exception(self, error: Error) -> PyErr {
        match error {
            Error::Input(message) => InputError::new_err(*message),
            Error::Fault(message) => SimulationError::new_err(*message),
            Error::Output(error) => error.into(),
            Error::Interrupted => self
                .raised
                .unwrap_or_else(|| PyKeyboardInterrupt::new_err(())),
        }
    }
}

/// All that `ftlab list` shows.
#[pyfunction]
fn catalog() -> String {
    let entry = |name: &str, summary: &str| json!({"name": name, "summary": summary});
    let ftls = <&Scheme>::all()
        .iter()
        .map(|ftl| entry(ftl.name, ftl.summary));
    let devices = Device::presets().map(|(name, summary)| entry(name, summary));
    let files = Format::all()
        .iter()
        .map(|file| entry(file.name(), file.description()));
    let synthetic = Pattern::all().iter();
    let synthetic =
        synthetic.map(|synth| entry(&format!("synth:{}", synth.name()), synth.description()));
    json!({
        "ftls": ftls.collect::<Vec<_>>(),
        "devices": devices.collect::<Vec<_>>(),
        "formats": files.chain(synthetic).collect::<Vec<_>>(),
        "settings": Settings::declarations(),
    })
    .to_string()
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    let tools = PyModule::new(module.py(), "tools")?;
    tools::add_to(&tools)?;
    module.add_submodule(&tools)?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(catalog, module)?)
}
