//! Hides values in what a server or a tool says.

use mcp_model::secret;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// What a URL has to encode.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// Shorter text would match all over a message, and opens nothing.
const SHORTEST: usize = 3;
const TAIL_LINES: usize = 10;

#[derive(Clone, Default)]
pub(crate) struct Mask(Vec<String>);

impl Mask {
    /// Also hides the value line by line, and as JSON and URLs spell it.
    pub(super) fn add(&mut self, value: &str) {
        let quoted = serde_json::Value::from(value).to_string();
        let spellings = [
            quoted[1..quoted.len() - 1].to_owned(),
            utf8_percent_encode(value, RESERVED).to_string(),
        ];
        self.0.extend(
            value.lines().map(str::to_owned).chain(spellings).filter(|text| text.len() >= SHORTEST),
        );
    }

    /// The known values in each of their spellings, the longest first.
    pub(super) fn values(&self) -> Vec<String> {
        let mut values = self.0.clone();
        values.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
        values.dedup();
        values
    }

    pub(crate) fn add_all(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    /// The last lines of `text` that say anything, masked and shortened.
    pub(crate) fn tail(&self, text: &str) -> Vec<String> {
        let masked = self.apply(text);
        let lines = masked.lines().filter(|line| !line.trim().is_empty());
        let mut lines: Vec<String> = lines.map(|line| line.chars().take(300).collect()).collect();
        lines.split_off(lines.len().saturating_sub(TAIL_LINES))
    }

    pub(super) fn add_secrets(&mut self, name: &str, text: &str) {
        secret::find(name, text).into_iter().for_each(|secret| self.add(&text[secret.range]));
    }

    /// Hides the known values, and whatever looks like a secret.
    pub(crate) fn apply(&self, text: &str) -> String {
        self.hide_known(text)
            .lines()
            .map(|line| secret::redact("", line))
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Hides the known values and the environment's secrets, which a child inherits.
    pub(crate) fn hide_known(&self, text: &str) -> String {
        let mut all = self.clone();
        for (name, value) in std::env::vars_os() {
            all.add_secrets(&name.to_string_lossy(), &value.to_string_lossy());
        }
        all.0.sort_by_key(|value| std::cmp::Reverse(value.len()));
        all.0.iter().fold(text.to_owned(), |text, value| text.replace(value, "***"))
    }
}
