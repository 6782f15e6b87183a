//! Writes a server in the client's own syntax, with no launcher.
//!
//! `mcp_env_translate::translate` decides where each value goes. This file tells it what the
//! clients of one file can read, and adds `cwd`, `envFile` and the checks for clients' quirks.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use mcp_env_translate::{
    Inexpressible, Part, Place, Server, Target, Template, VariableKey, translate,
};
use mcp_model::{Field, Launcher, Remote, Stdio};
use url::Url;

use super::draft::{RemoteDraft, StdioDraft};
use super::readers::{Obstacle, Readers};
use crate::keypath::Entry;
use crate::sh::{Anchor, anchor};
use crate::{Address, Context, Environment, Profile, Scope, Trap, header_format};

/// A client as `translate` sees it: the keys in its profile, and a way to spell its values.
struct Client<'a> {
    profile: &'a Profile,
    spell: &'a dyn Fn(Field, &Template) -> Result<String, Obstacle>,
}

impl Target for Client<'_> {
    type Reason = Obstacle;

    fn write(&self, field: mcp_env_translate::Field, value: &Template) -> Result<String, Obstacle> {
        (self.spell)(manifest_field(field), value)
    }

    fn has(&self, key: VariableKey) -> bool {
        match key {
            VariableKey::EnvVars => matches!(self.profile.environment, Environment::Listed(_)),
            VariableKey::BearerTokenEnvVar => self.profile.bearer_variable_key.is_some(),
            VariableKey::EnvHttpHeaders => self.profile.header_variables_key.is_some(),
            _ => false,
        }
    }
}

/// Whether `profile` can send this header with no variable's value in its file.
pub(crate) fn can_send(profile: &Profile, header: &str, value: &Template, scope: Scope) -> bool {
    let spell = |field, template: &Template| {
        let text = profile.dialect_of(field, scope).write_for(profile.id, template);
        text.map_err(|lack| Obstacle::Lacks(profile.id, lack, field))
    };
    let headers = [(header.to_owned(), value.clone())];
    let server = Server::Http { url: &Template::default(), headers: &headers };
    translate(server, &Client { profile, spell: &spell }).warnings.is_empty()
}

fn manifest_field(field: mcp_env_translate::Field) -> Field {
    match field {
        mcp_env_translate::Field::Command => Field::Command,
        mcp_env_translate::Field::Arg => Field::Arg,
        mcp_env_translate::Field::Env => Field::Env,
        mcp_env_translate::Field::Url => Field::Url,
        mcp_env_translate::Field::Header => Field::Header,
    }
}

fn to_object(pairs: Vec<(String, String)>) -> Entry {
    let mut object = Entry::with_capacity(pairs.len());
    for (name, text) in pairs {
        object.insert(name, text.into());
    }
    object
}

/// Fails with the first thing that the client cannot be given exactly.
pub(super) fn stdio(
    stdio: &Stdio,
    readers: Readers<'_>,
    context: &Context<'_>,
) -> Result<StdioDraft, Obstacle> {
    if stdio.runtime.is_some() {
        return Err(Obstacle::Habit(readers.primary.id, "cannot find a pinned runtime by itself"));
    }
    avoid_traps(stdio, readers)?;
    let spell = |field, template: &Template| spell_with_home(field, template, readers, context);
    let server = Server::Stdio { command: &stdio.command, args: &stdio.args, env: &stdio.env };
    let translation = translate(server, &Client { profile: readers.primary, spell: &spell });
    // A launcher can deliver what the client cannot, so an entry that lacks a variable is refused.
    if let Some(omission) = translation.warnings.into_iter().next() {
        return Err(omission.reason);
    }
    let entry = translation.entry.map_err(|omission| omission.reason)?;
    let mut draft = StdioDraft {
        command: entry.command,
        args: entry.args,
        env: to_object(entry.env),
        listed: entry.env_vars,
        cwd: None,
    };
    if let Some(cwd) = &stdio.cwd {
        if let Some(reader) = readers.all().find(|reader| reader.cwd_key.is_none()) {
            return Err(Obstacle::Habit(reader.id, "has no `cwd`"));
        }
        let in_root =
            context.scope == Scope::Project && readers.all().all(|reader| reader.starts_in_root);
        let is_clients_own = matches!(cwd.parts().next(), Some(Part::ClientOnly(_)));
        draft.cwd = Some(match anchor(cwd) {
            Anchor::Absolute => spell(Field::Cwd, cwd)?,
            Anchor::Root(relative) if in_root => {
                let start = readers.primary.way_to_root.map(|way| format!("{way}/"));
                start.unwrap_or_default() + &spell(Field::Cwd, &relative)?
            }
            Anchor::Root(relative) => spell(Field::Cwd, &crate::sh::under_root(&relative))?,
            Anchor::Unknown
                if is_clients_own || (in_root && readers.primary.way_to_root.is_none()) =>
            {
                spell(Field::Cwd, cwd)?
            }
            Anchor::Unknown => {
                return Err(Obstacle::Lacks(
                    readers.primary.id,
                    Inexpressible::WorkspaceFolder,
                    Field::Cwd,
                ));
            }
        });
    }
    Ok(draft)
}

