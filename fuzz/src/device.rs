//! Any text as a device file, MQSim's XML included, gives settings or an error that names the file.
#![no_main]

use ftlab_run::{Config, Device};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let none: &[(&str, &str)] = &[];
    let config = Device::from_text("FILE", text).and_then(|device| Config::new(&device, none));
    if let Err(error) = config {
        assert!(error.to_string().contains("FILE"), "{error}");
    }
});
