//! Entries that reach a remote server through the program mcp-remote.
//!
//! mcp-remote replaces `${NAME}` in a header with a variable of its own environment. So there the
//! form means a key of the entry's `env` first, and only then a variable of the user's.

use std::collections::{HashMap, HashSet};

use mcp_env_translate::{Part, Template, is_variable_name};
use mcp_model::{Code, Diagnostic, Endpoint, Remote, Server, Stdio, Transport};

use mcp_model::command::{CommandLine, Runs};

const PROGRAM: &str = "mcp-remote";
/// The options in whose value mcp-remote expands variables.
const EXPANDING_OPTIONS: [&str; 2] = ["--header", "--static-oauth-client-info"];

/// Makes a plain remote server of one that is wrapped in mcp-remote, and returns a note on what was
/// done. If that would lose a login or an option, it stays a stdio server, and its headers keep the
/// meaning that they have to mcp-remote. Any other server is left alone.
///
/// [`TargetAdapter::import`](crate::TargetAdapter::import) does this itself.
///
/// ```
/// use mcp_model::Server;
/// use mcpsync_adapters_core::unwrap_mcp_remote;
/// use serde_json::json;
///
/// let entry = json!({ "command": "npx", "args": ["mcp-remote", "https://example.com/mcp"] });
/// let mut server = Server::from_json("docs", &entry).unwrap().0.unwrap();
/// unwrap_mcp_remote(&mut server);
///
/// assert_eq!(server.to_json()["url"], "https://example.com/mcp");
/// ```
pub fn unwrap_mcp_remote(server: &mut Server) -> Option<Diagnostic> {
    let Endpoint::Stdio(stdio) = &mut server.endpoint else { return None };
    let start = stdio.args.len() - own_arguments(stdio)?.len();
    leave_expansion_to_mcp_remote(stdio, start);
    let message = match as_remote(stdio, &stdio.args[start..]) {
        Ok(remote) => {
            server.endpoint = Endpoint::Remote(remote);
            server.pin = None;
            "it is read as the remote server that mcp-remote connects to".to_owned()
        }
        Err(reason) => format!("it keeps mcp-remote, since {reason}"),
    };
    Some(Diagnostic::note(Code::WRAPPED_REMOTE, message).with_server(&server.name))
}

/// Whether `args[index]` is a value in which mcp-remote expands every `${…}` itself.
pub(super) fn expands(command: &str, args: &[String], index: usize) -> bool {
    let is_name = |rest: &str| rest.split_once('}').is_some_and(|(name, _)| is_variable_name(name));
    index > 0
        && EXPANDING_OPTIONS.contains(&args[index - 1].as_str())
        && args[index].split("${").skip(1).all(is_name)
        && (command.contains(PROGRAM) || args.iter().take(8).any(|arg| arg.contains(PROGRAM)))
}

/// The arguments that mcp-remote gets, if that is what `stdio` starts.
fn own_arguments(stdio: &Stdio) -> Option<&[Template]> {
    let line = CommandLine::of(stdio);
    let args = line.args_behind_only_cmd()?;
    let is_its_script =
        |arg: &Template| arg.to_string().replace('\\', "/").ends_with("/mcp-remote/dist/proxy.js");
    let own_args = match line.runs() {
        Runs::Package(Ok(package)) if package.request.package() == PROGRAM => {
            let is_its_program =
                package.request.settings.bin.as_ref().is_none_or(|it| it == PROGRAM);
            is_its_program.then(|| &args[args.len() - package.own_args.len()..])?
        }
        _ if line.program_name() == PROGRAM => args,
        _ if line.program_name() == "node" => &args[args.iter().position(is_its_script)? + 1..],
        _ => return None,
    };
    let has_divider = own_args.first().and_then(Template::as_literal) == Some("--");
    own_args.get(usize::from(has_divider)..)
}

/// Makes each reference to a key of `env` literal text, which no client then tries to fill, and
/// adds to `env` the variables that such text takes from the user.
fn leave_expansion_to_mcp_remote(stdio: &mut Stdio, start: usize) {
    let mut keys: HashSet<_> = stdio.env.iter().map(|(key, _)| key.clone()).collect();
    // A value that refers to its own key shows that the user has a variable of that name.
    let own: HashSet<_> = stdio
        .env
        .iter()
        .filter(|(key, value)| !value.variables().contains(&key.as_str()))
        .map(|(key, _)| key.clone())
        .collect();
    for index in start + 1..stdio.args.len() {
        let option = stdio.args[index - 1].as_literal();
        if !option.is_some_and(|option| EXPANDING_OPTIONS.contains(&option)) {
            continue;
        }
        stdio.args[index] = stdio.args[index].replace(&mut |part| match part {
            Part::Variable(name) if own.contains(name) => {
                Some(Template::literal(format!("${{{name}}}")))
            }
            _ => None,
        });
        expand(&stdio.args[index], |name| {
            if stdio.env_file.is_none() && keys.insert(name.to_owned()) {
                stdio.env.push((name.to_owned(), Part::Variable(name.to_owned()).into()));
            }
            Template::default()
        });
    }
}

