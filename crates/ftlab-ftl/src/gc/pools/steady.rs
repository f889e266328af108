//! The books of a drive that starts in steady state.

use super::Pools;
use crate::gc::pool::{Open, Segment, Stream};

impl Pools {
    /// Enters every segment that the formula has written, oldest first, into pools that are empty.
    pub(super) fn take_up_steady_state(&mut self) {
        let fill = self.fill.clone();
        let Some(steady) = fill.steady() else {
            return;
        };
        let (width, pools) = (self.provision.width, self.provision.pools);
        for band in steady.bands() {
            let (stream, written) = (Stream(band.stream), band.programmed * width);
            for index in band.blocks.start / width..band.blocks.end / width {
                let (row, pool) = (index / pools, (index % pools) as usize);
                let live = steady.live(index * width..(index + 1) * width);
                self.pools[pool].open_segment(stream);
                self.pools[pool].open[stream.index()] = Some(Open { row, written });
                self.pools[pool].live[stream.class() as usize] += live;
                *self.segment_mut(pool, row) = Segment {
                    live: live as u32,
                    stream,
                    ..Segment::default()
                };
                if written == self.provision.segment_pages {
                    // Each row stands for the time that it took to write.
                    self.age = row * pools * written;
                    self.seal(pool, stream, row);
                }
            }
        }
    }
}
