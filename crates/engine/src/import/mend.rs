//! Reads an entry that cannot work in its client as its author meant it.
//!
//! A placeholder that the client leaves as text becomes a variable. Some programs expand such text
//! themselves, so it stays wherever it may be meant for them.

use std::collections::HashSet;

use mcp_env_translate::{Part, Template};
use mcp_model::{Code, Diagnostic, Endpoint, Field, Server, Severity};

/// An argument after one of these may be a script, whose interpreter reads `${NAME}` itself.
const SCRIPT_FLAGS: [&str; 7] = ["-c", "-lc", "-ic", "-ec", "/c", "-command", "--eval"];

/// Whether `diagnostic` says that an entry has such text.
pub(super) fn is_about_literal_text(diagnostic: &Diagnostic) -> bool {
    diagnostic.code() == Code::LITERAL_PLACEHOLDER && diagnostic.severity() == Severity::Warning
}

/// What mending did to a server.
#[derive(Default)]
pub(super) struct Mended {
    /// The fields that now have a placeholder.
    pub(super) fields: Vec<String>,
    /// Whether some text that looks like a placeholder was left as it is.
    leaves_text: bool,
}

impl Mended {
    /// Whether nothing is left of what `diagnostic` warns of.
    pub(super) fn settles(&self, diagnostic: &Diagnostic) -> bool {
        !self.fields.is_empty() && !self.leaves_text && is_about_literal_text(diagnostic)
    }
}

/// Moves the arguments in `command` to `args`, and returns whether there were any.
pub(super) fn split_command(server: &mut Server) -> bool {
    match &mut server.endpoint {
        Endpoint::Stdio(stdio) => stdio.split_command(),
        Endpoint::Remote(_) => false,
    }
}

/// `declared` is the manifest's server of the same name. Text that it has too is meant as text.
pub(super) fn mend(server: &mut Server, declared: Option<&Server>) -> Mended {
    let mut intended = HashSet::new();
    if let Some(declared) = declared {
        declared.for_each_template(|_, _, template| {
            intended.insert(template.to_string());
        });
    }
    let mut own_keys = HashSet::new();
    let mut may_run_script = false;
    if let Endpoint::Stdio(stdio) = &server.endpoint {
        own_keys.extend(stdio.env.iter().map(|(key, _)| key.clone()));
        let mut args = stdio.args.iter().filter_map(Template::as_literal);
        may_run_script = args.any(|arg| SCRIPT_FLAGS.contains(&arg.to_ascii_lowercase().as_str()));
    }
    let mut mended = Mended::default();
    server.for_each_template_mut(|field, key, template| {
        let Some(meant) = with_placeholders(template) else { return };
        // The program may look up a name that the entry's own `env` sets.
        let uses_own_key =
            meant.variables().iter().any(|name| *name != key && own_keys.contains(*name));
        let is_mistake = match field {
            Field::Url | Field::Header => true,
            Field::OAuth => false,
            Field::Arg if may_run_script => false,
            _ => !uses_own_key && is_plainly_a_value(&meant),
        };
        if is_mistake && !intended.contains(&template.to_string()) {
            *template = meant;
            mended.fields.push(format!("`{field}`"));
        } else {
            mended.leaves_text = true;
        }
    });
    mended.fields.dedup();
    mended
}

/// `template`, with its text read as a manifest reads it. `None` if that finds no placeholder.
fn with_placeholders(template: &Template) -> Option<Template> {
    let is_portable = |part: &Part| {
        !matches!(
            part,
            Part::ClientOnly(_) | Part::ManifestDir | Part::ProjectDir | Part::ProjectFile
        )
    };
    let meant = template.replace(&mut |part| {
        let Part::Literal(text) = part else { return None };
        let (parsed, problems) = Template::parse_with_lints(text);
        let has_placeholder = parsed.as_literal().is_none();
        (has_placeholder && problems.is_empty() && parsed.parts().all(is_portable))
            .then_some(parsed)
    });
    (meant != *template).then_some(meant)
}

/// Whether the text is a value, a path or an address with variables in it. A pattern such as
/// `log-${DATE}.txt` or `${level} ${message}` is none of these, and may be the program's own.
fn is_plainly_a_value(template: &Template) -> bool {
    if template.variables().iter().any(|name| name.contains(|c: char| c.is_ascii_lowercase())) {
        return false;
    }
    let text = template.to_string();
    let Some((before, _)) = text.split_once("${") else { return false };
    let after = text.rsplit('}').next().unwrap_or_default();
    let is_address = before.contains("://") && !text.contains(' ');
    let starts_value =
        before.is_empty() || before.ends_with(['=', ':']) || before.ends_with("Bearer ");
    let ends_value = after.is_empty() || after.starts_with(['/', '\\', ':']);
    is_address || (starts_value && ends_value && !text[before.len()..].contains(' '))
}
