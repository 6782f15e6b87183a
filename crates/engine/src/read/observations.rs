//! Every question that a run asked of the disk and of git, with a hash of its answer.
//!
//! The engine learns nothing in any other way. So if each question gets the same answer again, the
//! same run gives the same result. No answer holds a file's time.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::PoisonError;
use std::{fmt, io};

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

use super::Reader;
use crate::base::content::{Content, Metadata};

/// The cheapest to answer come first, so that a change is found soon.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Question {
    Metadata,
    RealPath,
    List,
    Content,
    Tracking,
    SettingsFiles,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Observations(BTreeMap<Question, BTreeMap<Utf8PathBuf, u64>>);

/// A stamp is private and serves one build, so its hash need be neither stable nor cryptographic.
/// SHA-256 would take half the time of a large project's no-op.
fn of_text(text: &str) -> u64 {
    FixedState::default().hash_one(text)
}

pub(crate) fn of_value(answer: &impl fmt::Debug) -> u64 {
    of_text(&format!("{answer:?}"))
}

pub(super) fn of_content(answer: &io::Result<Option<Content>>) -> u64 {
    match answer {
        Ok(Some(content)) => of_value(&(of_text(&content.text), content.encoding)),
        other => of_value(other),
    }
}

/// A folder's size changes with files that are none of ours.
pub(super) fn of_metadata(answer: &Option<Metadata>) -> u64 {
    of_value(
        &answer
            .map(|found| Metadata { size: if found.is_folder { 0 } else { found.size }, ..found }),
    )
}

impl Reader<'_> {
    /// Of two answers to one question the first is kept, so a run that changed a file never holds.
    pub(super) fn observe<T>(
        &self,
        question: Question,
        path: &Utf8Path,
        answer: T,
        hash: fn(&T) -> u64,
    ) -> T {
        if let Some(observations) = &self.observations {
            let mut observations = observations.lock().unwrap_or_else(PoisonError::into_inner);
            let answers = observations.0.entry(question).or_default();
            answers.entry(path.to_owned()).or_insert_with(|| hash(&answer));
        }
        answer
    }

    /// Whether each question still gets the same answer.
    pub(crate) fn confirms(&self, observations: &Observations) -> bool {
        observations.0.iter().all(|(question, answers)| {
            answers.iter().all(|(path, hash)| {
                *hash
                    == match question {
                        Question::Metadata => of_metadata(&self.metadata(path)),
                        Question::RealPath => of_value(&self.real_path(path)),
                        Question::List => of_value(&self.list(path)),
                        Question::Content => of_content(&self.read(path)),
                        Question::Tracking => of_value(&self.tracking(path)),
                        Question::SettingsFiles => of_value(&self.settings_files(path)),
                    }
            })
        })
    }
}
