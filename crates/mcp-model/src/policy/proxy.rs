//! Programs whose job is to reach or start the server that their arguments name.

use mcp_env_translate::{Part, Template};

const PROXIES: [&str; 3] = ["mcp-remote", "mcp-proxy", "supergateway"];
/// The options of either `mcp-proxy` that change nothing about what runs, with how many values each takes.
const PLAIN_OPTIONS: [(&str, usize); 3] = [
    (
        "--debug --stateless --no-stateless --pass-environment --no-pass-environment --no-verify-ssl",
        0,
    ),
    (
        "--port --host --sse-port --sse-host --transport --log-level --allow-origin --server --endpoint --apiKey --client-id --client-secret",
        1,
    ),
    ("-H --headers", 2),
];

/// What a proxy is told to reach or start.
pub(super) enum Target {
    Address(Template),
    /// A line for a shell.
    Script(Template),
    Program {
        command: Template,
        args: Vec<Template>,
        variables: Vec<(String, Template)>,
    },
    /// Why it cannot be told.
    Unknown(&'static str),
}

/// It is empty if `program` is no proxy.
pub(super) fn targets(program: &str, args: &[Template]) -> Vec<Target> {
    if !PROXIES.contains(&program) {
        return Vec::new();
    }
    let words: Vec<Template> = args.iter().flat_map(split_at_equals).collect();
    if program == "mcp-proxy" {
        return of_mcp_proxy(&words, args);
    }
    let mut targets = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        match word.as_literal() {
            Some("--stdio") => targets.extend(words.next().map(Target::Script)),
            Some("--header" | "--oauth2Bearer") => _ = words.next(),
            _ if may_be_address(&word) => targets.push(Target::Address(word)),
            _ => {}
        }
    }
    targets
}

/// Its first plain word is an address or a program. `args` are the words before they were split.
fn of_mcp_proxy(words: &[Template], args: &[Template]) -> Vec<Target> {
    let (mut targets, mut variables) = (Vec::new(), Vec::new());
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let text = word.as_literal().unwrap_or_default();
        let plain = PLAIN_OPTIONS
            .iter()
            .find(|(options, _)| options.split(' ').any(|option| option == text));
        if let Some((_, values)) = plain {
            words.by_ref().take(*values).for_each(drop);
        } else if text == "--named-server" {
            targets.extend(words.nth(1).cloned().map(Target::Script));
        } else if text == "-e" || text == "--env" {
            variables.extend(words.next().map(ToString::to_string).zip(words.next().cloned()));
        } else if may_be_address(word) {
            targets.push(Target::Address(word.clone()));
        } else if text.starts_with('-') && text != "--" {
            return vec![Target::Unknown("an option of its proxy is not understood")];
        } else if text != "--" {
            let rest: Vec<_> =
                args.iter().skip_while(|arg| *arg != word).skip(1).cloned().collect();
            // Unless `--` came before the program, the proxy takes its own options after it too.
            let is_divided = args
                .iter()
                .take_while(|arg| *arg != word)
                .any(|arg| arg.as_literal() == Some("--"));
            let is_proxys = |arg: &Template| {
                ["--named-server", "-e", "--env", "--cwd", "--shell"]
                    .iter()
                    .any(|option| arg.to_string().starts_with(option))
            };
            if !is_divided && rest.iter().any(is_proxys) {
                return vec![Target::Unknown(
                    "its proxy takes options after the program, unless `--` stands before that",
                )];
            }
            targets.push(Target::Program { command: word.clone(), args: rest, variables });
            return targets;
        }
    }
    if !variables.is_empty() && targets.iter().any(|target| matches!(target, Target::Script(_))) {
        return vec![Target::Unknown("its proxy sets variables for its named servers")];
    }
    targets
}

fn may_be_address(word: &Template) -> bool {
    let text = word.to_string().trim_start().to_lowercase();
    ["${", "http:", "https:", "ws:", "wss:"].iter().any(|start| text.starts_with(start))
}

/// `--flag=value` as two words.
fn split_at_equals(arg: &Template) -> Vec<Template> {
    if let Some(Part::Literal(start)) = arg.parts().next()
        && let Some((flag, value)) =
            start.split_once('=').filter(|(flag, _)| flag.starts_with("--"))
    {
        let value =
            std::iter::once(Part::Literal(value.to_owned())).chain(arg.parts().skip(1).cloned());
        return vec![Template::literal(flag), value.collect()];
    }
    vec![arg.clone()]
}
