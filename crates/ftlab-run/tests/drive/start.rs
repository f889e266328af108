//! The end of preconditioning.

use ftlab_core::{Error, Op};
use ftlab_drive::Drive;

use crate::{config, request, started};

#[test]
fn a_started_drive_refuses_preconditioning() {
    for given in ["timing.enabled=true", "timing.enabled=false"] {
        let mut drive = started(&config(given).settings, 0, true);
        let refusal = drive.precondition(&request(Op::Write, 0, 4096));
        assert!(matches!(refusal, Err(Error::Input(text)) if text.contains("has started")));
        assert_eq!(drive.flash().page_counts().live, 0);
    }
}

#[test]
fn aps_starts_from_halves_wherever_preconditioning_left_its_border() {
    // 64 KiB less 2,052 bytes of ghost lists: half of that holds 7 pages.
    let settings = config("ftl=aps mapping.cache=64KiB aps.interval=1").settings;
    let buffered = |drive: &Drive| drive.status().buffer.unwrap().bytes / 4096;
    let mut drive = Drive::new(&settings, 0, true).unwrap();
    for lpn in (0..8).cycle().take(40) {
        drive
            .precondition(&request(Op::Write, lpn * 4096, 4096))
            .unwrap();
    }
    assert_eq!(buffered(&drive), 8);
    drive.start(false).unwrap();
    drive.submit(request(Op::Write, 0, 20 * 4096)).unwrap();
    assert_eq!(buffered(&drive), 7);
}
