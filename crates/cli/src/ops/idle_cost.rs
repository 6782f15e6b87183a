//! Says where starting on demand would pay.

use std::time::Duration;

use mcp_model::{Endpoint, Server};

/// A server that takes this long to start, or holds this many bytes, is worth a mention.
const SLOW: Duration = Duration::from_secs(1);
const LARGE: u64 = 50_000_000;

/// The step to suggest, given each server that answered with its start time and memory.
pub(super) fn suggestion<'s>(
    measured: impl Iterator<Item = (&'s Server, Duration, Option<u64>)>,
) -> Option<String> {
    let (mut names, mut bytes) = (Vec::new(), 0);
    for (server, startup, memory) in measured {
        let is_open_choice = server.lazy.is_none() && matches!(server.endpoint, Endpoint::Stdio(_));
        if is_open_choice && (startup >= SLOW || memory >= Some(LARGE)) {
            names.push(server.name.as_str());
            bytes += memory.unwrap_or(0);
        }
    }
    let saving = if bytes > 0 {
        format!(", which saves each client {} MB until then", bytes / 1_000_000)
    } else {
        String::new()
    };
    (!names.is_empty())
        .then(|| format!("set \"lazy\": true to start {} only when used{saving}", names.join(", ")))
}
