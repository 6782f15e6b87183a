//! The markers that git leaves in a file when a merge has a conflict.

use mcp_model::{Code, Diagnostic};

/// The error for the file `key`, if its text has such markers.
pub(crate) fn refusal(key: &str, text: &str) -> Option<Diagnostic> {
    sides(text)?;
    let line = text.lines().position(|line| line.starts_with("<<<<<<<"))? + 1;
    let error = Diagnostic::error(
        Code::MERGE_CONFLICT,
        format!("{key} has a merge conflict at line {line}"),
    );
    Some(error.with_file(key).with_hint("resolve it, and run the command again"))
}

/// The text as each branch has it; `None` if there is no whole conflict.
pub(crate) fn sides(text: &str) -> Option<[String; 2]> {
    #[derive(Clone, Copy, PartialEq)]
    enum Part {
        Common,
        Ours,
        Ancestor,
        Theirs,
    }
    if !text.contains("\n>>>>>>>") {
        return None;
    }
    let (mut ours, mut theirs, mut part) = (String::new(), String::new(), Part::Common);
    for line in text.split_inclusive('\n') {
        match (part, line.get(..7)) {
            (Part::Common, Some("<<<<<<<")) => part = Part::Ours,
            (Part::Ours, Some("|||||||")) => part = Part::Ancestor,
            (Part::Ours | Part::Ancestor, Some("=======")) => part = Part::Theirs,
            (Part::Theirs, Some(">>>>>>>")) => part = Part::Common,
            (Part::Common, _) => {
                ours += line;
                theirs += line;
            }
            (Part::Ours, _) => ours += line,
            (Part::Theirs, _) => theirs += line,
            (Part::Ancestor, _) => {}
        }
    }
    (part == Part::Common && ours.len() < text.len()).then_some([ours, theirs])
}
