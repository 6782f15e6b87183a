//! Remembers a run that changed nothing, so that the next can prove the same without planning.
//!
//! The stamp is only a cache. If it is missing, damaged or of another build, the full work is done.

use std::sync::{Arc, PoisonError};

use serde::{Deserialize, Serialize};

use super::disk::{self, Expect};
use crate::Project;
use crate::base::change::Access;
use crate::base::content::Content;
use crate::read::observations::{self, Observations};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Stamp {
    version: u64,
    circumstances: u64,
    observations: Observations,
    outcome: String,
}

impl Project<'_> {
    /// Calls `work`, and keeps the text that it returns for [`recall`](Self::recall), unless that
    /// is `None` or a file that `work` read has changed since.
    ///
    /// `circumstances` must describe all that the text depends on besides this project's files,
    /// git's answers and the host: the options, the adapters, and the program's own build.
    #[doc(hidden)]
    pub fn remember<T>(
        &self,
        circumstances: &str,
        work: impl FnOnce(&Self) -> (T, Option<String>),
    ) -> T {
        let (mut observed, shared) = (self.clone(), Arc::default());
        observed.reader.observations = Some(Arc::clone(&shared));
        let (result, outcome) = work(&observed);
        let observations =
            std::mem::take(&mut *shared.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(outcome) = outcome
            && self.reader.confirms(&observations)
        {
            let stamp = Stamp {
                version: VERSION,
                circumstances: self.hash_with(circumstances),
                observations,
                outcome,
            };
            let content = Content::utf8(serde_json::to_string(&stamp).unwrap_or_default());
            // Without a stamp, the next run is only slower.
            let _ = disk::replace(
                &self.state_dir().join("stamp"),
                &content,
                Expect::Anything,
                Access::OwnerOnly,
            );
        }
        result
    }

    /// The text that was [remembered](Self::remember) in the same circumstances, if every file that
    /// was read has the same content, every absent one is still absent, and git says the same.
    #[doc(hidden)]
    pub fn recall(&self, circumstances: &str) -> Option<String> {
        let content = self.reader.read(&self.state_dir().join("stamp")).ok()??;
        let stamp: Stamp = serde_json::from_str(&content.text).ok()?;
        let is_same_run =
            stamp.version == VERSION && stamp.circumstances == self.hash_with(circumstances);
        (is_same_run && self.reader.confirms(&stamp.observations)).then_some(stamp.outcome)
    }

    fn hash_with(&self, circumstances: &str) -> u64 {
        let Self { root, scope, host, nearby, edits_personal_layer, .. } = self;
        observations::of_value(&(root, scope, host, nearby, edits_personal_layer, circumstances))
    }
}