/// Replaces each `${NAME}` in the literal text of `template`.
fn expand(template: &Template, mut value_of: impl FnMut(&str) -> Template) -> Template {
    template.replace(&mut |part| {
        let Part::Literal(text) = part else { return None };
        let mut pieces = text.split("${");
        let mut expanded = Template::literal(pieces.next()?);
        for piece in pieces {
            match piece.split_once('}').filter(|(name, _)| is_variable_name(name)) {
                Some((name, rest)) => {
                    expanded.extend(value_of(name).parts().cloned());
                    expanded.extend([Part::Literal(rest.to_owned())]);
                }
                None => expanded.extend([Part::Literal(format!("${{{piece}"))]),
            }
        }
        Some(expanded)
    })
}

/// The server that mcp-remote connects to with `args`, or why that alone would not be the same.
/// The reason quotes no value, since any may be a secret.
fn as_remote(stdio: &Stdio, args: &[Template]) -> Result<Remote, String> {
    if stdio.needs_cmd() {
        return Err("`cmd` acts on its arguments".into());
    }
    if stdio.env_file.is_some() {
        return Err("a remote server has no `envFile`".into());
    }
    let options = Options::read(args)?;
    let mut remote = Remote::default();
    remote.url = options.url.ok_or("it names no address")?.clone();
    let url = remote.url.to_string();
    check_address(&remote.url, options.allows_http)?;
    remote.sse = match options.strategy {
        Some("sse-only") => true,
        Some("http-only") => false,
        // With the others it tries both transports, so the address is the better guide.
        Some("sse-first") => !url.split('?').next().is_some_and(|path| path.ends_with("/mcp")),
        _ => Transport::from_url(&url) == Transport::Sse,
    };

    let env: HashMap<_, _> = stdio.env.iter().map(|(key, value)| (key.as_str(), value)).collect();
    // `PATH` only serves to find the program.
    let mut used = HashSet::from(["PATH".to_owned()]);
    used.extend(args.iter().flat_map(Template::variables).map(str::to_owned));
    let mut names = HashSet::new();
    for line in options.headers {
        let (name, value) = header(line).ok_or("a `--header` is not of the form `Name: value`")?;
        if !names.insert(name.to_ascii_lowercase()) {
            return Err("a header is given twice".into());
        }
        let value = expand(&value, |key| {
            used.insert(key.to_owned());
            env.get(key).map_or_else(|| Part::Variable(key.to_owned()).into(), |&own| own.clone())
        });
        remote.headers.push((name, value));
    }
    match stdio.env.iter().find(|(key, _)| !used.contains(key)) {
        Some((key, _)) => {
            Err(format!("a remote server would lose `{}` in `env`", key.escape_debug()))
        }
        None => Ok(remote),
    }
}

fn check_address(url: &Template, allows_http: bool) -> Result<(), &'static str> {
    let Some(Part::Literal(start)) = url.parts().next() else { return Ok(()) };
    let Some(rest) = start.strip_prefix("http://") else {
        return if start.starts_with("https://") { Ok(()) } else { Err("it names no address") };
    };
    let is_local = matches!(rest.split([':', '/']).next(), Some("localhost" | "127.0.0.1"));
    if is_local || allows_http {
        Ok(())
    } else {
        Err("without `--allow-http` it refuses this address, and a client would not")
    }
}

fn header(line: &Template) -> Option<(String, Template)> {
    let mut parts = line.parts();
    let Part::Literal(start) = parts.next()? else { return None };
    let (name, value) = start.split_once(':')?;
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        return None;
    }
    let mut value = Template::literal(value.trim_start());
    value.extend(parts.cloned());
    Some((name.to_owned(), value))
}

/// The arguments that a remote server has a place for.
#[derive(Default)]
struct Options<'a> {
    url: Option<&'a Template>,
    headers: Vec<&'a Template>,
    strategy: Option<&'a str>,
    allows_http: bool,
}

impl<'a> Options<'a> {
    fn read(args: &'a [Template]) -> Result<Self, String> {
        let mut options = Self::default();
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            match arg.as_literal() {
                Some("--header") => options.headers.extend(args.next()),
                Some("--transport") => {
                    let strategy = args.next().and_then(Template::as_literal);
                    options.strategy = Some(strategy.ok_or("its `--transport` is not fixed")?);
                }
                Some("--allow-http") => options.allows_http = true,
                // These change only what mcp-remote itself logs.
                Some("--debug" | "--silent") => {}
                Some(option) if option.starts_with("--") => {
                    let is_in_name = |c: &char| c.is_ascii_alphanumeric() || *c == '-';
                    let name: String = option.chars().take_while(is_in_name).collect();
                    return Err(format!("a remote server would lose `{name}`"));
                }
                _ if options.url.is_none() => options.url = Some(arg),
                Some(port) if port.parse::<u16>().is_ok() => {
                    return Err("its login returns to a fixed callback port".into());
                }
                _ => return Err("a remote server would lose one of its arguments".into()),
            }
        }
        Ok(options)
    }
}
