//! What each volume is called in a written file.

use super::Target;

pub(super) struct Names {
    /// By volume: its field or fields, as they go into a line.
    pub written: Vec<String>,
    /// Whether the target can't hold the labels.
    pub are_renumbered: bool,
}

impl Names {
    pub fn new(target: Target, labels: &[String], synthetic: Option<&str>) -> Names {
        let host = synthetic.map_or("trace".to_owned(), |name| format!("synth-{name}"));
        let name = |label: &str| match (target, is_number(label)) {
            (Target::Msr, true) => Some(format!("{host},{label}")),
            (Target::Fio, true) => Some(format!("{host}-{label}.img")),
            (_, true) => Some(label.to_owned()),
            (Target::Msr, false) => {
                let (host, disk) = label.rsplit_once('_')?;
                (is_plain(host) && is_number(disk)).then(|| format!("{host},{disk}"))
            }
            // Never a path: replaying a log must not write to a device that it happens to name.
            (Target::Fio, false) => is_plain(label).then(|| format!("{host}-{label}.img")),
            (Target::Table, false) => is_plain(label).then(|| label.to_owned()),
            (Target::Spc | Target::Mqsim, false) => None,
        };
        let kept: Option<Vec<_>> = labels.iter().map(|label| name(label)).collect();
        let numbered = (0..labels.len()).filter_map(|number| name(&number.to_string()));
        Names {
            are_renumbered: kept.is_none() && labels.len() > 1,
            written: kept.unwrap_or_else(|| numbered.collect()),
        }
    }
}

/// As a number is written, so that two labels never become one.
fn is_number(label: &str) -> bool {
    label
        .parse::<u32>()
        .is_ok_and(|number| number.to_string() == label)
}

/// Safe as a field, a file's name and a spreadsheet's cell.
fn is_plain(label: &str) -> bool {
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    label.len() <= 200 && label.starts_with(char::is_alphanumeric) && label.chars().all(allowed)
}
