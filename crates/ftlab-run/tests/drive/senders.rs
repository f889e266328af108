//! A write's volume and hint reach the FTL through a write buffer.

use std::sync::Mutex;

use ftlab_core::{Op, Request, Result};
use ftlab_ftl::{Access, Ftl, HostPage, HostRequest, SCHEME, Scheme, Status};
use ftlab_nand::{Content, Flash, Lpn};
use ftlab_run::defaults;
use ftlab_timing::Ticket;

use crate::{config, request, serve, started};

/// Each page that is written, with its volume and hint.
static WRITES: Mutex<Vec<(u64, u32, u8)>> = Mutex::new(Vec::new());

struct Listener(Box<dyn Ftl>);

impl Ftl for Listener {
    fn request(&mut self, flash: &mut Flash, request: &HostRequest) -> Result<Ticket> {
        if request.op == Access::Write {
            let sent = |page: HostPage| (page.lpn.0, page.sender.tenant, page.sender.hint);
            WRITES.lock().unwrap().extend(request.pages().map(sent));
        }
        self.0.request(flash, request)
    }

    fn empty_ram(&mut self, flash: &mut Flash) -> Result<Ticket> {
        self.0.empty_ram(flash)
    }

    fn peek(&self, flash: &Flash, lpn: Lpn) -> Result<Option<Content>> {
        self.0.peek(flash, lpn)
    }

    fn status(&self) -> Status {
        self.0.status()
    }
}

fn page() -> &'static Scheme {
    defaults()[SCHEME].chosen()
}

/// What the FTL gets of writes to pages 1, 2, 4 and 4 again, in a block of six.
fn passed_on(policy: &str) -> Vec<(u64, u32, u8)> {
    let given = format!("geometry.pages=6 buffer.size=64KiB buffer.policy={policy}");
    let mut settings = config(&given).settings;
    settings[SCHEME].choose(Box::leak(Box::new(Scheme {
        build: |settings, flash, filled| {
            Ok(Box::new(Listener((page().build)(settings, flash, filled)?)))
        },
        ..*page()
    })));
    let writes = [(1, 7, 1), (2, 7, 1), (4, 8, 2), (4, 9, 3)].map(|(lpn, volume, hint)| Request {
        volume,
        hint,
        ..request(Op::Write, lpn * 4096, 4096)
    });
    let requests = [&writes[..], &[request(Op::Flush, 0, 0)]].concat();
    serve(&mut started(&settings, 6, true), &requests).unwrap();
    std::mem::take(&mut WRITES.lock().unwrap())
}

#[test]
fn a_page_leaves_the_buffer_with_the_volume_and_hint_of_its_latest_write() {
    let written = [(1, 7, 1), (2, 7, 1), (4, 9, 3)];
    assert_eq!([passed_on("lru"), passed_on("fab")], [written; 2]);
    let padded = [0, 1, 2, 3].map(|lpn| (lpn, 7, 1));
    assert_eq!(
        passed_on("bplru"),
        [&padded[..], &[(4, 9, 3), (5, 9, 3)]].concat()
    );
}