/// The key and the text of `envFile`.
pub(super) fn env_file(
    file: &Template,
    readers: Readers<'_>,
    context: &Context<'_>,
) -> Result<(&'static str, String), Obstacle> {
    let lacks = |reader: &Profile| Obstacle::Habit(reader.id, "has no `envFile`");
    if let Some(reader) = readers.all().find(|reader| reader.env_file_key.is_none()) {
        return Err(lacks(reader));
    }
    let key = readers.primary.env_file_key.ok_or_else(|| lacks(readers.primary))?;
    let path = match anchor(file) {
        Anchor::Root(relative) => crate::sh::under_root(&relative),
        _ => file.clone(),
    };
    Ok((key, spell_with_home(Field::EnvFile, &path, readers, context)?))
}

fn avoid_traps(stdio: &Stdio, readers: Readers<'_>) -> Result<(), Obstacle> {
    let mut changed = stdio
        .env
        .iter()
        .filter(|(key, value)| value.as_variable() != Some(key))
        .map(|(key, _)| key.as_str());
    readers.avoid(Trap::ArgsSeeOwnEnv, "fills placeholders from the entry's own `env`", || {
        let templates = stdio.args.iter().chain([&stdio.command]).chain(&stdio.cwd);
        let keys: HashSet<_> = changed.clone().collect();
        templates.flat_map(Template::variables).any(|name| keys.contains(name))
    })?;
    readers.avoid(Trap::AppendsPath, "appends `PATH` to its own", || {
        changed.clone().any(|key| key == "PATH")
    })?;
    readers.avoid(Trap::InheritedBeatsEnv, "lets inherited variables override `env`", || {
        changed.next().is_some()
    })?;
    readers.avoid(Trap::RunsLineInShell, "has a shell drop or change a key of `env`", || {
        stdio.env.iter().any(|(key, _)| !crate::sh::can_export(key))
    })?;
    readers.avoid(Trap::NoSpaceInCommand, "allows no space in `command`", || {
        stdio.command.to_string().contains(' ')
    })
}

/// Where `sh` is assumed anyway, so is `HOME`, which spares such a server the launcher.
fn spell_with_home(
    field: Field,
    template: &Template,
    readers: Readers<'_>,
    context: &Context<'_>,
) -> Result<String, Obstacle> {
    let assumes_shell =
        context.has_shell && matches!(context.launcher, Launcher::Any | Launcher::Sh);
    readers.spell(field, template).or_else(|obstacle| match obstacle {
        Obstacle::Lacks(_, Inexpressible::UserHome, _) if assumes_shell => readers.spell(
            field,
            &template.replace(&mut |part| {
                (*part == Part::UserHome).then(|| Part::Variable("HOME".into()).into())
            }),
        ),
        obstacle => Err(obstacle),
    })
}

