//! blktrace writes one file for each CPU: `sda.blktrace.0`, `sda.blktrace.1` and so on.

use std::fs;
use std::path::{Path, PathBuf};

/// The files that `sda` or `sda.blktrace` stands for, where no file has that very name.
pub fn expand_stem(path: &Path) -> Vec<PathBuf> {
    let name = path.file_name().and_then(|name| name.to_str());
    let files = match name.filter(|&name| name != "-" && !path.exists()) {
        Some(name) => capture(path, name.strip_suffix(".blktrace").unwrap_or(name)),
        None => Vec::new(),
    };
    if files.is_empty() {
        return vec![path.to_owned()];
    }
    files
}

/// The stem of a capture of which `paths` leave out files that hold something, and how many.
pub fn missing_siblings(paths: &[PathBuf]) -> Option<(String, usize)> {
    let first = paths.first()?;
    let (stem, _) = stem_and_cpu(first.file_name()?.to_str()?)?;
    let is_missing = |file: &&PathBuf| {
        let is_given = |path: &PathBuf| path.file_name() == file.file_name();
        !paths.iter().any(is_given) && fs::metadata(file).is_ok_and(|file| file.len() > 0)
    };
    let missing = capture(first, stem).iter().filter(is_missing).count();
    (missing > 0).then(|| (stem.to_owned(), missing))
}

/// Whether two names are those of one capture's files.
pub fn are_siblings(first: &str, second: &str) -> bool {
    let stem = |name| stem_and_cpu(name).map(|(stem, _)| stem);
    stem(first).is_some() && stem(first) == stem(second)
}

/// In order of CPU. Where a file lies beside its compressed copy, only the first is taken.
fn capture(beside: &Path, stem: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(beside.with_file_name("."))
        .into_iter()
        .flatten();
    let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut files: Vec<_> = names
        .filter_map(|name| {
            let (_, cpu) = stem_and_cpu(&name).filter(|(found, _)| *found == stem)?;
            Some((cpu, beside.with_file_name(name)))
        })
        .collect();
    files.sort();
    files.dedup_by_key(|(cpu, _)| *cpu);
    files.into_iter().map(|(_, path)| path).collect()
}

fn stem_and_cpu(name: &str) -> Option<(&str, u32)> {
    let (stem, rest) = name.rsplit_once(".blktrace.")?;
    let mut endings = [".gz", ".zst", ".bz2", ".xz"].into_iter();
    let cpu = endings.find_map(|ending| rest.strip_suffix(ending));
    Some((stem, cpu.unwrap_or(rest).parse().ok()?))
}
