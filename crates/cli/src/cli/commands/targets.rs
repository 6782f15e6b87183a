//! `mcpsync targets`

use mcpsync::ops::{Client, Clients};

use crate::cli::output::{DIM, GREEN, Output, PLAIN, Row, header, short_path};

pub(super) fn show(listed: &Clients, is_for_user: bool, output: &mut Output) {
    let mut rows = vec![header(["id", "client", "file", "status", "evidence"])];
    rows.extend(listed.clients.iter().map(|client| row(client, is_for_user)));
    output.table(rows);
}

fn row(client: &Client, is_for_user: bool) -> Row {
    let (style, status) = if client.targeted {
        (GREEN, "target")
    } else if client.in_use {
        (PLAIN, "in use")
    } else if client.installed {
        (PLAIN, "installed")
    } else {
        (DIM, "-")
    };
    let file = match &client.file {
        Some(file) => short_path(file),
        None if client.is_faulty => "(its profile is faulty)".into(),
        None if is_for_user => "(projects only)".into(),
        None => "(only with --user)".into(),
    };
    let cells = [client.id, client.name, &file, status, client.evidence];
    cells.into_iter().map(|text| (style, text.to_owned())).collect()
}
