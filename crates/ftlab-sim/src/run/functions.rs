//! Policies given as functions: where they apply, and how a result names them.

use serde_json::{Map, Value};

use crate::config::{Config, Device, Separation, Settings};

/// The caller has given a stand-in value for each function's setting, so that a scheme which fixes
/// or ignores that setting warns of it as of any other. There the function is dropped.
pub(super) fn settle(config: &mut Config) {
    let is_unused = |key| config.unused(None).any(|(unused, _)| unused == key);
    let [no_victim, no_separation] = ["gc.victim", "gc.separation"].map(is_unused);
    let settings = &mut config.settings;
    settings.custom.victim.take_if(|_| no_victim);
    settings.custom.is_hot.take_if(|_| no_separation);
    if settings.custom.is_hot.is_some() {
        settings.gc.separation = Separation::Weco;
    }
}

pub(super) fn name_in(config: &mut Map<String, Value>, settings: &Settings) {
    let custom = &settings.custom;
    let names = [
        ("victim", custom.victim.as_ref().map(|given| &given.name)),
        (
            "separation",
            custom.is_hot.as_ref().map(|given| &given.name),
        ),
    ];
    for (key, name) in names {
        if let Some(name) = name {
            config["gc"][key] = format!("{}{name}", Device::FUNCTION_PREFIX).into();
        }
    }
}
