//! A device and a run's settings, as `ftlab._settings` passes them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ftlab_core::Result;
use ftlab_run::{Config, Device};
use pyo3::prelude::*;

use crate::policies;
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

fn is_given(given: &Given, key: &str) -> bool {
    given.iter().any(|(other, _)| plain(other) == plain(key))
}

pub fn config(device: &Device, given: &Given, failure: &Failure) -> Result<Config> {
    let (mut texts, mut functions) = (Vec::new(), BTreeMap::new());
    for (key, value) in given {
        // As with any setting, the last value holds.
        functions.remove(&plain(key));
        let text = match value {
            GivenValue::Text(text) => text,
            GivenValue::Function(policy) => {
                functions.insert(plain(key), policy);
                policies::stand_in(&plain(key))?
            }
        };
        texts.push((key, text));
    }
    let device = device.without_functions(|key| is_given(given, key))?;
    let mut config = Config::new(&device, &texts)?;
    // A scheme that fixes or ignores the setting warns of it as of any other.
    functions.retain(|key, _| config.unused(None).all(|(unused, _)| unused != key));
    for (key, policy) in functions {
        policy.supply(&key, &mut config.settings, failure);
    }
    Ok(config)
}
