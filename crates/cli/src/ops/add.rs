//! `mcpsync add`

use std::collections::HashSet;
use std::io::Read;

use mcp_model::{Code, Diagnostic, Server, Transport};
use mcpsync_config_edit::Encoding;
use mcpsync_engine::{Snippet, SnippetOptions, SyncOptions};
use mcpsync_runtime::Session;
use serde::Serialize;
use serde_json::{Map, Value};

use super::machine::keeper::{self, Keeper};
use super::{Changes, Context, Failure, Outcome, Status, WriteOptions, missing_values, search};

const MAX_SNIPPET: u64 = 16 << 20;
const FORMS: &str = "write `mcpsync add NAME -- COMMAND ARG…`, `mcpsync add NAME URL`, \
    `mcpsync add NAMESPACE/NAME`, or `mcpsync add -` and paste what the README offers";

/// What to add. It is the first of `preset`, `command`, `text` and `source` that is given.
#[derive(Debug, Clone, Default)]
pub struct AddOptions {
    /// The server's name. If nothing else says what to add, it is taken for `source`.
    pub name: Option<String>,
    /// A ready-made server.
    pub preset: Option<String>,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// A snippet from a README, or the file that holds one.
    pub text: Option<String>,
    /// A URL, an install link, a registry's name, a file, or `-` for stdin.
    pub source: Option<String>,
    /// The session into which pasted secrets go, in place of the own values of the project or user.
    pub store: Option<String>,
    /// Variables for the program, each `KEY=VALUE`, or `KEY` to pass on the user's own.
    pub env: Vec<String>,
    /// Headers for a remote server, each `NAME: VALUE`.
    pub header: Vec<String>,
    /// `stdio`, `http` or `sse`.
    pub transport: Option<String>,
    /// Which of a registry entry's packages to take.
    pub via: Option<String>,
    /// The registry's address.
    pub registry: Option<String>,
    /// The program's working directory.
    pub cwd: Option<String>,
    /// The groups that it belongs to.
    pub group: Vec<String>,
    /// The only clients that get it.
    pub only: Option<Vec<String>>,
    /// How to write.
    pub write: WriteOptions,
}

/// What adding servers changed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Added {
    /// The files.
    #[serde(flatten)]
    pub changes: Changes,
    /// The servers that came from someone else's text and lack no value, and so are worth a check.
    #[serde(skip)]
    pub to_check: Vec<String>,
}

/// Adds servers to the manifest, and syncs.
///
/// # Errors
/// If what is given holds no server, and as [`sync`](super::sync()).
pub fn add(context: &Context<'_>, args: &AddOptions) -> Result<Outcome<Added>, Failure> {
    let project = &context.project;
    let mut warnings = Vec::new();
    let mut snippet = snippet(context, args, &mut warnings)?;
    for server in snippet.servers_mut() {
        server.groups.extend_from_slice(&args.group);
    }
    if args.only.is_some() {
        for server in snippet.servers_mut() {
            server.targets = args.only.clone();
        }
    }
    let session = args.store.as_deref().unwrap_or(Session::DEFAULT);
    let named_session = project.must_name(session).then_some(session);
    let names: Vec<_> = snippet.servers_mut().iter().map(|server| server.name.clone()).collect();
    if !snippet.secrets().is_empty() {
        let taken = variables_of_others(context, &names);
        let stored = keeper::stored_in(project, session)?;
        snippet.store_secrets(named_session, |secret| {
            match stored.iter().find(|known| known.variable() == secret.variable()) {
                Some(known) => known.expose() != secret.expose(),
                None => taken.contains(secret.variable()),
            }
        });
    }
    let mut missing = missing_values::find(context, &mut snippet);
    let mut values =
        if args.write.dry_run { Vec::new() } else { missing_values::ask(&mut missing, context.ui) };
    if let Some(session) = named_session.filter(|_| args.store.is_some() || !values.is_empty()) {
        let names = values
            .iter()
            .map(|(name, _)| name)
            .chain(missing.iter().map(|variable| &variable.name));
        missing_values::use_session(snippet.servers_mut(), session, names);
    }
    values.extend(keeper::values_of(snippet.secrets()));
    let stored: Vec<_> = values.iter().map(|(name, _)| name.clone()).collect();
    let keeper = Keeper { project, asked: Some((session, &values)) };
    let outcome = context.write(&args.write, |options| {
        let mut options: SyncOptions<'_> = options.clone();
        options.keeper = Some(&keeper);
        options.about_to_be_stored = &stored;
        let mut report = project.add(&snippet, &options)?;
        report.diagnostics.splice(..0, warnings.iter().cloned());
        Ok(report)
    })?;
    let mut outcome = outcome.map(|changes| Added { changes, to_check: Vec::new() });
    if args.write.dry_run || outcome.status != Status::Done {
        return Ok(outcome);
    }
    for variable in &missing {
        outcome.add_step(missing_values::step(variable, session));
    }
    let is_pasted =
        args.command.is_empty() && args.source.as_ref().is_none_or(|source| !is_server_url(source));
    if args.preset.is_some() {
        outcome.add_step("run `mcpsync pin`, then `mcpsync sync`");
    } else if !missing.is_empty() {
        outcome.add_step("then run `mcpsync check`");
    } else if is_pasted && let Some(added) = &mut outcome.report {
        added.to_check = names;
    }
    Ok(outcome)
}

