//! Whose each logical page is, so that a confined tenant's data lies on its dies from the start.

use ftlab_core::settings::Settings;
use ftlab_core::units::about;
use ftlab_core::words::quoted;
use ftlab_core::{Error, Op, Request, Result};
use ftlab_drive::Drive;
use ftlab_ftl::Sizes;
use ftlab_ftl::gc::Confinement;

use super::Roster;
use crate::run::Phase;
use crate::run::progress::Pacer;
use crate::run::trace::Placed;

/// The drive is filled page by page, and each takes four bytes here.
const MOST_PAGES: u64 = 1 << 28;
/// The pages of one write of the fill.
const FILL_PAGES: usize = 256;

pub struct Owners {
    confinement: Confinement,
    /// A confined tenant that uses the page, or one past the last tenant.
    by_page: Vec<u32>,
    page_size: u64,
}

impl Owners {
    /// `None` if nobody is confined. Refuses data that can't lie where it should.
    pub(super) fn of(
        settings: &Settings,
        placed: &Placed,
        roster: &Roster,
        pacer: &mut Pacer,
    ) -> Result<Option<Self>> {
        let geometry = settings.geometry()?;
        let Some(confinement) = Confinement::of(settings, &geometry)? else {
            return Ok(None);
        };
        let (key, pages, page_size) = (
            confinement.key,
            geometry.logical_pages(),
            geometry.mapped_size(),
        );
        if pages > MOST_PAGES {
            return Err(Error::input(format!(
                "{key} needs a drive of at most 2^28 pages, and this has {pages}; lower geometry.capacity"
            )));
        }
        let name = |tenant: u32| quoted(&roster.names[tenant as usize].0);
        let mut by_page = vec![roster.names.len() as u32; pages as usize];
        let (mut held, mut done) = (vec![(0, 0); confinement.sets.len()], 0);
        let mut claim = |tenant: u32, offset: u64, size: u64| {
            let Some(set) = confinement.set_of(tenant) else {
                return Ok(());
            };
            let used = offset / page_size..(offset + size).div_ceil(page_size);
            for page in used.take(pages as usize) {
                let other = std::mem::replace(&mut by_page[(page % pages) as usize], tenant);
                match confinement.set_of(other) {
                    None => held[set] = (held[set].0 + 1, tenant),
                    Some(same) if same == set => {}
                    Some(_) => {
                        return Err(Error::input(format!(
                            "tenants {} and {} share data, so {key} can't keep them apart; give \
                             each a file or a volume of its own",
                            name(other),
                            name(tenant)
                        )));
                    }
                }
            }
            done += 1 + size / page_size;
            pacer.tick(done, Phase::Reading, 0, 0)
        };
        match (placed.jobs(), placed.workload()) {
            (Some(jobs), _) => (0..)
                .zip(&jobs.tenants)
                .try_for_each(|(number, it)| claim(number, placed.folded(it.start), it.size)),
            (_, Some(workload)) => claim(0, 0, workload.span),
            _ => placed.for_each(|it, _| claim(it.volume, it.offset, it.size)),
        }?;
        for (planes, (held, tenant)) in confinement.sets.iter().zip(held) {
            let room = planes.len() as u64 * geometry.dealt(pages, geometry.planes(), 0);
            if held > room {
                return Err(Error::input(format!(
                    "{key} puts {} of data, with that of tenant {}, on dies that hold {}; give it \
                     more of them, or less data, or raise geometry.capacity",
                    about(held * page_size),
                    name(tenant),
                    about(room * page_size)
                )));
            }
        }
        Ok(Some(Self {
            confinement,
            by_page,
            page_size,
        }))
    }

    pub fn set_of(&self, tenant: u32) -> Option<usize> {
        self.confinement.set_of(tenant)
    }

    /// As [`Drive::new`], whose own fill would spread everyone's data over all dies.
    pub fn filled_drive(
        &self,
        settings: &Settings,
        filled: u64,
        verify: bool,
        pacer: &mut Pacer,
    ) -> Result<Drive> {
        let (mut drive, mut done) = (Drive::new(settings, 0, verify)?, 0);
        for write in self.fill(filled) {
            done += drive.precondition(&write)?;
            pacer.tick(done, Phase::Preconditioning, done, filled)?;
        }
        drive.empty_ram().map(|()| drive)
    }

    /// Writes of the first `filled` pages, each from its owner. Those who have a choice come last.
    fn fill(&self, filled: u64) -> impl Iterator<Item = Request> {
        [true, false].into_iter().flat_map(move |is_confined| {
            let chunks = self.by_page[..filled as usize].chunks(FILL_PAGES);
            let runs = chunks.flat_map(|chunk| chunk.chunk_by(|a, b| a == b));
            let writes = runs.scan(0, |end, run| {
                let (offset, size) = (*end, run.len() as u64 * self.page_size);
                *end += size;
                Some(Request {
                    offset,
                    size,
                    volume: run[0],
                    ..Request::BLANK
                })
            });
            writes.filter(move |write| self.set_of(write.volume).is_some() == is_confined)
        })
    }

    /// Ageing may write anywhere. This makes each such write its page's owner's.
    pub fn assign(&self, batch: &mut [Request]) {
        for write in batch.iter_mut().filter(|request| request.op == Op::Write) {
            let owner = self.by_page[(write.offset / self.page_size) as usize];
            if self.set_of(owner) != self.set_of(write.volume) {
                write.volume = owner;
            }
        }
    }
}
