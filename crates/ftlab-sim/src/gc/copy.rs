//! Copying a victim's live pages.

use super::pool::{Class, Stream};
use super::{Move, Relocate, Space};
use crate::Result;
use crate::nand::{Cause, Flash, Lpn, Owner, Ppn};
use crate::timing::Ticket;

impl Space {
    /// Copies them all, leaves the originals dead, and lists them in `moves`.
    pub(super) fn copy_all(
        &mut self,
        flash: &mut Flash,
        map: &mut impl Relocate,
        (pool, row): (usize, u64),
        cause: Cause,
        moves: &mut Vec<Move>,
    ) -> Result<()> {
        let is_one_stream = self.hot_table.is_none() && self.provision.width == 1;
        if is_one_stream && flash.moves_in_runs() && !map.has_unconfirmed() {
            return self.copy_in_runs(flash, map, (pool, row), cause, moves);
        }
        let levelling = cause == Cause::WearLevelling;
        for position in 0..self.provision.unit_pages {
            let from = self.page_at(pool, row, position);
            if let Some(stream) = self.stream_if_live(flash, map, pool, from, levelling)? {
                let moved = self.copy(flash, pool, from, stream, cause)?;
                self.invalidate(flash, from, moved.programmed)?;
                moves.push(moved);
            }
        }
        Ok(())
    }

    /// Empties a victim block whose copies all join one stream, as many at once as its block takes.
    fn copy_in_runs(
        &mut self,
        flash: &mut Flash,
        map: &mut impl Relocate,
        (pool, row): (usize, u64),
        cause: Cause,
        moves: &mut Vec<Move>,
    ) -> Result<()> {
        let class = self.unit_mut(pool, row).class;
        let stream = match class {
            Class::Map => Stream::Map,
            Class::Data if cause == Cause::WearLevelling => Stream::Levelled,
            Class::Data if self.separates => Stream::Cold,
            Class::Data => Stream::Host,
        };
        let first = self.page_at(pool, row, 0).0;
        let mut from = first..first + self.provision.unit_pages;
        while flash.block(self.block_at(pool, row, 0)).live > 0 {
            if class == Class::Data {
                self.open_data(flash, map, pool, stream)?;
            }
            let next = self.next_page(pool, stream)?.0;
            let mut to = next..next + self.room(pool, stream);
            let hint = |lpn| map.prefetch_moved(lpn);
            flash.move_live(
                (&mut from, &mut to),
                cause,
                hint,
                |owner, to, programmed| {
                    moves.push(Move {
                        owner,
                        to,
                        programmed,
                    });
                },
            )?;
            let pages = to.start - next;
            self.note_written(pages)?;
            self.unit_mut(pool, row).live -= pages as u32;
            self.pools[pool].live[class as usize] -= pages;
        }
        Ok(())
    }

    /// The owner of a victim's page, and the stream, now open, that its copy joins.
    #[inline(always)]
    pub(super) fn stream_if_live(
        &mut self,
        flash: &mut Flash,
        map: &mut impl Relocate,
        pool: usize,
        from: Ppn,
        levelling: bool,
    ) -> Result<Option<(Owner, Stream)>> {
        let lpn = match flash.live_owner(from) {
            None => return Ok(None),
            Some(Owner::Map(tpn)) => return Ok(Some((Owner::Map(tpn), Stream::Map))),
            Some(Owner::Data(lpn)) => lpn,
        };
        if map.confirm(self, flash, Some((lpn, from)))? && flash.live_owner(from).is_none() {
            return Ok(None);
        }
        let stream = match levelling {
            true => Stream::Levelled,
            false => self.stream_for_copy(lpn),
        };
        self.open_data(flash, map, pool, stream)?;
        Ok(Some((Owner::Data(lpn), stream)))
    }

    #[inline]
    fn stream_for_copy(&self, lpn: Lpn) -> Stream {
        match &self.hot_table {
            _ if !self.separates => Stream::Host,
            Some(table) if table.is_hot(lpn) => Stream::Hot,
            _ => Stream::Cold,
        }
    }

    /// Leaves the original live.
    #[inline(always)]
    pub(super) fn copy(
        &mut self,
        flash: &mut Flash,
        pool: usize,
        from: Ppn,
        (owner, stream): (Owner, Stream),
        cause: Cause,
    ) -> Result<Move> {
        let to = self.next_page(pool, stream)?;
        let (content, read) = flash.read(from, cause, Ticket::DONE)?;
        let programmed = self.program(flash, to, (owner, content), cause, read)?;
        Ok(Move {
            owner,
            to,
            programmed,
        })
    }
}
