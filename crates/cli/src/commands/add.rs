//! `mcpsync add`

use std::io::Read;

use mcp_model::{Server, Transport};
use mcpsync_config_edit::Encoding;
use mcpsync_engine::{Project, Snippet, SyncOptions};
use serde_json::{Value, json};

use super::write;
use crate::args::AddArgs;
use crate::clients;
use crate::failure::{Failure, Status};
use crate::keeper::Keeper;
use crate::output::Output;

const MAX_SNIPPET: u64 = 16 << 20;
const FORMS: &str = "write `mcpsync add NAME -- COMMAND ARG…`, `mcpsync add NAME URL`, or `mcpsync add -` and paste a snippet";

pub(super) fn run(
    project: &Project<'_>,
    args: &AddArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let mut snippet = snippet(project, args)?;
    for server in snippet.servers_mut() {
        server.targets = args.only.clone().or(server.targets.take());
    }
    if let Some(session) = &args.store {
        snippet.use_session(session);
    }
    let keeper = Keeper {
        store: clients::machine(project.host()).store(),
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
        preset
            .servers_mut()
            .iter_mut()
            .zip(&args.name)
            .for_each(|(server, name)| server.name.clone_from(name));
        return Ok(preset);
    }
    let is_file = |word: &str| word == "-" || std::path::Path::new(word).is_file();
    let (name, text) = match (
        args.name.as_deref(),
        args.source.as_deref(),
        args.json_input.as_deref(),
        &args.command[..],
    ) {
        (Some(name), _, _, [command, rest @ ..]) => {
            return by_flags(name, json!({ "command": command, "args": rest }), args);
        }
        (Some(name), Some(url), ..) if url.contains("://") || url.starts_with('$') => {
            return by_flags(name, json!({ "url": url }), args);
        }
        (name, _, Some(json), _) if !is_file(json) => (name, json.to_owned()),
        (name, _, Some(file), _) | (name, Some(file), ..) if is_file(file) => (name, read(file)?),
        (Some(file), None, None, _) if is_file(file) => (None, read(file)?),
        _ => return Err(Failure::usage("there is no command, URL or file to add", FORMS)),
    };
    if !args.env.is_empty() || !args.header.is_empty() || args.cwd.is_some() {
        return Err(Failure::usage(
            "`--env`, `--header` and `--cwd` do not apply to a snippet",
            "add the snippet, then edit the manifest",
        ));
    }
    Ok(project.snippet(&text, name, args.transport.as_deref().and_then(Transport::from_type))?)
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
    if outcome.map_err(|error| failure(error.to_string()))? as u64 > MAX_SNIPPET {
        return Err(failure("it is too long".into()));
    }
    Encoding::decode(bytes).map(|(text, _)| text).map_err(|error| failure(error.to_string()))
}

fn by_flags(name: &str, mut entry: Value, args: &AddArgs) -> Result<Snippet, Failure> {
    let variable = |word: &String| {
        word.split_once('=').map_or_else(
            || (word.clone(), format!("${{{word}}}")),
            |(key, value)| (key.to_owned(), value.to_owned()),
        )
    };
    let header = |word: &String| {
        let pair = word
            .split_once([':', '='])
            .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
        pair.ok_or_else(|| {
            Failure::usage("a `--header` has no value", "write it as `--header 'Name: value'`")
        })
    };
    entry["env"] = args.env.iter().map(variable).collect();
    entry["headers"] = args.header.iter().map(header).collect::<Result<_, _>>()?;
    (entry["type"], entry["cwd"]) = (json!(args.transport), json!(args.cwd));
    let (server, mut found) =
        Server::from_json(name, &entry).map_err(|invalid| Failure(invalid.into_diagnostics()))?;
    found.retain(|found| found.code() == mcp_model::Code::MISPLACED_KEY);
    if !found.is_empty() {
        return Err(Failure::usage(
            "a flag does not fit this kind of server",
            "`--env` and `--cwd` are for a command, and `--header` is for a URL",
        ));
    }
    Ok(Snippet::new(server.into_iter().collect()))
}
