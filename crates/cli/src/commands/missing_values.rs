//! Asks for the values that a new server lacks, or says how to set them.

use mcp_env_translate::Part;
use mcp_model::{Server, Variable, secret, shell_word};
use mcpsync_engine::{Project, Snippet};
use mcpsync_runtime::Stored;

use crate::output::{Output, printable};
use crate::system;

/// The variables that the snippet's servers cannot do without, and that have no value.
pub(super) fn find(project: &Project<'_>, snippet: &mut Snippet) -> Vec<Variable> {
    let store = system::machine(project.host()).store();
    let sessions = store.sessions().unwrap_or_default();
    let mut names = Vec::new();
    for server in snippet.servers_mut().iter() {
        let session = sessions
            .iter()
            .find(|session| server.session.as_ref().is_some_and(|name| session.is_called(name)));
        server.for_each_template(|_, _, template| {
            for part in template.parts() {
                if let Part::Variable(name) = part
                    && system::variable(name).is_none()
                    && !session.is_some_and(|session| session.variables.contains_key(name))
                    && !names.contains(name)
                {
                    names.push(name.clone());
                }
            }
        });
    }
    // The user has been told of these already.
    names.retain(|name| snippet.secrets().iter().all(|secret| secret.variable() != name));
    let describe = |name: String| {
        let declared = snippet.variables().iter().find(|known| known.name == name);
        let mut variable = declared.cloned().unwrap_or_default();
        variable.secret |= secret::is_secret_name(&name);
        variable.name = name;
        variable
    };
    names.into_iter().map(describe).collect()
}

/// The values that the user gives. Those variables are taken out of `missing`.
pub(super) fn ask(missing: &mut Vec<Variable>, output: &mut Output) -> Vec<(String, Stored)> {
    let mut given = Vec::new();
    for variable in std::mem::take(missing) {
        let question = format!("{}, to keep in your own store", label(&variable));
        let answer = output.ask_value(&question, variable.secret);
        if answer.is_empty() {
            missing.push(variable);
        } else {
            given.push((variable.name, Stored::value(&answer, variable.secret)));
        }
    }
    given
}

/// A store's value reaches only a server that names its session.
pub(super) fn use_session<'a>(
    servers: &mut [Server],
    session: &str,
    names: impl Iterator<Item = &'a String> + Clone,
) {
    for server in servers {
        if names.clone().any(|name| server.variables().contains(&name.as_str())) {
            server.session = Some(session.to_owned());
        }
    }
}

pub(super) fn print_steps(missing: &[Variable], session: Option<&str>, output: &mut Output) {
    for variable in missing {
        let how = match session {
            Some("default") => format!("`mcpsync env set {}`", variable.name),
            Some(session) => {
                format!("`mcpsync env set {} --session {}`", variable.name, shell_word(session))
            }
            None => format!("`export {}=…` where your clients start", variable.name),
        };
        output.step(format_args!("set {}: run {how}", label(variable)));
    }
}

fn label(variable: &Variable) -> String {
    match &variable.description {
        Some(description) => format!("{} ({})", variable.name, printable(description)),
        None => variable.name.clone(),
    }
}
