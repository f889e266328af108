//! The figures by which papers describe a trace, gathered in one pass.

mod locality;
mod stack;

use ftlab_core::{Op, Request};

pub use locality::Locality;

/// Flushes are counted, and play no part in any other figure.
pub struct Stats {
    page_size: u64,
    /// These three are indexed by [`Op`].
    pub requests: [u64; 4],
    pub bytes: [u128; 4],
    /// Requests that start where their volume's last one ended.
    pub sequential: [u64; 4],
    pub largest: u64,
    /// Requests that touch only one page.
    pub single_page: u64,
    /// Requests that start on a page boundary.
    pub aligned_starts: u64,
    /// Those of them that also end on one.
    pub whole_pages: u64,
    pub gaps: Gaps,
    pub locality: Locality,
    last_ends: Vec<Option<u64>>,
}

impl Stats {
    /// `cache_entries` is a size for the miss-ratio curve, beside the powers of two.
    pub fn new(page_size: u64, cache_entries: u64) -> Stats {
        Stats {
            page_size,
            requests: [0; 4],
            bytes: [0; 4],
            sequential: [0; 4],
            largest: 0,
            single_page: 0,
            aligned_starts: 0,
            whole_pages: 0,
            gaps: Gaps::default(),
            locality: Locality::new(cache_entries, locality::MOST_TRACKED),
            last_ends: Vec::new(),
        }
    }

    pub fn add(&mut self, request: &Request) {
        let op = request.op as usize;
        self.requests[op] += 1;
        if request.op == Op::Flush {
            return;
        }
        let (volume, end) = (request.volume as usize, request.offset + request.size);
        if volume >= self.last_ends.len() {
            self.last_ends.resize(volume + 1, None);
        }
        let last_end = self.last_ends[volume].replace(end);
        self.sequential[op] += u64::from(last_end == Some(request.offset));
        self.bytes[op] += u128::from(request.size);
        self.largest = self.largest.max(request.size);

        let pages = request.offset / self.page_size..end.div_ceil(self.page_size);
        let is_aligned = pages.start * self.page_size == request.offset;
        self.single_page += u64::from(pages.end - pages.start == 1);
        self.aligned_starts += u64::from(is_aligned);
        self.whole_pages += u64::from(is_aligned && pages.end * self.page_size == end);
        self.gaps.add(request.arrival_ns);
        for page in pages {
            // A trim leaves alone a page that it covers in part.
            let bytes = page * self.page_size..(page + 1) * self.page_size;
            let op = match request.op {
                Op::Trim if bytes.start < request.offset || bytes.end > end => Op::Read,
                op => op,
            };
            self.locality.access(request.volume, page, op);
        }
    }
}

/// The times between arrivals.
#[derive(Default)]
pub struct Gaps {
    last_ns: Option<u64>,
    count: u64,
    pub span_ns: u64,
    pub longest_ns: u64,
    /// At most the square of the span, so it can't overflow.
    sum_of_squares: u128,
}

impl Gaps {
    fn add(&mut self, arrival_ns: u64) {
        if let Some(last_ns) = self.last_ns.replace(arrival_ns) {
            let gap_ns = arrival_ns - last_ns;
            self.count += 1;
            self.span_ns += gap_ns;
            self.longest_ns = self.longest_ns.max(gap_ns);
            self.sum_of_squares += u128::from(gap_ns).pow(2);
        }
    }

    /// The mean and the standard deviation; `None` if no time passes.
    pub fn spread_ns(&self) -> Option<(f64, f64)> {
        let mean = self.span_ns as f64 / self.count as f64;
        let variance = self.sum_of_squares as f64 / self.count as f64 - mean * mean;
        (self.span_ns > 0).then(|| (mean, variance.max(0.0).sqrt()))
    }
}
