//! Turns the verdict on an entry into what the user is told.

use mcp_model::{Code, Diagnostic, Server};

use super::ownership::Verdict;
use crate::Action;
use crate::targets::Target;

/// What to report of a verdict. `server` is `None` if the source no longer has it.
pub(super) fn judge(
    verdict: Verdict,
    is_rewritten: bool,
    server: Option<&Server>,
    name: &str,
    target: &Target<'_>,
    found: &mut Vec<Diagnostic>,
) -> Action {
    let key = &target.key;
    let resolve = if server.is_some() { "replace" } else { "remove" };
    let conflict = |what: String| {
        Diagnostic::error(Code::CONFLICT, what).with_hint(format!(
            "keep it with `mcpsync import {}`, or {resolve} it with `mcpsync sync --force`",
            mcp_model::shell_word(key)
        ))
    };
    let (action, diagnostic) = match verdict {
        Verdict::Unchanged | Verdict::Irrelevant => return Action::Unchanged,
        Verdict::Add => return Action::Added,
        Verdict::Update | Verdict::Replace => return Action::Updated,
        Verdict::Remove => return Action::Removed,
        Verdict::Adopt => {
            let note = Diagnostic::note(
                Code::ADOPTED,
                format!("adopted, since {key} already had it as it should be"),
            );
            (if is_rewritten { Action::Updated } else { Action::Adopted }, note)
        }
        Verdict::Restore => {
            let warning = Diagnostic::warning(
                Code::RESTORED,
                format!("an edit inside mcpsync's block of {key} is restored"),
            );
            (
                Action::Updated,
                warning.with_hint(
                    "make the change in the manifest; `mcpsync undo` brings the edit back",
                ),
            )
        }
        Verdict::Theirs => (
            Action::Conflict,
            conflict(format!("{key} has an entry of this name that mcpsync did not write")),
        ),
        Verdict::Edited => {
            (Action::Conflict, conflict(format!("the entry in {key} was edited by hand")))
        }
        Verdict::Held => {
            let variables = server
                .map(|server| server.variables().join(", "))
                .filter(|names| !names.is_empty());
            let step =
                variables.map_or("keep the value elsewhere".into(), |names| format!("set {names}"));
            let warning = Diagnostic::warning(
                Code::PASTED_SECRET,
                format!("{key} still holds a pasted secret, so the entry is left as it is"),
            );
            (
                Action::Held,
                warning.with_hint(format!(
                    "{step}, then {resolve} the entry with `mcpsync sync --force`"
                )),
            )
        }
    };
    found.push(diagnostic.with_server(name).with_client(target.adapters[0].profile().id()));
    action
}
