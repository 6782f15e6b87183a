//! Variables that the environment lacks, where that does more than stop their server.

use mcp_model::{Code, Diagnostic, Server};
use mcpsync_adapters_core::{Profile, Rung, Trap};

pub(super) fn faults(
    client: &Profile,
    server: &Server,
    rung: Rung,
    environment: &dyn Fn(&str) -> Option<String>,
    is_stored: &dyn Fn(&str) -> bool,
) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for name in server.variables() {
        let (message, hint) = if environment(name).is_some() {
            continue;
        } else if rung != Rung::Mcpsync && is_stored(name) {
            let message =
                format!("{name} is only in your store, which a shared entry does not read");
            (message, "start the client with `mcpsync env exec -- COMMAND`")
        } else if rung == Rung::Native && client.has(Trap::UnsetVoidsFile) {
            (format!("{name} is not set, which makes it ignore its whole file"), "set the variable")
        } else {
            continue;
        };
        found.push(Diagnostic::warning(Code::DAMAGED_VALUE, message).with_hint(hint));
    }
    found
}
