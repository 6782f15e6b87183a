//! Decides what happens to one entry, from what is wanted, what is present and what is recorded.
//!
//! This is the table in `docs/ownership.md`. Nothing here reads or changes anything.

/// What a sync does with one entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Unchanged,
    Add,
    Update,
    Remove,
    /// Someone else wrote it, but it means what we would write, so it is ours from now on.
    Adopt,
    /// `forEach` made it, and an edit to it inside our marked block is taken back.
    Restore,
    /// The user asked to override a conflict.
    Replace,
    /// It is left as it is, and the user is told why.
    Conflict(Conflict),
    /// It is gone already, or is not this sync's to remove.
    NotOurs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Conflict {
    /// It has one of our names, but mcpsync did not write it.
    NeverWritten,
    /// Mcpsync wrote it, and someone changed it.
    Edited,
    /// It was imported, and may hold the only copy of a pasted secret.
    HoldsSecret,
}

/// How the entry in the file compares with the one that the source asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Likeness {
    Same,
    /// It is spelled differently, but the server would get the same.
    SameMeaning,
    Different,
}

/// What the records say of the entry in the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum History {
    /// No record has its name.
    Unrecorded,
    /// It is exactly as mcpsync wrote it.
    AsWritten,
    /// It is as mcpsync wrote it, with an option that the source has dropped since.
    AsWrittenWithOldOption,
    /// It was imported with a pasted secret, so no record has its hash.
    HoldsSecret,
    Edited,
    /// `forEach` made it, and it was edited between the markers of a TOML file. The manifest has
    /// no place for an edit to one such entry.
    EditedInBlock,
    /// Only the lock has its name, and the lock came with a pull that did not bring this file.
    WrittenElsewhere,
}

/// Which conflicts the user asked to override.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Force {
    No,
    /// Only the entries that hold a pasted secret.
    HeldSecrets,
    All,
}

impl Force {
    fn overrides(self, history: History) -> bool {
        self == Self::All || (self == Self::HeldSecrets && history == History::HoldsSecret)
    }
}

/// The verdict on an entry that the file has and the source wants. The first row that fits counts.
pub(super) fn classify(likeness: Likeness, history: History, force: Force) -> Verdict {
    match (likeness, history) {
        (Likeness::Same | Likeness::SameMeaning, History::Unrecorded) => Verdict::Adopt,
        (_, History::AsWrittenWithOldOption) => Verdict::Update,
        (Likeness::Same, _) => Verdict::Unchanged,
        (_, History::AsWritten) => Verdict::Update,
        _ if force.overrides(history) => Verdict::Replace,
        (_, History::EditedInBlock) => Verdict::Restore,
        (_, History::Edited) => Verdict::Conflict(Conflict::Edited),
        (_, History::HoldsSecret) => Verdict::Conflict(Conflict::HoldsSecret),
        (_, History::Unrecorded | History::WrittenElsewhere) => {
            Verdict::Conflict(Conflict::NeverWritten)
        }
    }
}

/// The verdict on an entry that the file has and the source has dropped.
pub(super) fn classify_dropped(history: History, force: Force) -> Verdict {
    match history {
        History::Unrecorded => Verdict::NotOurs,
        History::AsWritten | History::AsWrittenWithOldOption => Verdict::Remove,
        _ if force.overrides(history) => Verdict::Remove,
        History::HoldsSecret => Verdict::Conflict(Conflict::HoldsSecret),
        History::Edited | History::EditedInBlock | History::WrittenElsewhere => {
            Verdict::Conflict(Conflict::Edited)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOT_AS_WRITTEN: [History; 4] =
        [History::Unrecorded, History::HoldsSecret, History::Edited, History::WrittenElsewhere];

    #[test]
    fn what_a_person_wrote_is_replaced_or_removed_only_by_force() {
        for history in NOT_AS_WRITTEN {
            let verdict = classify(Likeness::Different, history, Force::No);
            assert!(matches!(verdict, Verdict::Conflict(_)), "{history:?}");
            assert_ne!(classify_dropped(history, Force::No), Verdict::Remove);
            assert_eq!(classify(Likeness::Different, history, Force::All), Verdict::Replace);
        }
    }

    #[test]
    fn letting_go_of_pasted_secrets_overrides_no_other_conflict() {
        for history in NOT_AS_WRITTEN {
            let verdict = classify(Likeness::Different, history, Force::HeldSecrets);
            assert_eq!(verdict == Verdict::Replace, history == History::HoldsSecret);
        }
    }
}
