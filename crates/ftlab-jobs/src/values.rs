//! Numbers, sizes and times as fio writes them. `None` is a value that can't be read.

/// No size or count is larger, so sums of a few can't overflow.
pub const MOST: u64 = 1 << 56;
/// About two years.
const LONGEST_NS: u64 = 1 << 56;
const DEEPEST_BRACKET: usize = 16;

/// A number of bytes, or a percentage of some whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Amount {
    Bytes(u64),
    Percent(u64),
}

impl Amount {
    pub fn of(self, whole: u64) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Percent(share) => {
                (u128::from(whole) * u128::from(share) / 100).min(MOST.into()) as u64
            }
        }
    }

    pub fn bytes(self) -> Option<u64> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            Self::Percent(_) => None,
        }
    }
}

/// `kilo` is `kb_base`. It is what `k` and `kb` mean, and `kib` means the other of 1000 and 1024.
pub fn size(text: &str, kilo: u64) -> Option<u64> {
    let unit = |unit: &str| {
        let mut letters = unit.chars();
        let Some(power) = letters.next().and_then(|first| "kmgtp".find(first)) else {
            return matches!(unit, "" | "b").then_some(1);
        };
        let base = match letters.as_str() {
            "" | "b" => kilo,
            "ib" => 1000 + 1024 - kilo,
            _ => return None,
        };
        Some(base.pow(power as u32 + 1))
    };
    evaluated(text, &unit).filter(|&bytes| bytes <= MOST)
}

pub fn amount(text: &str, kilo: u64) -> Option<Amount> {
    match text.strip_suffix('%') {
        Some(share) => Some(Amount::Percent(share.trim().parse().ok()?)),
        None => size(text, kilo).map(Amount::Bytes),
    }
}

/// In nanoseconds. A bare number counts `bare_ns`, but microseconds within brackets.
pub fn time(text: &str, bare_ns: u64) -> Option<u64> {
    let unit = |unit: &str| match unit {
        "" => Some(1),
        "us" | "usec" => Some(1),
        "ms" | "msec" => Some(1_000),
        "s" | "sec" => Some(1_000_000),
        "m" => Some(60_000_000),
        "h" => Some(3_600_000_000),
        "d" => Some(86_400_000_000),
        _ => None,
    };
    let is_bare = !text.starts_with('(') && !text.contains(char::is_alphabetic);
    let ns = evaluated(text, &unit)?.checked_mul(if is_bare { bare_ns } else { 1000 });
    ns.filter(|&ns| ns <= LONGEST_NS)
}

pub fn switch(text: Option<&str>) -> Option<bool> {
    match text {
        None | Some("1") => Some(true),
        Some("0") => Some(false),
        Some(_) => None,
    }
}

/// For reads, writes and trims. The last value holds for those after it, and a blank changes nothing.
pub fn by_direction<T>(
    text: &str,
    values: &mut [T; 3],
    read: impl Fn(&str) -> Option<T>,
) -> Option<()> {
    let parts = Vec::from_iter(text.split(',').map(str::trim));
    if parts.len() > 3 || parts.iter().all(|part| part.is_empty()) {
        return None;
    }
    for (index, value) in values.iter_mut().enumerate() {
        match parts[index.min(parts.len() - 1)] {
            "" => {}
            part => *value = read(part)?,
        }
    }
    Some(())
}

/// Whole numbers with units, joined by `+ - * / ^` and brackets.
fn evaluated(text: &str, unit: &dyn Fn(&str) -> Option<u64>) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    // Outside brackets, a dash is a range.
    if text.contains('-') && !text.starts_with('(') {
        return None;
    }
    let mut sum = Sum { rest: &text, unit };
    let value = sum.level(0, 0)?;
    sum.rest.trim().is_empty().then_some(value)
}

struct Sum<'a> {
    rest: &'a str,
    unit: &'a dyn Fn(&str) -> Option<u64>,
}

impl<'a> Sum<'a> {
    const LEVELS: [&'static str; 3] = ["+-", "*/", "^"];

    fn take(&mut self, among: &str) -> Option<char> {
        let rest = self.rest.trim_start();
        let sign = rest.chars().next().filter(|&it| among.contains(it))?;
        self.rest = &rest[1..];
        Some(sign)
    }

    fn word(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let (rest, word);
        rest = self.rest.trim_start();
        (word, self.rest) = rest.split_at(rest.find(|it| !belongs(it)).unwrap_or(rest.len()));
        word
    }

    fn level(&mut self, level: usize, depth: usize) -> Option<u64> {
        let Some(signs) = Self::LEVELS.get(level) else {
            return self.term(depth);
        };
        let mut value = self.level(level + 1, depth)?;
        while let Some(sign) = self.take(signs) {
            let other = self.level(level + 1, depth)?;
            value = match sign {
                '+' => value.checked_add(other),
                '-' => value.checked_sub(other),
                '*' => value.checked_mul(other),
                '/' => value.checked_div(other),
                _ => value.checked_pow(other.try_into().ok()?),
            }?;
        }
        Some(value)
    }

    fn term(&mut self, depth: usize) -> Option<u64> {
        if depth < DEEPEST_BRACKET && self.take("(").is_some() {
            let value = self.level(0, depth + 1)?;
            return self.take(")").map(|_| value);
        }
        if let Some(digits) = self.rest.trim_start().strip_prefix("0x") {
            self.rest = digits;
            return u64::from_str_radix(self.word(|it| it.is_ascii_hexdigit()), 16).ok();
        }
        let number: u64 = self.word(|it| it.is_ascii_digit()).parse().ok()?;
        let unit = self.word(|it| it.is_ascii_alphabetic());
        number.checked_mul((self.unit)(unit)?)
    }
}
