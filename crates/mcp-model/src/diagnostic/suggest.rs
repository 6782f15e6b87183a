//! The pieces of a hint: the word that a typo was meant to be, and a word that is safe to paste.

/// `text` as one word of a shell command. A hint is pasted, and a name in it may come from a clone.
///
/// ```
/// assert_eq!(mcp_model::shell_word("work"), "work");
/// assert_eq!(mcp_model::shell_word("x; echo hi"), "'x; echo hi'");
/// ```
pub fn shell_word(text: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(text).unwrap_or_default().into_owned()
}

/// A hint that names the candidate nearest to `word`, if one is near enough.
///
/// ```
/// let hint = mcp_model::did_you_mean("codx", ["claude", "codex"]);
/// assert_eq!(hint.unwrap(), "did you mean `codex`?");
/// ```
pub fn did_you_mean<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(word, candidates).map(|nearest| format!("did you mean `{nearest}`?"))
}

pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(64).collect();
    let distances = candidates.into_iter().filter_map(|candidate| {
        let lower = candidate.to_lowercase();
        let distance = strsim::damerau_levenshtein(&word, &lower);
        let related =
            word.len().min(lower.len()) >= 3 && (word.contains(&lower) || lower.contains(&word));
        (related || distance <= word.len().div_ceil(3)).then_some((distance, candidate))
    });
    distances.min_by_key(|(distance, _)| *distance).map(|(_, nearest)| nearest)
}

/// Whether one slip of the hand turns `right` into `word`.
pub(crate) fn is_typo_of(word: &str, right: &str) -> bool {
    word.len().abs_diff(right.len()) <= 1 && strsim::damerau_levenshtein(word, right) == 1
}
