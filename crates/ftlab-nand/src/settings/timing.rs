//! How long flash takes, and how a die orders its work.

use ftlab_core::settings::kinds::TIME;
use ftlab_core::settings::{Kind, Rule, Value};
use ftlab_core::units::NANOSECONDS;
use ftlab_core::{Error, Result, choices, settings, units};
use ftlab_timing::DieRules;

use super::{GEOMETRY, PACKS};

pub const TIMED: Rule = Rule::Needs("timing.enabled=true");
const SUSPENDS: Rule = Rule::Needs("timing.suspend=erase, program or both");

choices!(Suspend { None = "none", Erase = "erase", Program = "program", Both = "both" });

settings!(TIMING: TimingSettings, "timing.", AfterAgeing => {
    /// `false` leaves timing out: the same counts, many times faster.
    enabled: bool = "true", Switch;
    /// Time to sense a page.
    read: u64 = "50us", TIME, InPlaceOf("timing.read_by_type"),
        Needs("timing.read_by_type=auto");
    /// Time to program a page.
    program: u64 = "500us", TIME, InPlaceOf("timing.program_by_type"),
        Needs("timing.program_by_type=auto");
    /// Time to erase a block.
    erase: u64 = "3ms", TIME;
    /// Channel time for a byte.
    byte: u64 = "2.5ns", ByteTime;
    /// In place of `timing.read`, a time for each page type: two for MLC, three for TLC, four for
    /// QLC. The pages of a block take the types in turn.
    read_by_type: Option<Vec<u64>> = "auto", auto(ByType), InPlaceOf("timing.read");
    /// The same in place of `timing.program`.
    program_by_type: Option<Vec<u64>> = "auto", auto(ByType), InPlaceOf("timing.program");
    /// Whether ready operations of one kind, at the same page number on different planes of a die,
    /// run as one.
    multi_plane: bool = "false", Switch, TIMED,
        Only(|all| all[GEOMETRY].planes > 1, "it needs geometry.planes above 1");
    /// Whether a die takes waiting reads, other than collection's, ahead of older work.
    reads_first: bool = "false", Switch, TIMED, Needs("timing.reads_first=true or timing.suspend=none");
    /// The most reads that go first, or suspend, before a die must finish one other operation.
    reads_first_limit: u64 = "32", Count(1, 1 << 30), TIMED,
        Needs("timing.reads_first=true or timing.suspend");
    /// Which operations such reads interrupt. Any but `none` also puts reads first.
    suspend: Suspend = "none", one_of::<Suspend>(), TIMED;
    /// Time for a program to stop.
    suspend_program: u64 = "20us", TIME, TIMED, Needs("timing.suspend=program or both");
    /// Time for an erase to stop.
    suspend_erase: u64 = "50us", TIME, TIMED, Needs("timing.suspend=erase or both");
    /// Time for either to start again.
    resume: u64 = "10us", TIME, TIMED, SUSPENDS;
    /// The most times that one program or erase is suspended.
    suspend_limit: u64 = "4", Count(1, 1 << 30), TIMED, SUSPENDS;
    /// The most dies that program at once, for the drive's power limit; `auto` is all.
    programming_dies: Option<u64> = "auto", auto(Count(1, 1 << 16)), TIMED;
    /// With `mapping.unit`: whether a page's buffer answers reads until its program has ended.
    /// `false` makes them wait for it, so that flash reads are the same with timing off.
    read_from_buffers: bool = "true", Switch, TIMED, PACKS;
});

/// A time for each page type.
struct ByType;

impl ByType {
    const MOST: usize = 8;
}

impl Kind for ByType {
    type Value = Vec<u64>;

    fn parse(&self, text: &str) -> Option<Vec<u64>> {
        // Even 0 needs its unit, or "0,5us" with a decimal comma would read as two times.
        let time = |item: &str| TIME.parse(item).filter(|_| item.contains(['s', 'S']));
        let list = text.trim_start_matches('[').trim_end_matches(']');
        let items = list.split(',');
        let times = items.map(|item| time(item.trim().trim_matches(['"', '\''])));
        let times: Vec<_> = times.collect::<Option<_>>()?;
        (times.len() <= Self::MOST).then_some(times)
    }

    fn show(&self, times: &Vec<u64>) -> Value {
        let show = |&ns| units::show(ns, NANOSECONDS);
        times.iter().map(show).collect::<Vec<_>>().join(",").into()
    }

    fn takes(&self) -> String {
        let (most, each) = (Self::MOST, TIME.takes());
        format!("up to {most} times with commas, as in 50us,75us,100us, each {each}")
    }
}

impl TimingSettings {
    /// The time to sense each page type; a single one if pages don't differ.
    pub fn read_times(&self) -> &[u64] {
        (self.read_by_type.as_deref()).unwrap_or(std::slice::from_ref(&self.read))
    }

    /// Likewise, to program.
    pub fn program_times(&self) -> &[u64] {
        (self.program_by_type.as_deref()).unwrap_or(std::slice::from_ref(&self.program))
    }

    /// The mean time to sense a page and to program one, over the page types.
    pub fn mean_times(&self) -> [u64; 2] {
        [self.read_times(), self.program_times()]
            .map(|times| times.iter().sum::<u64>() / times.len() as u64)
    }

    pub fn puts_reads_first(&self) -> bool {
        self.reads_first || self.suspend != Suspend::None
    }

    /// How long a program takes to stop, if it can.
    pub fn program_stop_ns(&self) -> Option<u64> {
        matches!(self.suspend, Suspend::Program | Suspend::Both).then_some(self.suspend_program)
    }

    /// Likewise, an erase.
    pub fn erase_stop_ns(&self) -> Option<u64> {
        matches!(self.suspend, Suspend::Erase | Suspend::Both).then_some(self.suspend_erase)
    }

    pub(crate) fn die_rules(&self) -> DieRules {
        DieRules {
            multi_plane: self.multi_plane,
            reads_first: self.puts_reads_first(),
            reads_first_limit: self.reads_first_limit,
            program_stop_ns: self.program_stop_ns(),
            erase_stop_ns: self.erase_stop_ns(),
            resume_ns: self.resume,
            suspend_limit: self.suspend_limit,
            most_programming: self.programming_dies,
        }
    }

    pub fn check(&self) -> Result<()> {
        let (reads, programs) = (self.read_times().len(), self.program_times().len());
        if reads > 1 && programs > 1 && reads != programs {
            return Err(Error::input(format!(
                "timing.read_by_type has {reads} times and timing.program_by_type has {programs}; \
                 give both a time for each page type, or set one to auto"
            )));
        }
        Ok(())
    }
}
