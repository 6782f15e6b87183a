//! `mcpsync list`, and `mcpsync use` with no group

use mcpsync::ops::{EntryState, Groups, Listing, UserServer};

use super::entry_state::{in_words, style};
use crate::cli::output::{BOLD, DIM, GREEN, Output, PLAIN, Row, header};

pub(super) fn show(listing: &Listing, output: &mut Output) {
    if listing.servers.is_empty() {
        output.line("no servers");
    } else {
        output.wide_table(rows(listing));
    }
    if !listing.user_servers.is_empty() {
        output.line("");
        output.table(user_rows(&listing.user_servers));
    }
}

pub(super) fn show_groups(listed: &Groups, output: &mut Output) {
    if listed.groups.is_empty() {
        output.line(r#"no server has a group; give one `"groups": ["NAME"]` in the manifest"#);
    }
    let mut rows = Vec::new();
    for group in &listed.groups {
        let state = if group.in_use { (GREEN, "in use".into()) } else { (DIM, "off".into()) };
        rows.push(vec![(BOLD, group.name.clone()), state, (PLAIN, group.servers.join(", "))]);
    }
    output.table(rows);
}

fn rows(listing: &Listing) -> Vec<Row> {
    let mut titles = header(["server"]);
    for client in &listing.clients {
        titles.push((BOLD, client.id.clone()));
    }
    if listing.servers.iter().any(|server| server.inherited.is_some()) {
        titles.push((BOLD, "inherited from".to_owned()));
    }
    let mut rows = vec![titles];
    for server in &listing.servers {
        let mut row = vec![(PLAIN, server.name.clone())];
        for client in &listing.clients {
            row.push(match server.entry_in(client) {
                Some(entry) if entry.off && !needs_attention(entry.state) => {
                    (DIM, "off".to_owned())
                }
                Some(entry) => (style(entry.state), in_words(entry.state).to_owned()),
                None => (DIM, "-".to_owned()),
            });
        }
        if let Some(inherited) = &server.inherited {
            row.push((DIM, inherited.in_words()));
        }
        rows.push(row);
    }
    rows
}

/// Whether the state matters even for a server that is off.
fn needs_attention(state: EntryState) -> bool {
    matches!(
        state,
        EntryState::Conflict
            | EntryState::Drifted
            | EntryState::HoldsSecret
            | EntryState::TeamsVersion
    )
}

fn user_rows(servers: &[UserServer]) -> Vec<Row> {
    let mut rows = vec![header(["user server", "also applies here in"])];
    for server in servers {
        rows.push(vec![(PLAIN, server.name.clone()), (PLAIN, server.clients.join(", "))]);
    }
    rows
}
