//! The second rung: an entry that starts a launcher, and hands it its variables by name.

use std::collections::HashMap;

use mcp_env_translate::{Part, Template};
use mcp_model::{Code, Field, Invocation, Stdio};

use super::draft::StdioDraft;
use super::readers::{Obstacle, Readers};
use super::{Notes, USE_SESSION};
use crate::sh::{self, Root};
use crate::{Context, Environment, Profile, Scope, Trap};

/// It says where sessions and runtimes are.
pub(crate) const DATA_HOME: &str = "XDG_DATA_HOME";
/// What even a client that passes on no environment passes on.
const BASIC_VARIABLES: &[&str] = &["HOME", "PATH", "USER", "LOGNAME", "SHELL"];

pub(super) fn sh(
    stdio: &Stdio,
    readers: Readers<'_>,
    context: &Context<'_>,
    notes: &mut Notes<'_>,
) -> Result<StdioDraft, Obstacle> {
    let client = readers.primary;
    let mut stdio = stdio.clone();
    let mut draft = StdioDraft { command: "sh".into(), ..StdioDraft::default() };
    let variables = sh::variables(&stdio);
    if client.environment == Environment::Withheld
        && !variables.iter().all(|name| BASIC_VARIABLES.contains(&name.as_str()))
    {
        return Err(Obstacle::Habit(client.id, "passes none of your variables to a server"));
    }
    keep_plain_env(&mut stdio, &variables, readers, &mut draft);
    let mut answers = Answers::default();
    for template in sh::templates_mut(&mut stdio) {
        *template = answers.carry(template);
    }
    answers.forward(readers, &mut draft)?;
    let handover = Handover::of(&variables, &[], readers, &mut draft)?;
    if stdio.runtime.is_some() {
        list_data_home(&variables, &mut draft);
    }

    let named_root = readers.spell(Field::Arg, &Part::WorkspaceFolder.into()).ok();
    let root = match (&named_root, context.scope) {
        (Some(_), _) => Root::FirstArgument,
        (None, Scope::Project) => Root::Above(context.root_marker),
        (None, Scope::User) => Root::Repository,
    };
    let empty_is_unset =
        matches!(client.environment, Environment::Referenced | Environment::MaybeReferenced);
    let script = sh::write(&stdio, &sh::Style { root, empty_is_unset, aliases: &handover.aliases })
        .ok_or(Obstacle::Habit(
            client.id,
            "needs a launcher, and `sh` cannot carry this server's command or variable names",
        ))?;
    draft.args = vec!["-c".into(), readers.spell_text(Field::Arg, script.text)?];
    draft.args.extend(named_root.filter(|_| script.uses_root));
    handover.warn(client, notes);
    Ok(draft)
}

/// If it is among the server's own `variables`, it is handed over already.
pub(super) fn list_data_home(variables: &[String], draft: &mut StdioDraft) {
    if variables.iter().all(|name| name != DATA_HOME) {
        draft.listed.push(DATA_HOME.to_owned());
    }
}

/// Leaves in the entry's own `env`, where people look for it, whatever the script need not set.
/// `variables` are sorted.
pub(super) fn keep_plain_env(
    stdio: &mut Stdio,
    variables: &[String],
    readers: Readers<'_>,
    draft: &mut StdioDraft,
) {
    if readers.all().any(|reader| reader.has(Trap::InheritedBeatsEnv)) {
        return;
    }
    stdio.env.retain(|(key, value)| {
        let plain = value.as_literal().filter(|text| {
            sh::passes_through(key)
                && variables.binary_search(key).is_err()
                && readers.spell(Field::Env, value).is_ok_and(|spelled| spelled == *text)
        });
        draft.env.extend(plain.map(|text| (key.clone(), text.into())));
        plain.is_none()
    });
}

/// The prompts whose answers a launcher gets in numbered variables.
#[derive(Default)]
pub(super) struct Answers {
    /// In the order of their first use.
    ids: Vec<String>,
    /// By id, counted from 1.
    numbers: HashMap<String, usize>,
}

impl Answers {
    /// Replaces each prompt with the variable that carries its answer.
    pub(super) fn carry(&mut self, template: &Template) -> Template {
        template.replace(&mut |part| {
            let Part::Input(id) = part else { return None };
            let number = self.numbers.entry(id.clone()).or_insert_with(|| {
                self.ids.push(id.clone());
                self.ids.len()
            });
            Some(Part::Variable(format!("{}{number}", Invocation::INPUT_PREFIX)).into())
        })
    }

    /// Makes the client put each answer into its variable.
    pub(super) fn forward(
        &self,
        readers: Readers<'_>,
        draft: &mut StdioDraft,
    ) -> Result<(), Obstacle> {
        for (index, id) in self.ids.iter().enumerate() {
            let reference = readers.spell(Field::Env, &Part::Input(id.clone()).into())?;
            draft
                .env
                .insert(format!("{}{}", Invocation::INPUT_PREFIX, index + 1), reference.into());
        }
        Ok(())
    }
}

/// How a launcher gets its variables from the client.
#[derive(Default)]
pub(super) struct Handover<'a> {
    /// Those that go under an alias, each with the text that arrives if the client does not fill it.
    aliases: Vec<(String, String)>,
    /// Those that the client does not pass on, or may not.
    missing: Vec<&'a str>,
}

impl<'a> Handover<'a> {
    /// Makes the client pass `variables` on, or their `values` where those are given.
    pub(super) fn of(
        variables: &'a [String],
        values: &[(String, String)],
        readers: Readers<'_>,
        draft: &mut StdioDraft,
    ) -> Result<Self, Obstacle> {
        let mut handover = Self::default();
        let values: HashMap<_, _> = values.iter().map(|(name, value)| (name, value)).collect();
        for name in variables.iter().filter(|name| !["HOME", "PATH"].contains(&name.as_str())) {
            if let Some(value) = values.get(name) {
                draft.env.insert(name.clone(), readers.spell_text(Field::Env, *value)?.into());
                continue;
            }
            let reference = || readers.spell(Field::Env, &Part::Variable(name.clone()).into());
            match readers.primary.environment {
                Environment::Inherited => {}
                Environment::Withheld if BASIC_VARIABLES.contains(&name.as_str()) => {}
                Environment::Listed(_) => draft.listed.push(name.clone()),
                Environment::Referenced => {
                    drop(draft.env.insert(name.clone(), reference()?.into()))
                }
                Environment::MaybeReferenced => {
                    // A profile with this environment may expand nothing for certain, as one of two programs does.
                    let text = reference().unwrap_or_else(|_| format!("${{env:{name}}}"));
                    draft
                        .env
                        .insert(format!("{}{name}", Invocation::ALIAS_PREFIX), text.clone().into());
                    handover.aliases.push((name.clone(), text));
                }
                Environment::Unknown | Environment::Withheld => handover.missing.push(name),
            }
        }
        Ok(handover)
    }

    pub(super) fn warn(&self, client: &Profile, notes: &mut Notes<'_>) {
        let names = self.missing.join(", ");
        let message = match client.environment {
            _ if names.is_empty() => return,
            Environment::Withheld => {
                format!("{} does not pass {names} on, so only a session can supply that", client.id)
            }
            _ => format!("it is not known whether {} passes {names} on to the launcher", client.id),
        };
        notes.warn(client, Code::ENVIRONMENT_UNKNOWN, message, USE_SESSION);
    }
}
