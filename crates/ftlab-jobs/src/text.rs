//! The lines of a job file: sections, comments, included files and variables.

use ftlab_core::words::quoted;
use ftlab_core::{Error, Result};

use crate::Job;

/// Of a job file with all that it includes, and with its variables filled in.
pub const MOST_BYTES: usize = 1 << 20;
const MOST_INCLUDES: usize = 256;
const DEEPEST_INCLUDE: usize = 8;
const MOST_TENANTS: u64 = 1 << 16;
/// Requests that all jobs together may have under way.
const MOST_DEPTH: u64 = 1 << 20;

/// What a job file can ask for from outside itself.
pub trait Surroundings {
    fn variable(&self, name: &str) -> Option<String>;
    /// The path and text of the file that the file at `from` includes, or why there is none.
    fn include(&self, name: &str, from: &str) -> std::result::Result<(String, String), String>;
}

/// For text that stands alone.
impl Surroundings for () {
    fn variable(&self, _: &str) -> Option<String> {
        None
    }

    fn include(&self, _: &str, _: &str) -> std::result::Result<(String, String), String> {
        Err("there is no other file to include".into())
    }
}

#[derive(Clone, Debug)]
pub struct JobFile {
    pub path: String,
    pub jobs: Vec<Job>,
}

fn meaningful(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let bare = text.lines().map(|line| line.split([';', '#']).next());
    let bare = bare.map(|line| line.unwrap_or_default().trim_matches(is_blank));
    (1..).zip(bare).filter(|(_, line)| !line.is_empty())
}

/// With what pasting and joining files leave behind.
fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || ['\u{feff}', '\u{200b}', '\u{1a}', '\0'].contains(&letter)
}

fn section_name(line: &str) -> Option<&str> {
    Some(line.strip_prefix('[')?.strip_suffix(']')?.trim())
}

/// Whether text starts as a job file does. One that is named like a job file need only have a
/// section or an option somewhere.
pub fn is_job_file(start: &str, is_named_so: bool) -> bool {
    let mut lines = meaningful(start).map(|(_, line)| line).peekable();
    let is_section = |line: &str| section_name(line).is_some_and(|name| !name.contains(']'));
    match is_named_so {
        true => lines.peek().is_none() || lines.any(|it| is_section(it) || it.contains('=')),
        false => lines.next().is_some_and(is_section),
    }
}

struct Line {
    /// The file and line.
    place: String,
    key: String,
    value: Option<String>,
}

struct Section {
    name: String,
    place: String,
    lines: Vec<Line>,
}

struct Reader<'a> {
    around: &'a dyn Surroundings,
    sections: Vec<Section>,
    bytes: usize,
    includes: usize,
}

impl Reader<'_> {
    fn count(&mut self, bytes: usize, place: &str) -> Result<()> {
        self.bytes += bytes;
        match self.bytes > MOST_BYTES {
            true => Err(Error::input(format!(
                "{place}: a job file may hold 1 MiB, with all that it includes; use numjobs for \
                 jobs that are alike"
            ))),
            false => Ok(()),
        }
    }

    fn read(&mut self, path: &str, text: &str, depth: usize) -> Result<()> {
        self.count(text.len(), path)?;
        for (number, line) in meaningful(text) {
            let place = format!("{path}, line {number}");
            let line = self.expanded(line, &place)?;
            let fail = |problem: &str| Err(Error::input(format!("{place}: {problem}")));
            let included = line.split_once(char::is_whitespace);
            if let Some(name) = section_name(&line).filter(|name| !name.is_empty()) {
                if depth > 0 {
                    return fail("an included file can't hold a section; move it to the job file");
                }
                let (name, lines) = (name.to_owned(), Vec::new());
                self.sections.push(Section { name, place, lines });
            } else if line.starts_with('[') {
                return fail("a section needs a line of its own, with a name, as in [reader]");
            } else if let Some(("include", name)) = included {
                self.includes += 1;
                if depth == DEEPEST_INCLUDE || self.includes > MOST_INCLUDES {
                    return fail("there are too many includes; see that no file includes itself");
                }
                match self.around.include(name.trim(), path) {
                    Ok((path, text)) => self.read(&path, &text, depth + 1)?,
                    Err(why) => return fail(&why),
                }
            } else if let Some(section) = self.sections.last_mut() {
                let (key, value) = line.split_once('=').unzip();
                let value = value.map(|it| it.trim().trim_matches(['"', '\'', '“', '”']).into());
                let key = key.unwrap_or(&line).trim().to_lowercase();
                section.lines.push(Line { place, key, value });
            } else {
                return fail(&format!(
                    "{} is in no section; put [global] or a job's [name] above it, or start a \
                     comment with #",
                    quoted(&line)
                ));
            }
        }
        Ok(())
    }

    /// A variable that is not set stays as it is, for the option that needs it to refuse.
    fn expanded(&mut self, mut rest: &str, place: &str) -> Result<String> {
        let mut line = String::new();
        while let Some((before, after)) = rest.split_once("${")
            && let Some((name, after)) = after.split_once('}')
        {
            let value = self.around.variable(name);
            self.count(value.as_ref().map_or(0, String::len), place)?;
            line += before;
            line += &value.unwrap_or_else(|| format!("${{{name}}}"));
            rest = after;
        }
        Ok((line + rest).replace("$pagesize", "4096"))
    }
}

impl JobFile {
    pub fn parse(path: &str, text: &str, around: &dyn Surroundings) -> Result<Self> {
        let mut reader = Reader {
            around,
            sections: Vec::new(),
            bytes: 0,
            includes: 0,
        };
        reader.read(path, text, 0)?;
        let (mut global, mut jobs) = (Job::default(), Vec::new());
        let (mut tenants, mut depth) = (0, 0);
        for mut section in reader.sections {
            // As in fio, it decides what every size in its section means.
            section.lines.sort_by_key(|line| line.key != "kb_base");
            let mut job = global.clone();
            (job.name, job.place) = (section.name.clone(), section.place);
            for Line { place, key, value } in &section.lines {
                let outcome = job.set(key, value.as_deref());
                outcome.map_err(|problem| Error::input(format!("{place}: {problem}")))?;
            }
            if section.name.eq_ignore_ascii_case("global") {
                global = job;
                continue;
            }
            job.settle().map_err(|problem| job.error(&problem))?;
            (tenants, depth) = (tenants + job.clones, depth + job.clones * job.depth);
            if tenants > MOST_TENANTS || depth > MOST_DEPTH {
                return Err(job.error(&format!(
                    "takes the file past {MOST_TENANTS} jobs, or {MOST_DEPTH} requests under way; \
                     lower numjobs or iodepth"
                )));
            }
            jobs.push(job);
        }
        if jobs.is_empty() {
            return Err(Error::input(format!(
                "{path} has no job; add a section other than [global], such as [reader]"
            )));
        }
        let path = path.to_owned();
        Ok(Self { path, jobs })
    }
}
