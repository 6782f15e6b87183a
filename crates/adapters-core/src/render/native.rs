//! The first rung: the client's own syntax.

use std::collections::HashSet;

use mcp_env_translate::{HeaderRoute, Inexpressible, Part, Template};
use mcp_model::{Field, Launcher, Remote, Stdio};

use super::draft::{RemoteDraft, StdioDraft};
use super::readers::{Obstacle, Readers};
use crate::keypath::Entry;
use crate::sh::{Anchor, anchor};
use crate::{Address, Context, Environment, Scope, Trap};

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
    let mut draft =
        StdioDraft { command: spell(Field::Command, &stdio.command)?, ..StdioDraft::default() };
    draft.args = stdio.args.iter().map(|arg| spell(Field::Arg, arg)).collect::<Result<_, _>>()?;
    for (key, value) in &stdio.env {
        if matches!(readers.primary.environment, Environment::Listed(_))
            && value.as_variable() == Some(key)
        {
            draft.listed.push(key.clone());
        } else {
            draft.env.insert(key.clone(), spell(Field::Env, value)?.into());
        }
    }
    if let Some(cwd) = &stdio.cwd {
        if let Some(reader) = readers.all().find(|reader| reader.cwd_key.is_none()) {
            return Err(Obstacle::Habit(reader.id, "has no `cwd`"));
        }
        let in_root =
            context.scope == Scope::Project && readers.all().all(|reader| reader.starts_in_root);
        draft.cwd = Some(match anchor(cwd) {
            Anchor::Absolute => spell(Field::Cwd, cwd)?,
            Anchor::Root(relative) if in_root => spell(Field::Cwd, &relative)?,
            Anchor::Root(relative) => spell(Field::Cwd, &crate::sh::under_root(&relative))?,
            Anchor::Unknown if in_root => spell(Field::Cwd, cwd)?,
            Anchor::Unknown => {
                return Err(Obstacle::Lacks(
                    readers.primary.id,
                    Inexpressible::WorkspaceFolder,
                    Field::Cwd,
                ));
            }
        });
    }
    if let Some(file) = &stdio.env_file {
        if let Some(reader) = readers.all().find(|reader| reader.env_file_key.is_none()) {
            return Err(Obstacle::Habit(reader.id, "has no `envFile`"));
        }
        draft.env_file = Some(match anchor(file) {
            Anchor::Root(relative) => spell(Field::EnvFile, &crate::sh::under_root(&relative))?,
            _ => spell(Field::EnvFile, file)?,
        });
    }
    Ok(draft)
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
    readers.spell(field, template).or_else(|obstacle| match obstacle {
        Obstacle::Lacks(_, Inexpressible::UserHome, _) if context.launcher == Launcher::Sh => {
            readers.spell(
                field,
                &template.replace(&mut |part| {
                    (*part == Part::UserHome).then(|| Part::Variable("HOME".into()).into())
                }),
            )
        }
        obstacle => Err(obstacle),
    })
}

/// A header that cannot be sent is noted in the draft; only a URL that cannot be written fails.
pub(super) fn remote(
    remote: &Remote,
    address: Address,
    readers: Readers<'_>,
) -> Result<RemoteDraft, Obstacle> {
    let mut listed = Vec::new();
    let mut spell = |field, template: &Template| {
        let text = readers.spell(field, template)?;
        if readers.primary.remote_variables_key.is_some() {
            let names = template.variables();
            if names.iter().any(|name| name.contains(|c: char| c.is_ascii_lowercase())) {
                return Err(Obstacle::Habit(
                    readers.primary.id,
                    "looks variables up in upper case",
                ));
            }
            listed.extend(names.into_iter().map(str::to_owned));
        }
        Ok(text)
    };
    let url = spell(Field::Url, &remote.url)?;
    let has_placeholder = remote.url.as_literal().is_none();
    readers.avoid(Trap::ChecksUrlFirst, "checks `url` before it fills placeholders", || {
        has_placeholder && host_of(&url).is_none()
    })?;
    readers.avoid(Trap::HttpsOnly, "allows plain HTTP only on this machine", || {
        url.starts_with("http://")
            && !host_of(&url)
                .is_some_and(|host| ["localhost", "127.0.0.1", "[::1]"].contains(&host))
    })?;

    let (mut headers, mut header_variables, mut bearer_variable, mut skipped) =
        (Entry::new(), Entry::new(), None, Vec::new());
    for (name, value) in &remote.headers {
        match readers.primary.header_route(name, value) {
            Some(HeaderRoute::BearerToken(variable)) => bearer_variable = Some(variable),
            Some(HeaderRoute::Variable(variable)) => {
                drop(header_variables.insert(name.clone(), variable.into()))
            }
            Some(HeaderRoute::VariableOr(variable, default)) => {
                header_variables.insert(name.clone(), variable.into());
                headers.insert(name.clone(), default.into());
            }
            _ => match spell(Field::Header, value) {
                Ok(text) => drop(headers.insert(name.clone(), text.into())),
                Err(obstacle) => skipped.push((name.clone(), obstacle)),
            },
        }
    }
    listed.sort_unstable();
    listed.dedup();
    Ok(RemoteDraft { address, url, headers, bearer_variable, header_variables, listed, skipped })
}

/// `None` if the text, placeholders and all, would not parse as a URL.
fn host_of(url: &str) -> Option<&str> {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
    let host_and_port = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let host_length = match host_and_port.find(']') {
        Some(bracket) => bracket + 1,
        None => host_and_port.find(':').unwrap_or(host_and_port.len()),
    };
    let (host, port) = host_and_port.split_at(host_length);
    port.bytes().skip(1).all(|b| b.is_ascii_digit()).then_some(host)
}
