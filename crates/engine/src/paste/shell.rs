//! Splits pasted command lines into words, in which a shell's variables have become placeholders.
//! Nothing is run.

use mcp_model::{Code, Diagnostic};

use super::stand_in;

const PROMPT_SIGNS: [&str; 5] = ["$", ">", "%", "\u{276f}", "PS>"];

/// Each is replaced by what `sh` would need, in this order.
const RESPELLINGS: [(&str, &str); 10] = [
    ("\r\n", "\n"),
    ("\r", "\n"),
    // A web page may have a no-break space and typographic quotes.
    ("\u{a0}", " "),
    ("\u{201c}", "\""),
    ("\u{201d}", "\""),
    // These continue a line in sh, PowerShell and cmd.
    ("\\\n", ""),
    ("\\ \n", " "),
    (" `\n", " "),
    (" ^\n", " "),
    // This is how PowerShell escapes a quote.
    ("`\"", "\\\""),
];

/// The words of each command.
pub(super) fn split(text: &str) -> Result<Vec<Vec<String>>, Diagnostic> {
    let mut text = text.to_owned();
    for (written, meant) in RESPELLINGS {
        text = text.replace(written, meant);
    }
    let mut commands = Vec::new();
    for line in with_placeholders(&text)? {
        let Some(mut words) = shlex::split(&line) else {
            let message = "the command line has a quote that is not closed";
            return Err(Diagnostic::error(Code::USAGE, message).with_hint("copy the whole line"));
        };
        if words.first().is_some_and(|word| PROMPT_SIGNS.contains(&word.as_str())) {
            words.remove(0);
        }
        if !words.is_empty() {
            commands.push(words);
        }
    }
    Ok(commands)
}

/// One line for each command. Only what a shell would expand becomes a placeholder, so this has
/// to follow the quotes.
fn with_placeholders(text: &str) -> Result<Vec<String>, Diagnostic> {
    let mut lines = Vec::new();
    let mut line = String::new();
    let mut open_quote = None;
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let starts_word = line.is_empty() || line.ends_with([' ', '\t']);
        match (open_quote, c) {
            (Some(quote), _) if c == quote => {
                open_quote = None;
                line.push(c);
            }
            (Some('\''), _) => line.push(c),
            (None, '\'' | '"') => {
                open_quote = Some(c);
                line.push(c);
            }
            // A Windows path keeps its backslashes.
            (None, '\\') if rest.starts_with(char::is_alphanumeric) => line.push_str("\\\\"),
            (_, '\\') => {
                let escaped_length = rest.chars().next().map_or(0, char::len_utf8);
                line.extend(["\\", &rest[..escaped_length]]);
                rest = &rest[escaped_length..];
            }
            (_, '`') => return Err(refuse_command()),
            (_, '$') if rest.starts_with('(') => return Err(refuse_command()),
            (_, '$') if let Some((name, after)) = split_variable(rest) => {
                let name = if name == "PWD" { "workspaceFolder" } else { name };
                line.extend(["${", name, "}"]);
                rest = after;
            }
            (None, '~')
                if starts_word && (rest.is_empty() || rest.starts_with(['/', ' ', '\n'])) =>
            {
                line.push_str("${userHome}");
            }
            (None, '#') if starts_word => rest = rest.trim_start_matches(|c| c != '\n'),
            // A stand-in may hold spaces.
            (None, '<')
                if let Some((label, after)) = rest.split_once('>')
                    && stand_in::is_label(label) =>
            {
                line.extend(["'<", label, ">'"]);
                rest = after;
            }
            // Inside a word, `&` belongs to a URL that its author did not quote.
            (None, '&') if !starts_word => line.push(c),
            (None, '\n' | ';' | '|' | '&') => lines.push(std::mem::take(&mut line)),
            _ => line.push(c),
        }
    }
    lines.push(line);
    Ok(lines)
}

/// The name in the `NAME`, `{NAME}` or PowerShell's `env:NAME` that follows a `$`, and the rest.
fn split_variable(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = match text.strip_prefix('{') {
        Some(inside) => inside.split_once('}')?,
        None => {
            let text = text.strip_prefix("env:").unwrap_or(text);
            let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            text.split_at(end.unwrap_or(text.len()))
        }
    };
    mcp_env_translate::is_variable_name(name).then_some((name, rest))
}

fn refuse_command() -> Diagnostic {
    let message = "the line would run a command in `$(…)` or backticks, \
        and mcpsync runs nothing that is pasted";
    let hint = "write `$NAME` in its place, add it with `--store`, \
        and run `mcpsync env set NAME --command 'COMMAND'`";
    Diagnostic::error(Code::USAGE, message).with_hint(hint)
}
