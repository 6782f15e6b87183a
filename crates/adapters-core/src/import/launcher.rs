//! Turns an entry that starts a launcher back into the server that it stands for.

use std::collections::{HashMap, HashSet};

use mcp_env_translate::{Part, Template};
use mcp_model::{Endpoint, Invocation, Server, Stdio};

use crate::render::{DATA_HOME, KEYCHAIN_VARIABLES, NETWORK_VARIABLES};
use crate::sh;

/// Leaves `server` alone unless it starts a launcher that is understood in full.
pub(super) fn restore_server(server: &mut Server) {
    let Endpoint::Stdio(outer) = &mut server.endpoint else { return };
    let (answers, env): (Vec<_>, Vec<_>) =
        outer.env.iter().cloned().partition(|(key, _)| key.starts_with(Invocation::INPUT_PREFIX));
    match (outer.command.as_literal(), outer.args.first().and_then(Template::as_literal)) {
        (Some("sh"), Some("-c")) => {
            let Some(inner) = from_script(outer, env) else { return };
            *outer = inner;
            outer.unpin();
        }
        (Some(program), Some("run")) if matches!(file_name(program), "mcpsync" | "mcpsync.exe") => {
            let Some(inner) = invocation(&outer.args) else { return };
            merge(server, inner.server, env);
        }
        _ => return,
    }
    // A launcher gets each prompt's answer in a numbered variable, so put the prompts back.
    let answers: HashMap<_, _> = answers.into_iter().collect();
    server.for_each_template_mut(|_, _, template| {
        *template = template.replace(&mut |part| match part {
            Part::Variable(name) => answers.get(name).cloned(),
            _ => None,
        });
    });
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn invocation(args: &[Template]) -> Option<Invocation> {
    let is_root = |arg: &&Template| {
        matches!(arg.parts().next(), Some(Part::Literal(text)) if text == Invocation::ROOT_FLAG)
            && arg.as_literal().is_none()
    };
    let args = args
        .iter()
        .filter(|arg| !is_root(arg))
        .map(Template::as_literal)
        .collect::<Option<Vec<_>>>()?;
    if !Invocation::is_spelled_by(&args) {
        return None;
    }
    Invocation::from_args(&args).ok()
}

/// Makes `server` the `inner` one that `mcpsync run` starts. `env` is the entry's own, and those of
/// its keys that only hand a variable to the launcher are dropped.
fn merge(server: &mut Server, mut inner: Server, mut env: Vec<(String, Template)>) {
    let used: HashSet<_> = inner.variables().into_iter().collect();
    let is_for_launcher = |key: &str| {
        key == DATA_HOME || NETWORK_VARIABLES.contains(&key) || KEYCHAIN_VARIABLES.contains(&key)
    };
    env.retain(|(key, value)| {
        !(used.contains(key.as_str()) || (is_for_launcher(key) && value.as_variable() == Some(key)))
    });
    if let Endpoint::Stdio(stdio) = &mut inner.endpoint {
        let own: HashSet<_> = stdio.env.iter().map(|(key, _)| key).collect();
        env.retain(|(key, _)| !own.contains(key));
        stdio.env.splice(..0, env);
        stdio.unpin();
    }
    server.endpoint = inner.endpoint;
    server.session = inner.session;
    server.dotenv = inner.dotenv;
    server.lazy = inner.lazy;
    server.idle_timeout = inner.idle_timeout;
    server.enabled_tools = inner.enabled_tools.or(server.enabled_tools.take());
    server.disabled_tools.extend(inner.disabled_tools);
    server.startup_timeout = inner.startup_timeout.or(server.startup_timeout);
    server.tool_timeout = inner.tool_timeout.or(server.tool_timeout);
}

fn from_script(outer: &Stdio, mut env: Vec<(String, Template)>) -> Option<Stdio> {
    let script = match &outer.args[..] {
        [_, script] => script,
        [_, script, root] if *root == Part::WorkspaceFolder.into() => script,
        _ => return None,
    };
    if outer.cwd.is_some() {
        return None;
    }
    let mut inner = sh::read(script.as_literal()?)?;
    let used: HashSet<_> = sh::variables(&inner).into_iter().collect();
    // In a script written by hand, a reference may mean the entry's own value.
    if env.iter().any(|(key, value)| used.contains(key) && !hands_over(key, value)) {
        return None;
    }
    let exported: HashSet<_> = inner.env.iter().map(|(key, _)| key).collect();
    env.retain(|(key, _)| {
        let finds_runtime = key == DATA_HOME && inner.runtime.is_some();
        !finds_runtime && !used.contains(key) && !exported.contains(key)
    });
    inner.env.splice(..0, env);
    Some(inner)
}

/// Whether the entry's `env` only passes the user's variable of this name on.
fn hands_over(key: &str, value: &Template) -> bool {
    value.as_variable() == Some(key)
        || *value == Part::VariableOr(key.to_owned(), Box::default()).into()
}