/// A header that cannot be sent is noted in the draft; only a URL that cannot be written fails.
pub(super) fn remote(
    remote: &Remote,
    address: Address,
    readers: Readers<'_>,
) -> Result<RemoteDraft, Obstacle> {
    // Some clients fill a placeholder only if the entry also lists its variable.
    let listed = RefCell::new(BTreeSet::new());
    let spell = |field, template: &Template| {
        let text = readers.spell(field, template)?;
        if readers.primary.remote_variables_key.is_some() {
            let names = template.variables();
            if names.iter().any(|name| name.contains(|c: char| c.is_ascii_lowercase())) {
                return Err(Obstacle::Habit(
                    readers.primary.id,
                    "looks variables up in upper case",
                ));
            }
            listed.borrow_mut().extend(names.into_iter().map(str::to_owned));
        }
        Ok(text)
    };
    let (url, headers) = (&remote.url, remote.headers.as_slice());
    let server =
        if remote.sse { Server::Sse { url, headers } } else { Server::Http { url, headers } };
    let translation = translate(server, &Client { profile: readers.primary, spell: &spell });
    let entry = translation.entry.map_err(|omission| omission.reason)?;

    let url = entry.url;
    let has_placeholder = remote.url.as_literal().is_none();
    readers.avoid(Trap::ChecksUrlFirst, "checks `url` before it fills placeholders", || {
        has_placeholder && parse_http_url(&url).is_none()
    })?;
    readers.avoid(
        Trap::UrlNeedsScheme,
        "cannot take a `url` that starts with a placeholder",
        || {
            let start = url.to_ascii_lowercase();
            has_placeholder && !start.starts_with("http://") && !start.starts_with("https://")
        },
    )?;
    readers.avoid(Trap::HttpsOnly, "allows plain HTTP only on this machine", || {
        url.starts_with("http://") && !is_loopback(&url)
    })?;

    let mut skipped = Vec::new();
    for omission in translation.warnings {
        if let Place::Header(name) = omission.place {
            skipped.push((name, omission.reason));
        }
    }
    let mut bearer_variable = entry.bearer_token_env_var;
    let mut header_format = None;
    if bearer_variable.is_none() && readers.primary.header_format_keys.is_some() {
        // A header with a variable can go in no other way, so the first one takes this place.
        for (name, value) in &remote.headers {
            if let Some((variable, format)) = header_format::write(value)
                && let Some(at) = skipped.iter().position(|(header, _)| header == name)
            {
                skipped.remove(at);
                bearer_variable = Some(variable);
                header_format = Some((name.clone(), format));
                break;
            }
        }
    }
    Ok(RemoteDraft {
        address,
        url,
        headers: to_object(entry.http_headers),
        bearer_variable,
        header_format,
        header_variables: to_object(entry.env_http_headers),
        listed: listed.into_inner().into_iter().collect(),
        skipped,
    })
}

/// `None` if the text, with its placeholders still in it, is not an HTTP or HTTPS URL.
fn parse_http_url(text: &str) -> Option<Url> {
    if !text.starts_with("https://") && !text.starts_with("http://") {
        return None;
    }
    Url::parse(text).ok()
}

fn is_loopback(text: &str) -> bool {
    let Some(url) = parse_http_url(text) else { return false };
    let Some(host) = url.host_str() else { return false };
    // The parser turns `127.1` into `127.0.0.1`, which a client that compares text would not do.
    ["localhost", "127.0.0.1", "[::1]"].contains(&host) && text.contains(host)
}

#[cfg(test)]
mod tests {
    use super::{is_loopback, parse_http_url};

    #[test]
    fn a_url_parses_unless_a_placeholder_hides_its_scheme_or_port() {
        for text in
            ["http://${HOST}/mcp", "https://${A}.test:80/${B:-c}?d=${E}", "https://u:${P}@h/"]
        {
            assert!(parse_http_url(text).is_some(), "{text}");
        }
        for text in [
            "${URL}",
            "${BASE:-http://h}/mcp",
            "http://h:${PORT}/",
            "http://${H:-h}/",
            "http://${env:H}/",
        ] {
            assert!(parse_http_url(text).is_none(), "{text}");
        }
    }

    #[test]
    fn only_the_usual_spellings_of_this_machine_are_loopback() {
        for text in ["http://localhost", "http://u@127.0.0.1:80/mcp", "http://[::1]:3000/"] {
            assert!(is_loopback(text), "{text}");
        }
        for text in
            ["http://localhost.test/", "http://localhost@h/", "http://127.1/", "http://${H}/"]
        {
            assert!(!is_loopback(text), "{text}");
        }
    }
}
