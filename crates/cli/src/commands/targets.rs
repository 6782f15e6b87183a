//! `mcpsync targets`

use mcpsync_adapters_core::Scope;
use mcpsync_engine::Project;
use serde::Serialize;

use crate::failure::{Failure, Status};
use crate::output::{DIM, GREEN, Output, PLAIN, Row, header, short_path};

#[derive(Serialize)]
struct TargetsResult {
    clients: Vec<Client>,
}

#[derive(Serialize)]
struct Client {
    id: &'static str,
    name: &'static str,
    file: Option<String>,
    targeted: bool,
    in_use: bool,
    installed: bool,
    evidence: &'static str,
}

pub(super) fn run(project: &Project<'_>, output: &mut Output) -> Result<Status, Failure> {
    let mut clients = Vec::new();
    for status in project.clients()? {
        let profile = project.adapter(status.id)?.profile();
        clients.push(Client {
            id: status.id,
            name: profile.name(),
            file: status.file,
            targeted: status.targeted,
            in_use: status.in_use,
            installed: status.installed,
            evidence: profile.evidence().as_str(),
        });
    }
    let mut rows = vec![header(["id", "client", "file", "status", "evidence"])];
    rows.extend(clients.iter().map(|client| row(project, client)));
    output.table(rows);
    let faults = clients.iter().filter_map(|client| project.fault_of_profile(client.id));
    let faults: Vec<_> = faults.cloned().collect();
    let status = Status::incomplete_if(!faults.is_empty());
    output.conclude(status, &faults, || TargetsResult { clients });
    Ok(status)
}

fn row(project: &Project<'_>, client: &Client) -> Row {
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
        Some(file) => short_path(project, file),
        None if project.fault_of_profile(client.id).is_some() => "(its profile is faulty)".into(),
        None if project.scope() == Scope::User => "(projects only)".into(),
        None => "(only with --user)".into(),
    };
    let cells = [client.id, client.name, &file, status, client.evidence];
    cells.into_iter().map(|text| (style, text.to_owned())).collect()
}
