//! Taking over a drive that another scheme has aged. Unlike recovery it reads nothing.

use ftlab_core::Result;
use ftlab_nand::{Flash, Lpn, Ppn, Ticket};

use super::{Stale, WholeMap};
use crate::GoOn;
use crate::gc::Image;
use crate::paged::{PageMap, PageMapped};

/// Pages by which the map is fetched ahead, since their entries lie all over it.
const AHEAD: u64 = 16;

impl<M: PageMap> PageMapped<M> {
    pub(crate) fn take_over(
        &mut self,
        flash: &mut Flash,
        image: &Image,
        go_on: GoOn,
    ) -> Result<()> {
        let raw = flash.geometry().raw_pages();
        let homeless = self
            .space
            .pools()
            .take_image(flash, image, &mut |laid| go_on(laid, 2 * raw))?;
        let mut whole = self.map.whole_map();
        let mut is_needed = vec![false; whole.map_pages() as usize];
        let owner = |ppn| image.owners.get(Ppn(ppn));
        for ppn in 0..raw {
            if ppn % (1 << 12) == 0 {
                go_on(raw + ppn, 2 * raw)?;
            }
            let [soon, later] = [1, 2].map(|far| owner(ppn + far * AHEAD).unwrap_or(Lpn(0)));
            whole.table().prefetch(soon, later);
            let Some(lpn) = owner(ppn) else { continue };
            whole.set(lpn, Some(Ppn(ppn)));
            match &whole {
                WholeMap::Ram(_) => {}
                WholeMap::Flash(pages) => is_needed[pages.page_of(lpn).0 as usize] = true,
                WholeMap::Side(side) => side.note_written(flash, lpn, Ticket::DONE)?,
            }
            self.mapped_pages += 1;
        }
        for (owner, ..) in &homeless {
            whole.set(Lpn(owner.number()), None);
            self.mapped_pages -= 1;
        }
        let needed = (0..).zip(is_needed).filter(|&(_, is_needed)| is_needed);
        let stale: Stale = needed.map(|(tpn, _)| tpn).collect();
        self.rehome(flash, homeless, stale)
    }
}
