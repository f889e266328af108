//! A short trace's requests, kept packed in memory so that later passes need not parse the file.

use crate::stage::Boxed;
use crate::{Op, Request};

/// About two million requests. A longer trace is parsed again for each pass, in flat memory.
pub(crate) const MOST_BYTES: usize = 16 << 20;

/// One batch, column by column: time, offset, size, volume and operation.
struct Batch {
    len: usize,
    columns: [Column; 5],
}

/// Values as multiples of a power of two above the least, in just enough bytes each.
struct Column {
    least: u64,
    shift: u32,
    width: usize,
    bytes: Vec<u8>,
}

impl Column {
    #[inline]
    fn pack(batch: &[Request], field: impl Fn(&Request) -> u64) -> Self {
        let least = batch.iter().map(&field).fold(u64::MAX, u64::min);
        let bits = batch
            .iter()
            .fold(0, |bits, request| bits | (field(request) - least));
        let shift = bits.trailing_zeros() % 64;
        let width = (64 - (bits >> shift).leading_zeros()).div_ceil(8) as usize;
        // Eight bytes are moved at a time, whatever the width.
        let mut bytes = vec![0; batch.len() * width + 8];
        for (index, request) in batch[..if width > 0 { batch.len() } else { 0 }]
            .iter()
            .enumerate()
        {
            let value = (field(request) - least) >> shift;
            bytes[index * width..][..8].copy_from_slice(&value.to_le_bytes());
        }
        Self {
            least,
            shift,
            width,
            bytes,
        }
    }

    #[inline]
    fn unpack(&self, batch: &mut [Request], store: impl Fn(&mut Request, u64)) {
        let Some(mask) = u64::MAX.checked_shr(64 - 8 * self.width as u32) else {
            return batch
                .iter_mut()
                .for_each(|request| store(request, self.least));
        };
        for (index, request) in batch.iter_mut().enumerate() {
            let word = self.bytes[index * self.width..]
                .first_chunk()
                .unwrap_or(&[0; 8]);
            store(
                request,
                self.least + ((u64::from_le_bytes(*word) & mask) << self.shift),
            );
        }
    }
}

pub(crate) struct Kept {
    batches: Vec<Batch>,
    /// The bytes that it may yet take.
    pub room: usize,
}

impl Kept {
    pub fn new(room: usize) -> Self {
        Kept {
            batches: Vec::new(),
            room,
        }
    }

    /// The batches as they were given, less the empty ones.
    pub fn replay(&self) -> Boxed<'_> {
        let mut number = 0;
        Box::new(move |batch: &mut Vec<Request>| {
            number += 1;
            Ok(self.read(number - 1, batch))
        })
    }

    /// `None` once the trace is too long to keep.
    pub fn with(mut self, batch: &[Request]) -> Option<Self> {
        if batch.is_empty() {
            return Some(self);
        }
        let columns = [
            Column::pack(batch, |request| request.arrival_ns),
            Column::pack(batch, |request| request.offset),
            Column::pack(batch, |request| request.size),
            Column::pack(batch, |request| request.volume.into()),
            Column::pack(batch, |request| {
                u64::from(request.hint) << 2 | request.op as u64
            }),
        ];
        let bytes = size_of::<Batch>() + columns.iter().map(|c| c.bytes.len()).sum::<usize>();
        self.room = self.room.checked_sub(bytes)?;
        self.batches.push(Batch {
            len: batch.len(),
            columns,
        });
        Some(self)
    }

    /// Refills `batch` with the one of this number; false past the last.
    fn read(&self, number: usize, batch: &mut Vec<Request>) -> bool {
        batch.clear();
        let Some(Batch { len, columns }) = self.batches.get(number) else {
            return false;
        };
        let blank = Request {
            arrival_ns: 0,
            offset: 0,
            size: 0,
            volume: 0,
            hint: 0,
            op: Op::Read,
        };
        batch.resize(*len, blank);
        let [times, offsets, sizes, volumes, kinds] = columns;
        times.unpack(batch, |request, value| request.arrival_ns = value);
        offsets.unpack(batch, |request, value| request.offset = value);
        sizes.unpack(batch, |request, value| request.size = value);
        volumes.unpack(batch, |request, value| request.volume = value as u32);
        kinds.unpack(batch, |request, value| {
            request.hint = (value >> 2) as u8;
            request.op = [Op::Read, Op::Write, Op::Trim, Op::Flush][value as usize & 3];
        });
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn requests_of_every_width_come_back_as_they_were() {
        let mut rng = Rng::new(1, 0);
        for bits in 0..64 {
            let mut value = || rng.below(u64::MAX) >> (63 - bits) << (bits % 5);
            let mut request = || Request {
                arrival_ns: value(),
                offset: value(),
                size: 4096,
                volume: value() as u32,
                hint: value() as u8,
                op: [Op::Read, Op::Write, Op::Trim][value() as usize % 3],
            };
            let original: Vec<_> = (0..=bits).map(|_| request()).collect();
            let kept = Kept::new(MOST_BYTES).with(&original).unwrap();
            let mut batch = Vec::new();
            assert!(kept.read(0, &mut batch));
            assert_eq!(batch, original);
            assert!(!kept.read(1, &mut batch));
        }
    }
}
