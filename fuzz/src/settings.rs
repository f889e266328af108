//! Any lines of `key=value`, as `--set` takes them, give settings or an error.
#![no_main]

use ftlab_run::{Config, Device};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let given: Vec<_> = (text.lines())
        .filter_map(|line| line.split_once('='))
        .collect();
    if let Ok(config) = Config::new(&Device::default(), &given) {
        assert!(!config.settings.to_json().is_empty());
    }
});
