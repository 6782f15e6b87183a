//! `mcpsync add`

use std::io::Read;

use mcp_model::{Code, Server, Transport};
use mcpsync_config_edit::Encoding;
use mcpsync_engine::{Project, Snippet, SyncOptions};
use serde::Serialize;
use serde_json::{Map, Value};

use super::write;
use crate::args::AddArgs;
use crate::failure::{Failure, Status};
use crate::keeper::Keeper;
use crate::output::Output;
use crate::system;

const MAX_SNIPPET: u64 = 16 << 20;
const FORMS: &str = "write `mcpsync add NAME -- COMMAND ARG…`, `mcpsync add NAME URL`, \
    or `mcpsync add -` and paste a snippet";

pub(super) fn run(
    project: &Project<'_>,
    args: &AddArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let mut snippet = snippet(project, args)?;
    if args.only.is_some() {
        for server in snippet.servers_mut() {
            server.targets = args.only.clone();
        }
    }
    if let Some(session) = &args.store {
        snippet.use_session(session);
    }
    let keeper = Keeper {
        store: system::machine(project.host()).store(),
        asked: args.store.as_deref().map(|session| (session, snippet.secrets())),
    };
    let status = write::run(project, &args.write, false, output, |options| {
        let mut options: SyncOptions<'_> = options.clone();
        options.keeper = Some(&keeper);
        project.add(&snippet, &options)
    })?;
    if args.preset.is_some() && !args.write.dry_run {
        output.step("run `mcpsync pin`, then `mcpsync sync`");
    }
    Ok(status)
}

fn snippet(project: &Project<'_>, args: &AddArgs) -> Result<Snippet, Failure> {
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
        // A URL may begin with a variable.
        if let Some(url) = &args.source
            && (url.contains("://") || url.starts_with('$'))
        {
            return from_flags(name, Start::Url { url }, args);
        }
    }
    from_text(project, args)
}

/// A snippet that is given as an argument, in a file or on stdin.
fn from_text(project: &Project<'_>, args: &AddArgs) -> Result<Snippet, Failure> {
    let mut name = args.name.as_deref();
    let text = if let Some(input) = &args.json_input {
        if is_file(input) { read(input)? } else { input.clone() }
    } else {
        // In `mcpsync add server.json`, the file stands where the name would.
        let file = args.source.as_deref().or_else(|| name.take());
        match file {
            Some(file) if is_file(file) => read(file)?,
            _ => return Err(Failure::usage("there is no command, URL or file to add", FORMS)),
        }
    };
    if !args.env.is_empty() || !args.header.is_empty() || args.cwd.is_some() {
        return Err(Failure::usage(
            "`--env`, `--header` and `--cwd` do not apply to a snippet",
            "add the snippet, then edit the manifest",
        ));
    }
    Ok(project.snippet(&text, name, args.transport.as_deref().and_then(Transport::from_type))?)
}

/// `-` stands for stdin.
fn is_file(word: &str) -> bool {
    word == "-" || std::path::Path::new(word).is_file()
}

fn read(file: &str) -> Result<String, Failure> {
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

fn from_flags(name: &str, start: Start<'_>, args: &AddArgs) -> Result<Snippet, Failure> {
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

    let (server, diagnostics) = Server::from_json(name, &serde_json::json!(entry))
        .map_err(|invalid| Failure(invalid.into_diagnostics()))?;
    if diagnostics.iter().any(|diagnostic| diagnostic.code() == Code::MISPLACED_KEY) {
        return Err(Failure::usage(
            "a flag does not fit this kind of server",
            "`--env` and `--cwd` are for a command, and `--header` is for a URL",
        ));
    }
    Ok(Snippet::new(server.into_iter().collect()))
}
