//! Distinct types for the numbers that must never be mixed up.

/// A logical page number: what the host addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lpn(pub u64);

/// A translation page number: one page's worth of the map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tpn(pub u64);

/// A physical page number: `block × pages a block + page`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ppn(pub u64);

/// A physical block: `row × planes + plane`, so that a row, one block of each plane, is a stripe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockId(pub u64);

/// A page's out-of-band record: what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Data(Lpn),
    Map(Tpn),
}

impl Owner {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Data(_) => "data",
            Self::Map(_) => "map",
        }
    }

    /// One number for either kind: translation pages come after the logical ones.
    #[inline]
    pub fn packed(self, logical_pages: u64) -> u64 {
        match self {
            Self::Data(lpn) => lpn.0,
            Self::Map(tpn) => logical_pages + tpn.0,
        }
    }

    #[inline]
    pub fn unpacked(number: u64, logical_pages: u64) -> Self {
        let tpn = number.checked_sub(logical_pages);
        tpn.map_or(Self::Data(Lpn(number)), |tpn| Self::Map(Tpn(tpn)))
    }

    /// The logical or translation page number.
    #[inline]
    pub fn number(self) -> u64 {
        match self {
            Self::Data(Lpn(number)) | Self::Map(Tpn(number)) => number,
        }
    }
}

/// A fingerprint that stands for a page's bytes. Flash keeps it only while verifying.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Content(u64);

impl Content {
    /// What a page never written, or trimmed, reads as.
    pub const BLANK: Self = Self(0);

    /// The bytes of write number `sequence` to a page. A fill is number 0.
    #[inline]
    pub fn of(owner: Owner, sequence: u64) -> Self {
        let page = owner.number() << 1 | u64::from(matches!(owner, Owner::Map(_)));
        let mixed = (page + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ sequence;
        let mixed = (mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        Self(mixed ^ mixed >> 29)
    }

    /// This page with `part` written over some of it: losing either shows in the result.
    #[inline]
    pub fn patched(self, part: Self) -> Self {
        Self(self.0.wrapping_add(part.0))
    }
}
