//! What `ftlab trace` calls.

mod figures;

use std::fs::File;
use std::io;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use ftlab_core::warning::Warning;
use ftlab_core::{Error, Result};
use ftlab_ftl::{MAPPING, Sizes};
use ftlab_run::{Config, Device, Progress, Trace};
use ftlab_tools::{Stats, Target, Writer};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::watcher::Watcher;

const STATS_SETTINGS: &[&str] = &[
    "geometry.page_size",
    "mapping.unit",
    "mapping.cache",
    "mapping.entry_size",
];

/// What `ftlab._cli.trace` asks for.
#[derive(FromPyObject)]
struct Task {
    trace: Vec<PathBuf>,
    device: PathBuf,
    settings: Vec<(String, String)>,
}

impl Task {
    /// Opens the trace, and does `work` on it without the GIL. Its outcome crosses as JSON.
    fn run(
        &self,
        py: Python<'_>,
        progress: Option<Py<PyAny>>,
        work: impl FnOnce(&Trace, &Config, Progress) -> Result<Value> + Send,
    ) -> PyResult<String> {
        Watcher::new(progress).watch(py, |watcher| {
            let progress = &mut |phase, done, total| watcher.go_on("", phase, done, total);
            let config = Config::new(&Device::open(&self.device)?, &self.settings)?;
            let trace = Trace::open(&self.trace, &config.settings, progress)?;
            Ok(work(&trace, &config, progress)?.to_string())
        })
    }
}

#[pyfunction]
fn stats(py: Python<'_>, task: Task, progress: Option<Py<PyAny>>) -> PyResult<String> {
    task.run(py, progress, |trace, config, progress| {
        let (stream, settings) = (
            trace.stream(config, STATS_SETTINGS, false, progress)?,
            &config.settings,
        );
        let entries = settings[MAPPING].cache / settings[MAPPING].entry_size;
        let mut stats = Stats::new(settings.unit_size(), entries);
        stream.for_each(progress, |request| {
            stats.add(request);
            Ok(())
        })?;
        let mut figures = figures::of(&stats, settings, &stream.volumes());
        figures["trace"] = json!(stream.info());
        figures["warnings"] = json!(Warning::texts(&stream.warnings));
        Ok(figures)
    })
}

/// Writes to standard output if there is no `path`.
#[pyfunction]
fn write(
    py: Python<'_>,
    task: Task,
    target: &str,
    path: Option<PathBuf>,
    progress: Option<Py<PyAny>>,
) -> PyResult<String> {
    task.run(py, progress, |trace, config, progress| {
        let target =
            Target::named(target).ok_or_else(|| Error::input("no such format to write"))?;
        // MQSim ignores the device column.
        let stream = trace.stream(config, &[], target == Target::Mqsim, progress)?;
        let out: Box<dyn Write> = match &path {
            Some(path) => Box::new(File::create(path).map_err(unwritten)?),
            None => Box::new(io::stdout()),
        };
        let out = BufWriter::with_capacity(1 << 16, out);
        let labels: Vec<_> = stream
            .volumes()
            .into_iter()
            .map(|volume| volume.0)
            .collect();
        let has_fua = matches!(trace, Trace::File(file) if file.summary().has_fua);
        let columns = (has_fua, stream.has_hints());
        let mut writer =
            Writer::new(out, target, &labels, stream.synthetic(), columns).map_err(unwritten)?;
        stream.for_each(progress, |request| writer.write(request).map_err(unwritten))?;
        let (written, losses) = (writer.written, writer.finish().map_err(unwritten)?);
        let mut warnings = Warning::texts(&stream.warnings);
        warnings.extend(losses.iter().map(String::as_str));
        Ok(json!({
            "trace": stream.info(),
            "written": written,
            "warnings": warnings,
        }))
    })
}

/// Keeps the kind, so that a closed pipe can end the command quietly.
fn unwritten(error: io::Error) -> Error {
    let message = format!("can't write the output file: {error}");
    Error::Output(io::Error::new(error.kind(), message))
}

pub fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(stats, module)?)?;
    module.add_function(wrap_pyfunction!(write, module)?)
}
