//! The NAND layer refuses what a chip refuses, verified or not.

use ftlab_core::{Op, Result};
use ftlab_ftl::{Ftl, HostRequest};
use ftlab_nand::{BlockId, Cause, Content, Flash, Lpn, Owner, Ppn};
use ftlab_timing::Ticket;

use crate::broken::{Flaw, with_flaw};
use crate::{assert_fault, request, serve, started};
use Step::{Drop, Erase, Program, Read};

#[derive(Clone, Copy)]
enum Step {
    Read(u64),
    Program(u64),
    Drop(u64),
    Erase(u64),
}

/// The default device has 8 planes of 256 blocks of 64 pages.
const BLOCKS: u64 = 8 * 256;

/// On an empty drive, all steps but the last are legal, and the last is refused in these words.
const SCRIPTS: &[(&[Step], &str)] = &[
    (&[Program(0), Program(0)], "twice"),
    (&[Program(0), Drop(0), Program(0)], "twice"),
    (&[Program(0), Program(5), Program(3)], "below"),
    (
        &[Program(0), Program(1), Drop(0), Erase(0)],
        "erased live data",
    ),
    (&[Program(0), Read(0), Read(1)], "read an erased page"),
    (
        &[Program(0), Drop(0), Read(0), Erase(0), Read(0)],
        "read an erased page",
    ),
    (
        &[Program(9), Drop(9), Erase(0), Program(0), Drop(0), Drop(0)],
        "not live",
    ),
    (&[Program(2), Drop(1)], "not live"),
    (&[Drop(0)], "not live"),
    (
        &[Program(BLOCKS * 64 - 1), Program(BLOCKS * 64)],
        "outside the device",
    ),
    (&[Erase(BLOCKS - 1), Erase(BLOCKS)], "outside the device"),
    (&[Read(BLOCKS * 64)], "broke a NAND rule"),
];

fn take(step: Step, flash: &mut Flash) -> Result<Ticket> {
    let (cause, after) = (Cause::Host, Ticket::DONE);
    match step {
        Read(ppn) => Ok(flash.read(Ppn(ppn), cause, after)?.1),
        Program(ppn) => flash.program(Ppn(ppn), Owner::Data(Lpn(0)), Content::BLANK, cause, after),
        Drop(ppn) => flash.invalidate(Ppn(ppn), after).map(|()| after),
        Erase(block) => flash.erase(BlockId(block), cause, after),
    }
}

/// Follows the script that the request's hint names.
struct Scripted;

impl Flaw for Scripted {
    fn serve(_: &mut dyn Ftl, flash: &mut Flash, request: &HostRequest) -> Result<Ticket> {
        let (&last, legal) = SCRIPTS[usize::from(request.pages().next().unwrap().sender.hint)]
            .0
            .split_last()
            .unwrap();
        for &step in legal {
            take(step, flash).unwrap();
        }
        take(last, flash)
    }
}

#[test]
fn each_broken_rule_is_refused() {
    let settings = with_flaw::<Scripted>().next().unwrap();
    for (hint, (_, words)) in (0..).zip(SCRIPTS) {
        for verify in [false, true] {
            let mut read = request(Op::Read, 0, 512);
            read.hint = hint;
            assert_fault(serve(&mut started(&settings, 0, verify), &[read; 2]), words);
        }
    }
}
