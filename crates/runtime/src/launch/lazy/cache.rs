//! The answers of a server to its handshake and to the requests for its lists, one file each.
//!
//! It is only an aid: a file that cannot be read or written counts as absent.

use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::launch::Mask;
use crate::system::files;

const VERSION: u64 = 1;
/// A package with no exact version can change with nothing here to show it.
const LONGEST_LIFE: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// An answer that has not changed is written again only after this long.
const REWRITE_AFTER: Duration = Duration::from_secs(60 * 60);
/// The characters that stand for values in a file. Unicode keeps them for private use.
const STAND_INS: std::ops::RangeInclusive<char> = '\u{f0000}'..='\u{ffffd}';

#[derive(Serialize, Deserialize)]
struct Entry {
    version: u64,
    /// In milliseconds since 1970.
    time: u128,
    /// The reply's JSON without its id, and with a stand-in for each value.
    answer: String,
}

pub(super) struct Cache {
    folder: Utf8PathBuf,
    /// The program with all its values. Only hashes of it reach the disk.
    program: String,
    values: Vec<String>,
}

impl Cache {
    pub(super) fn new(folder: &Utf8Path, program: &str, mask: &Mask) -> Self {
        let values = mask.values();
        Self { folder: folder.to_owned(), program: format!("{program}\n{values:?}"), values }
    }

    fn path(&self, question: &str) -> Utf8PathBuf {
        self.folder.join(files::name_for(&format!("{}\n{question}", self.program)))
    }

    /// The answer, and how old it is.
    fn read(&self, question: &str) -> Option<(Value, Duration)> {
        let entry: Entry = serde_json::from_str(&files::read(&self.path(question)).ok()??).ok()?;
        let age = Duration::from_millis(u64::try_from(now().checked_sub(entry.time)?).ok()?);
        let mut text = entry.answer;
        for (value, stand_in) in self.values.iter().zip(STAND_INS) {
            text = text.replace(stand_in, value);
        }
        let answer: Value = serde_json::from_str(&text).ok()?;
        let is_reply = answer["result"].is_object() || answer["error"].is_object();
        (entry.version == VERSION && is_reply).then_some((answer, age))
    }

    /// `None` once the server's own expiry, or ours, has passed.
    pub(super) fn get(&self, question: &str) -> Option<Value> {
        let (answer, age) = self.read(question)?;
        (age < life_of(&answer)).then_some(answer)
    }

    pub(super) fn keep(&self, question: &str, answer: &Value) {
        let is_recent = |age: Duration| age < REWRITE_AFTER.min(life_of(answer) / 2);
        if self.read(question).is_some_and(|(known, age)| known == *answer && is_recent(age)) {
            return;
        }
        let mut text = answer.to_string();
        let has_stand_in = text.chars().any(|character| STAND_INS.contains(&character));
        for (value, stand_in) in self.values.iter().zip(STAND_INS) {
            text = text.replace(value, &stand_in.to_string());
        }
        // A secret that the server inherited is not in the key, so it could not be put back.
        if has_stand_in || life_of(answer).is_zero() || Mask::default().hide_known(&text) != text {
            return self.forget(question);
        }
        let entry = Entry { version: VERSION, time: now(), answer: text };
        let _ = files::write(&self.path(question), &json!(entry).to_string(), true);
    }

    pub(super) fn forget(&self, question: &str) {
        let _ = std::fs::remove_file(self.path(question));
    }

    /// Deletes the files of every server that are too old to be used.
    pub(super) fn sweep(&self) {
        for file in self.folder.read_dir().into_iter().flatten().flatten() {
            let age = file
                .metadata()
                .and_then(|file| file.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > LONGEST_LIFE) {
                let _ = std::fs::remove_file(file.path());
            }
        }
    }
}

fn life_of(answer: &Value) -> Duration {
    answer["result"]["ttlMs"].as_u64().map_or(LONGEST_LIFE, Duration::from_millis).min(LONGEST_LIFE)
}

fn now() -> u128 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis()
}
