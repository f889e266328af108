//! What a host asks of a drive.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Read,
    Write,
    Trim,
    /// Makes earlier writes durable. Its offset and size are 0.
    Flush,
}

impl Op {
    pub fn name(self) -> &'static str {
        match self {
            Op::Read => "read",
            Op::Write => "write",
            Op::Trim => "trim",
            Op::Flush => "flush",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub arrival_ns: u64,
    /// In bytes from the start of the volume, as given: not rounded to sectors.
    pub offset: u64,
    /// In bytes, as given; 0 only for a flush.
    pub size: u64,
    /// Its place among the trace's volumes; 0 from generators.
    pub volume: u32,
    /// A placement hint; 0 where the source has none.
    pub hint: u8,
    pub op: Op,
    /// Forced unit access: the write is done only once it is durable. False for other operations.
    pub fua: bool,
}

impl Request {
    /// Trace readers keep the few above it for their own use.
    pub const HIGHEST_HINT: u8 = 250;

    pub const BLANK: Request = Request {
        arrival_ns: 0,
        offset: 0,
        size: 0,
        volume: 0,
        hint: 0,
        fua: false,
        op: Op::Write,
    };

    /// The operation and its flag in three bits.
    #[inline(always)]
    pub fn code(&self) -> u8 {
        u8::from(self.fua) << 2 | self.op as u8
    }

    #[inline(always)]
    pub fn set_code(&mut self, code: u8) {
        self.op = [Op::Read, Op::Write, Op::Trim, Op::Flush][usize::from(code & 3)];
        self.fua = code & 4 != 0;
    }
}
