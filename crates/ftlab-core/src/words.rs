//! Helpers for messages about what a user typed.

/// The candidate that `typed` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(64).collect();
    let last_word = |name: &'_ str| name.rsplit('.').next().unwrap_or_default().to_owned();
    let likeness = |candidate: &str| {
        let whole = strsim::normalized_damerau_levenshtein(&typed, candidate);
        // The right name under a wrong or missing table is close too.
        let end = strsim::normalized_damerau_levenshtein(&last_word(&typed), &last_word(candidate));
        let cut_short = if typed.len() > 2 && candidate.starts_with(&typed) {
            0.7
        } else {
            0.0
        };
        whole.max(0.7 * end + 0.2 * whole).max(cut_short)
    };
    let scored = candidates.into_iter().map(|name| (likeness(name), name));
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best });
    best.filter(|&(score, _)| score >= 0.5)
        .map(|(_, name)| name)
}

/// " (did you mean …?)", or nothing.
pub fn did_you_mean(guess: Option<&str>) -> String {
    guess.map_or(String::new(), |name| format!(" (did you mean {name}?)"))
}

/// In quotes, cut short, with control characters escaped.
pub fn quoted(text: &str) -> String {
    let start: String = text.chars().take(60).collect();
    let cut = if start.len() < text.len() { "…" } else { "" };
    format!("'{}{cut}'", start.escape_debug())
}

/// As in "a, b or c".
pub fn alternatives(names: &[&str]) -> String {
    match names {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} or {last}", earlier.join(", ")),
        _ => names.concat(),
    }
}
