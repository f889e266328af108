//! The drive through its public interface. The random tests are in `ftlab-check`.

mod broken;
mod fill;
mod huge;
mod idle;
mod meters;
mod nand_rules;
mod senders;
mod start;

use ftlab_core::settings::Settings;
use ftlab_core::{Op, Request, Result};
use ftlab_drive::Drive;
use ftlab_nand::Operation;
use ftlab_run::{Config, Device};

/// `given` is `key=value` pairs, with spaces between.
fn config(given: &str) -> Config {
    let pairs = given
        .split_whitespace()
        .map(|pair| pair.split_once('=').unwrap());
    Config::new(&Device::default(), &pairs.collect::<Vec<_>>()).unwrap()
}

fn request(op: Op, offset: u64, size: u64) -> Request {
    Request {
        arrival_ns: 0,
        offset,
        size,
        volume: 0,
        hint: 0,
        fua: false,
        op,
    }
}

fn started(settings: &Settings, filled: u64, verify: bool) -> Drive {
    let mut drive = Drive::new(settings, filled, verify).unwrap();
    drive.start(true).unwrap();
    drive
}

/// Serves the requests, audits the drive, and gives the operations.
fn serve(drive: &mut Drive, requests: &[Request]) -> Result<Vec<Operation>> {
    for &request in requests {
        drive.submit(request)?;
    }
    while drive.step()? {}
    drive.audit(&mut || Ok(()))?;
    Ok(std::iter::from_fn(|| drive.take_operation()).collect())
}

#[track_caller]
fn assert_fault<T>(outcome: Result<T>, words: &str) {
    match outcome {
        Err(ftlab_core::Error::Fault(text)) => assert!(text.contains(words), "{text}"),
        Err(other) => panic!("not a fault: {other}"),
        Ok(_) => panic!("no fault, where one should say: {words}"),
    }
}
