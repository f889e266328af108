//! A device and a run's settings, as `ftlab._settings` passes them.

use std::path::PathBuf;

use ftlab_sim::gc::victim::Custom;
use ftlab_sim::{Config, Device, Result};
use pyo3::prelude::*;

use crate::policies::{Failure, Policy};

/// A name or path, or else settings as JSON.
pub type GivenDevice = (PathBuf, Option<String>);
pub type Given = Vec<(String, GivenValue)>;

#[derive(FromPyObject)]
pub enum GivenValue {
    Text(String),
    Function(Policy),
}

pub fn device(given: &GivenDevice) -> Result<Device> {
    match given {
        (_, Some(text)) => Device::from_json("device", text),
        (path, None) => Device::open(path),
    }
}

fn plain(key: &str) -> String {
    key.trim().to_ascii_lowercase()
}

pub fn is_given(given: &Given, key: &str) -> bool {
    given.iter().any(|(other, _)| plain(other) == plain(key))
}

pub fn config(device: &Device, given: &Given, failure: &Failure) -> Result<Config> {
    let (mut texts, mut custom) = (Vec::new(), Custom::default());
    for (key, value) in given {
        // As with any setting, the last value holds.
        custom.victim.take_if(|_| plain(key) == "gc.victim");
        custom.is_hot.take_if(|_| plain(key) == "gc.separation");
        let text = match value {
            GivenValue::Text(text) => text,
            GivenValue::Function(policy) => policy.install(&plain(key), &mut custom, failure)?,
        };
        texts.push((key, text));
    }
    let device = device.without_functions(|key| is_given(given, key))?;
    let mut config = Config::new(&device, &texts)?;
    config.settings.custom = custom;
    Ok(config)
}
