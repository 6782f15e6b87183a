//! What an import says of one entry.

use mcp_model::{Code, Diagnostic, Severity};

use super::ImportOptions;
use crate::read::servers::Reading;

pub(super) fn left_over_with_values(key: &str) -> Diagnostic {
    let message = format!("skipped, since its entry in {key} holds variables' values");
    Diagnostic::warning(Code::NOT_IMPORTED, message)
        .with_hint("add it to the manifest by hand, with its placeholders")
}

pub(super) fn edit_beside_values(key: &str, fields: &[String]) -> Diagnostic {
    let fields = fields.join(", ");
    let message =
        format!("{fields} is not taken from {key}, since it may hold a variable's value there");
    Diagnostic::warning(Code::NOT_IMPORTED, message)
        .with_hint("make that edit in the manifest; until then, a sync leaves the entry as it is")
}

pub(super) fn ignored_by_client(keys: &[String]) -> Diagnostic {
    let message = format!("not imported, since the client ignores it here: {}", keys.join(", "));
    Diagnostic::warning(Code::NOT_IMPORTED, message)
        .with_hint("if it should count, put it in the manifest")
}

pub(super) fn left_in_client(key: &str, keys: &[String]) -> Diagnostic {
    let message = format!("left in {key}, since a manifest cannot hold it: {}", keys.join(", "));
    Diagnostic::note(Code::NOT_IMPORTED, message)
}

pub(super) fn approvals_stay(key: &str) -> Diagnostic {
    let message = format!("its approvals stay in {key}, so that no other client gains them");
    Diagnostic::note(Code::NOT_IMPORTED, message)
}

pub(super) fn off_in(clients: &[&str]) -> Diagnostic {
    let message = format!(
        "it is off or not understood in {}, which its `targets` therefore leave out",
        clients.join(", ")
    );
    Diagnostic::note(Code::DISAGREEMENT, message)
}

pub(super) fn placeholder_was_text(fields: &[String]) -> Diagnostic {
    let message = format!(
        "the client passes a placeholder in {} on as text, so the server never got its value",
        fields.join(", ")
    );
    Diagnostic::warning(Code::REJECTED_ENTRY, message).with_hint(
        "it is read as a variable; if the text is meant, write `$${` for `${` in the manifest",
    )
}

pub(super) fn command_held_arguments() -> Diagnostic {
    let message = "the client takes all of `command` for the name of one program, so its \
                   arguments are moved to `args`";
    Diagnostic::warning(Code::REJECTED_ENTRY, message)
}

pub(super) fn no_such_version(server: &str, choice: &str) -> Diagnostic {
    Diagnostic::error(Code::USAGE, format!("`{choice}` has no version of `{server}` to choose"))
        .with_hint("`mcpsync import --dry-run` lists the versions that differ")
}

/// The secrets that were pasted into one entry.
pub(super) struct Pasted<'a> {
    pub(super) variables: &'a [String],
    /// An earlier file has another secret for one of these variables.
    pub(super) differs_from_earlier: bool,
}

pub(super) fn pasted(
    pasted: &Pasted<'_>,
    reading: &Reading<'_>,
    options: &ImportOptions,
) -> Diagnostic {
    let names = pasted.variables.join(", ");
    if options.session.is_some() {
        let message = format!("a pasted secret goes into your store as {names}");
        return Diagnostic::note(Code::PASTED_SECRET, message);
    }
    let mut message =
        format!("a pasted secret became {names}; its value still stands in {}", reading.key);
    if pasted.differs_from_earlier {
        message.push_str(", and is not the one in the files above");
    }
    let warning = Diagnostic::warning(Code::PASTED_SECRET, message);
    if !reading.is_a_clients_own {
        warning.with_hint(format!("set {names} to it"))
    } else if options.force {
        let hint =
            format!("the next `mcpsync sync` replaces the entry, so {names} must have the value");
        warning.with_severity(Severity::Note).with_hint(hint)
    } else {
        warning.with_hint(format!(
            "set {names} to it, and `mcpsync sync --force` replaces the entry; or run `mcpsync import`"
        ))
    }
}

pub(super) fn no_server_in(file: &str) -> Diagnostic {
    Diagnostic::error(Code::NOT_IMPORTED, format!("no server found in {file}"))
        .with_file(file)
        .with_hint("check the path, or say whose file it is with `--client`")
}

pub(super) fn is_personal(key: &str) -> Diagnostic {
    let message = format!("skipped, since its entry in {key} comes from your personal layer");
    Diagnostic::warning(Code::NOT_IMPORTED, message).with_hint("run `mcpsync import --local`")
}

pub(super) fn was_personal(key: &str) -> Diagnostic {
    let message = format!(
        "skipped, since its entry in {key} is left from a personal layer or an older manifest"
    );
    Diagnostic::warning(Code::NOT_IMPORTED, message)
        .with_hint("to keep it for yourself, run `mcpsync import --local`")
}

pub(super) fn not_where_client_looks(key: &str) -> Diagnostic {
    let message =
        format!("it does not load this entry of {key}, so the next sync adds one where it looks");
    Diagnostic::warning(Code::REJECTED_FILE, message).with_hint("delete the old entry after that")
}

/// The server goes on getting the example, since some work without a real value.
pub(super) fn stand_in(variable: &str) -> Diagnostic {
    Diagnostic::warning(
        Code::STAND_IN,
        format!("it has an example where your own {variable} belongs"),
    )
    .with_hint(format!("run `mcpsync env set {variable}`"))
}
