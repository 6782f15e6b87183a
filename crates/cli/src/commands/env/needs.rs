//! `mcpsync env` alone: what the project needs, and what is missing.

use std::collections::{BTreeMap, HashSet};

use anstyle::Style;
use mcp_env_translate::Part;
use mcp_model::Server;
use mcpsync_engine::Project;
use mcpsync_runtime::{Machine, Origin};
use serde_json::json;

use crate::failure::{Failure, Status};
use crate::output::{BOLD, DIM, GREEN, Output, RED};

/// A server that refers to a variable.
struct User<'a> {
    server: &'a Server,
    /// Whether it does so anywhere without a default.
    requires: bool,
}

pub(super) fn run(
    project: &Project<'_>,
    machine: &Machine,
    session: Option<&str>,
    output: &mut Output,
) -> Result<Status, Failure> {
    let source = project.source()?;
    let manifest = source.manifest();
    let index = manifest.index();
    let servers: Vec<_> = source
        .declared()
        .iter()
        .filter(|server| server.enabled)
        .map(|server| index.without_prompts(server))
        .collect();
    let mut users: BTreeMap<&str, Vec<User<'_>>> =
        manifest.variables.iter().map(|variable| (variable.name.as_str(), Vec::new())).collect();
    for server in &servers {
        let required = required_variables(server);
        for name in server.variables() {
            users.entry(name).or_default().push(User { server, requires: required.contains(name) });
        }
    }

    let mut rows = vec![
        ["variable", "value", "used by", "description"]
            .map(|title| (BOLD, title.to_owned()))
            .to_vec(),
    ];
    let (mut listed, mut missing) = (Vec::new(), Vec::new());
    for (name, users) in &users {
        let session_of =
            |user: &User<'_>| session.or(user.server.session.as_deref()).map(str::to_owned);
        let mut sessions: Vec<_> =
            users.iter().filter(|user| user.requires).map(session_of).collect();
        let is_required = !sessions.is_empty();
        sessions.extend((!is_required).then(|| {
            users
                .first()
                .map_or(session.or(manifest.session.as_deref()).map(str::to_owned), session_of)
        }));
        let origins = sessions
            .iter()
            .map(|session| machine.find(session.as_deref(), name))
            .collect::<Result<Option<Vec<_>>, _>>()?;
        let (style, state) = match origins.as_deref() {
            Some([(Origin::Session(session), _), ..]) => (GREEN, format!("session {session}")),
            Some(_) => (GREEN, "environment".into()),
            None if is_required => (RED, "missing".into()),
            None => (DIM, "optional".into()),
        };
        missing.extend(
            (origins.is_none() && is_required)
                .then(|| (name, sessions.into_iter().flatten().next())),
        );
        let (names, declared) = (
            users.iter().map(|user| user.server.name.as_str()).collect::<Vec<_>>(),
            index.variable(name).cloned().unwrap_or_default(),
        );
        rows.push(vec![
            (Style::new(), (*name).to_owned()),
            (style, state.clone()),
            (Style::new(), names.join(", ")),
            (DIM, declared.description.clone().unwrap_or_default()),
        ]);
        listed.push(json!({
            "name": name,
            "set": origins.is_some(),
            "required": is_required,
            "from": origins.is_some().then_some(state),
            "servers": names,
            "type": declared.kind,
            "secret": declared.secret,
            "description": declared.description,
        }));
    }
    if listed.is_empty() {
        output.line("this project needs no variables");
    } else {
        output.table(rows);
    }
    output.conclude(Status::Done, &[], || json!({ "variables": listed }));
    for (name, session) in missing {
        output.step(match session {
            Some(session) => format!(
                "run `mcpsync env set {name} --session {}`",
                crate::output::printable(&mcp_model::shell_word(&session))
            ),
            None => format!("export {name} where your clients start"),
        });
    }
    Ok(Status::Done)
}

/// The variables that the server refers to without a default.
fn required_variables(server: &Server) -> HashSet<&str> {
    let mut names = HashSet::new();
    server.for_each_template(|_, _, template| {
        for part in template.parts() {
            if let Part::Variable(name) = part {
                names.insert(name.as_str());
            }
        }
    });
    names
}
