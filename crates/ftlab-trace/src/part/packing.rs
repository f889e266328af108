//! A batch of requests in a few bytes each. It is stored column by column, and each column keeps
//! only the bits in which its values differ. Times are stored as the gaps between them.

use ftlab_core::Request;

const COLUMNS: usize = 6;
/// The number of requests, the time before the first gap, and each column's first value and its bits that vary.
pub(super) type Header = [[u8; 8]; 2 + 2 * COLUMNS];

#[inline(always)]
fn fields(request: &Request, before_ns: u64) -> [u64; COLUMNS] {
    [
        request.arrival_ns.wrapping_sub(before_ns),
        request.offset,
        request.size,
        request.volume.into(),
        request.hint.into(),
        request.code().into(),
    ]
}

#[inline(always)]
fn set(request: &mut Request, column: usize, value: u64) {
    match column {
        0 => request.arrival_ns = value,
        1 => request.offset = value,
        2 => request.size = value,
        3 => request.volume = value as u32,
        4 => request.hint = value as u8,
        _ => request.set_code(value as u8),
    }
}

/// The bytes that hold these bits of a value, once those below them are shifted out.
fn width(varying: u64) -> usize {
    let bits = (64 - varying.leading_zeros()).saturating_sub(varying.trailing_zeros());
    [0, 1, 2, 3, 4, 5, 6, 8, 8][bits.div_ceil(8) as usize]
}

/// Calls `$work::<COLUMN, WIDTH>` for each column that varies, so that each loop is a tight one.
macro_rules! each_column {
    ($varying:ident, $work:ident $arguments:tt) => {
        each_column!($varying, $work $arguments, 0 1 2 3 4 5)
    };
    ($varying:ident, $work:ident $arguments:tt, $($column:literal)*) => {$(
        match width($varying[$column]) {
            0 => {}
            1 => $work::<$column, 1> $arguments,
            2 => $work::<$column, 2> $arguments,
            3 => $work::<$column, 3> $arguments,
            4 => $work::<$column, 4> $arguments,
            5 => $work::<$column, 5> $arguments,
            6 => $work::<$column, 6> $arguments,
            _ => $work::<$column, 8> $arguments,
        }
    )*};
}

/// Appends a [`Header`] and a body; nothing for an empty batch.
pub(super) fn pack(batch: &[Request], packed: &mut Vec<u8>) {
    let Some(first) = batch.first() else {
        return;
    };
    // The first gap is made equal to the second, so that it adds no bits.
    let gap_ns = (batch.get(1)).map_or(0, |next| next.arrival_ns.wrapping_sub(first.arrival_ns));
    let before_ns = first.arrival_ns.wrapping_sub(gap_ns);
    let varying = varying(first, gap_ns, batch);
    let words = [batch.len() as u64, before_ns].into_iter();
    let words = words.chain(fields(first, before_ns)).chain(varying);
    packed.extend(words.flat_map(u64::to_le_bytes));
    each_column!(varying, pack_column(batch, before_ns, &varying, packed));
}

fn varying(first: &Request, gap_ns: u64, batch: &[Request]) -> [u64; COLUMNS] {
    let (mut wide, mut volume, mut hint, mut op) = ([0; 3], 0, 0, 0);
    for (before, request) in batch.iter().zip(&batch[1..]) {
        wide[0] |= request.arrival_ns.wrapping_sub(before.arrival_ns) ^ gap_ns;
        wide[1] |= request.offset ^ first.offset;
        wide[2] |= request.size ^ first.size;
        volume |= request.volume ^ first.volume;
        hint |= request.hint ^ first.hint;
        op |= request.code() ^ first.code();
    }
    let [time, offset, size] = wide;
    [time, offset, size, volume.into(), hint.into(), op.into()]
}

fn pack_column<const COLUMN: usize, const WIDTH: usize>(
    batch: &[Request],
    mut before_ns: u64,
    varying: &[u64; COLUMNS],
    packed: &mut Vec<u8>,
) {
    let (start, shift) = (packed.len(), varying[COLUMN].trailing_zeros());
    packed.resize(start + batch.len() * WIDTH, 0);
    let cells = packed[start..].as_chunks_mut::<WIDTH>().0;
    for (cell, request) in cells.iter_mut().zip(batch) {
        let value = fields(request, before_ns)[COLUMN] >> shift;
        cell.copy_from_slice(&value.to_le_bytes()[..WIDTH]);
        before_ns = request.arrival_ns;
    }
}

/// What a [`Header`] says.
pub(super) struct Packing {
    requests: usize,
    before_ns: u64,
    first: [u64; COLUMNS],
    varying: [u64; COLUMNS],
}

impl Packing {
    pub fn new(header: &Header) -> Packing {
        let words = header.map(u64::from_le_bytes);
        Packing {
            requests: words[0] as usize,
            before_ns: words[1],
            first: std::array::from_fn(|column| words[2 + column]),
            varying: std::array::from_fn(|column| words[2 + COLUMNS + column]),
        }
    }

    pub fn body_bytes(&self) -> usize {
        self.requests * self.varying.map(width).iter().sum::<usize>()
    }

    /// Fills the empty `batch`.
    pub fn unpack(&self, mut body: &[u8], batch: &mut Vec<Request>) {
        let mut first = Request::BLANK;
        (0..COLUMNS).for_each(|column| set(&mut first, column, self.first[column]));
        batch.resize(self.requests, first);
        let varying = self.varying;
        each_column!(varying, unpack_column(self, &mut body, batch));
        let mut time_ns = self.before_ns;
        for request in batch {
            time_ns = time_ns.wrapping_add(request.arrival_ns);
            request.arrival_ns = time_ns;
        }
    }
}

fn unpack_column<const COLUMN: usize, const WIDTH: usize>(
    packing: &Packing,
    body: &mut &[u8],
    batch: &mut [Request],
) {
    let varying = packing.varying[COLUMN];
    let (common, shift) = (packing.first[COLUMN] & !varying, varying.trailing_zeros());
    let cells;
    (cells, *body) = body.split_at(batch.len() * WIDTH);
    for (cell, request) in cells.as_chunks::<WIDTH>().0.iter().zip(batch) {
        let mut word = [0; 8];
        word[..WIDTH].copy_from_slice(cell);
        set(request, COLUMN, common | u64::from_le_bytes(word) << shift);
    }
}