/// The variables of the manifest's servers, but for those with these `names`. A value that is stored
/// for one of them would reach those servers too.
fn variables_of_others(context: &Context<'_>, names: &[String]) -> HashSet<String> {
    let Ok(source) = context.project.source() else { return HashSet::new() };
    let others = source.declared().iter().filter(|server| !names.contains(&server.name));
    others.flat_map(Server::variables).map(str::to_owned).collect()
}

/// A URL may begin with a variable.
fn is_server_url(word: &str) -> bool {
    (word.contains("://") || word.starts_with('$')) && !Snippet::is_install_link(word)
}

fn snippet(
    context: &Context<'_>,
    args: &AddOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Snippet, Failure> {
    if let Some(mut preset) = args.preset.as_deref().and_then(Snippet::preset) {
        if let Some(name) = &args.name
            && let Some(server) = preset.servers_mut().first_mut()
        {
            server.name = name.clone();
        }
        return Ok(preset);
    }
    if let Some(name) = &args.name {
        if let [command, rest @ ..] = args.command.as_slice() {
            return from_flags(name, Start::Command { command, args: rest }, args);
        }
        if let Some(url) = args.source.as_ref().filter(|source| is_server_url(source)) {
            return from_flags(name, Start::Url { url }, args);
        }
    }
    from_text(context, args, warnings)
}

/// What is given as an argument, in a file, on stdin or by the registry.
fn from_text(
    context: &Context<'_>,
    args: &AddOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Snippet, Failure> {
    let (mut name, mut is_hidden) = (args.name.as_deref(), false);
    let path;
    let text = if let Some(input) = &args.text {
        path = Some(input.as_str());
        if is_file(input) { read(input)? } else { input.clone() }
    } else {
        // In `mcpsync add server.json`, the file stands where the name would.
        let file = args.source.as_deref().or_else(|| name.take());
        path = file;
        match file {
            Some(file) if is_file(file) => read(file)?,
            Some(link) if Snippet::is_install_link(link) => link.to_owned(),
            Some(word) if search::may_be_in_registry(word) => {
                let entry = search::entry(word, args.registry.as_deref()).map_err(|error| {
                    if word.contains('/') { error } else { error.with_hint(FORMS) }
                })?;
                if entry.status == "deprecated" {
                    let message =
                        format!("the registry has {} {} as deprecated", entry.name, entry.version);
                    warnings.push(
                        Diagnostic::warning(Code::REGISTRY, message)
                            .with_hint("look for its successor with `mcpsync search TEXT`"),
                    );
                }
                is_hidden = true;
                entry.server_json
            }
            _ => return Err(Failure::usage("there is no command, URL or file to add", FORMS)),
        }
    };
    if !args.env.is_empty() || !args.header.is_empty() || args.cwd.is_some() {
        return Err(Failure::usage(
            "`--env`, `--header` and `--cwd` do not apply to a snippet",
            "add the snippet, then edit the manifest",
        ));
    }
    let has_program = |program: &str| which::which(program).is_ok();
    let mut options = SnippetOptions::default();
    options.name = name;
    options.file = path.map(camino::Utf8Path::new).filter(|path| path.is_file());
    options.transport = args.transport.as_deref().and_then(Transport::from_type);
    options.via = args.via.as_deref();
    options.has_program = Some(&has_program);
    let mut snippet = context.project.read_pasted(&text, &options)?;
    // The user has not seen what a link or a registry's name stands for.
    if is_hidden || Snippet::is_install_link(&text) {
        for server in snippet.servers_mut() {
            context.ui.show_server(server);
        }
    }
    Ok(snippet)
}

/// `-` stands for stdin.
fn is_file(word: &str) -> bool {
    word == "-" || std::path::Path::new(word).is_file()
}

pub(super) fn read(file: &str) -> Result<String, Failure> {
    let failure = |cause: String| {
        Failure::usage(
            format!("cannot read {file}: {cause}"),
            "give a snippet, as text of up to 16 MiB",
        )
    };
    let mut bytes = Vec::new();
    let outcome = match file {
        "-" => std::io::stdin().take(MAX_SNIPPET + 1).read_to_end(&mut bytes),
        path => std::fs::File::open(path)
            .and_then(|file| file.take(MAX_SNIPPET + 1).read_to_end(&mut bytes)),
    };
    let length = outcome.map_err(|error| failure(error.to_string()))?;
    if length as u64 > MAX_SNIPPET {
        return Err(failure("it is too long".into()));
    }
    Encoding::decode(bytes).map(|(text, _)| text).map_err(|error| failure(error.to_string()))
}

/// A server's entry as the flags give it. It is read like an entry of the manifest, so that the
/// same rules apply.
#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    start: Start<'a>,
    env: Map<String, Value>,
    headers: Map<String, Value>,
    #[serde(rename = "type")]
    transport: Option<&'a str>,
    cwd: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Start<'a> {
    Command { command: &'a str, args: &'a [String] },
    Url { url: &'a str },
}

fn from_flags(name: &str, start: Start<'_>, args: &AddOptions) -> Result<Snippet, Failure> {
    let mut env = Map::new();
    for word in &args.env {
        match word.split_once('=') {
            Some((key, value)) => env.insert(key.to_owned(), value.into()),
            // `--env KEY` passes on the user's own variable, as `${KEY}`.
            None => env.insert(word.clone(), format!("${{{word}}}").into()),
        };
    }
    let mut headers = Map::new();
    for word in &args.header {
        let Some((name, value)) = word.split_once([':', '=']) else {
            let hint = "write it as `--header 'Name: value'`";
            return Err(Failure::usage("a `--header` has no value", hint));
        };
        headers.insert(name.trim().to_owned(), value.trim().into());
    }
    let transport = args.transport.as_deref();
    let entry = Entry { start, env, headers, transport, cwd: args.cwd.as_deref() };

    let (server, diagnostics) =
        Server::from_json(name, &serde_json::to_value(entry).unwrap_or_default())
            .map_err(|invalid| Failure(invalid.into_diagnostics()))?;
    if diagnostics.iter().any(|diagnostic| diagnostic.code() == Code::MISPLACED_KEY) {
        return Err(Failure::usage(
            "a flag does not fit this kind of server",
            "`--env` and `--cwd` are for a command, and `--header` is for a URL",
        ));
    }
    Ok(Snippet::new(server.into_iter().collect()))
}
