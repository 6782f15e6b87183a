//! Asks for the values that a new server lacks, or says how to set them.

use mcp_env_translate::Part;
use mcp_model::{Server, Variable, secret, shell_word};
use mcpsync_engine::Snippet;
use mcpsync_runtime::Stored;

use super::machine::system;
use super::{Context, Ui};

/// The variables that the snippet's servers cannot do without, and that have no value.
pub(super) fn find(context: &Context<'_>, snippet: &mut Snippet) -> Vec<Variable> {
    let machine = context.machine();
    let mut names = Vec::new();
    for server in snippet.servers_mut().iter() {
        server.for_each_template(|_, _, template| {
            for part in template.parts() {
                if let Part::Variable(name) = part
                    && system::variable(name).is_none()
                    && !machine.is_stored(server.session.as_deref(), name)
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
pub(super) fn ask(missing: &mut Vec<Variable>, ui: &dyn Ui) -> Vec<(String, Stored)> {
    let mut given = Vec::new();
    for variable in std::mem::take(missing) {
        match ui.ask_value(&variable) {
            Some(answer) => given.push((variable.name, Stored::value(&answer, variable.secret))),
            None => missing.push(variable),
        }
    }
    given
}

/// In a shared file, a stored value reaches only a server that names its session.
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

/// How to give the variable a value.
pub(super) fn step(variable: &Variable, session: &str) -> String {
    let name = &variable.name;
    let how = match session {
        "default" => format!("`mcpsync env set {name}`"),
        _ => format!("`mcpsync env set {name} --session {}`", shell_word(session)),
    };
    match &variable.description {
        Some(description) => format!("set {name} ({description}): run {how}"),
        None => format!("set {name}: run {how}"),
    }
}
