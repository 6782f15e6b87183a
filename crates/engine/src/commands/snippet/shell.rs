//! Splits pasted command lines into words, in which a shell's variables have become placeholders.
//! Nothing is run.

use mcp_model::{Code, Diagnostic};

/// The words of each command.
pub(super) fn split(text: &str) -> Result<Vec<Vec<String>>, Diagnostic> {
    let mut text = text
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\u{a0}', " ")
        .replace(['\u{201c}', '\u{201d}'], "\"");
    // These continue a line in sh, PowerShell and cmd, and escape a quote in PowerShell.
    for (sign, meaning) in
        [("\\\n", ""), ("\\ \n", " "), (" `\n", " "), (" ^\n", " "), ("`\"", "\\\"")]
    {
        text = text.replace(sign, meaning);
    }
    let unclosed = || {
        Diagnostic::error(Code::USAGE, "the command line has a quote that is not closed")
            .with_hint("copy the whole line")
    };
    let mut commands = Vec::new();
    for line in with_placeholders(&text)? {
        let mut words = shlex::split(&line).ok_or_else(unclosed)?;
        if words
            .first()
            .is_some_and(|word| ["$", ">", "%", "\u{276f}", "PS>"].contains(&word.as_str()))
        {
            words.remove(0);
        }
        commands.extend((!words.is_empty()).then_some(words));
    }
    Ok(commands)
}

/// Only what a shell would expand becomes a placeholder, so this has to follow the quotes.
fn with_placeholders(text: &str) -> Result<Vec<String>, Diagnostic> {
    let (mut lines, mut line, mut quote) = (Vec::new(), String::new(), None);
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let starts_word = line.is_empty() || line.ends_with([' ', '\t']);
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => {}
            (None, '\'' | '"') => quote = Some(c),
            // A Windows path keeps its backslashes.
            (None, '\\') if rest.starts_with(char::is_alphanumeric) => line.push('\\'),
            (_, '\\') => {
                let mut after = rest.chars();
                line.push(c);
                line.extend(after.next());
                rest = after.as_str();
                continue;
            }
            (_, '`') => return Err(refuse_command()),
            (_, '$') if rest.starts_with('(') => return Err(refuse_command()),
            (_, '$') if rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') => {
                rest = rest.strip_prefix("env:").unwrap_or(rest);
                let end = rest
                    .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                    .unwrap_or(rest.len());
                let name = if &rest[..end] == "PWD" { "workspaceFolder" } else { &rest[..end] };
                line.push_str(&format!("${{{name}}}"));
                rest = &rest[end..];
                continue;
            }
            (None, '~')
                if starts_word && (rest.is_empty() || rest.starts_with(['/', ' ', '\n'])) =>
            {
                line.push_str("${userHome}");
                continue;
            }
            (None, '#') if starts_word => {
                rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
                continue;
            }
            // A stand-in may hold spaces.
            (None, '<')
                if let Some((inner, after)) = rest.split_once('>')
                    && super::stand_in::is_label(inner) =>
            {
                line.push_str(&format!("'<{inner}>'"));
                rest = after;
                continue;
            }
            (None, '\n' | ';' | '|' | '&') if c != '&' || starts_word => {
                lines.push(std::mem::take(&mut line));
                continue;
            }
            _ => {}
        }
        line.push(c);
    }
    lines.push(line);
    Ok(lines)
}

fn refuse_command() -> Diagnostic {
    Diagnostic::error(Code::USAGE, "the line would run a command in `$(…)` or backticks, and mcpsync runs nothing that is pasted")
        .with_hint("write `$NAME` in its place, add it with `--store`, and run `mcpsync env set NAME --command 'COMMAND'`")
}
