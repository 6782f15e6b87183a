//! An entry that starts `sh`, and how either launcher gets its variables from the client.

use std::collections::HashMap;

use mcp_env_translate::{Part, Template};
use mcp_model::{Code, Field, Invocation, Stdio};

use super::draft::StdioDraft;
use super::readers::{Obstacle, Readers};
use super::warnings::{USE_SESSION, Warnings};
use crate::sh::{self, Root};
use crate::{Context, Environment, Scope, Trap};

/// The variable that says where sessions and runtimes are.
pub(crate) const DATA_HOME: &str = "XDG_DATA_HOME";
/// What even a client that passes on no environment passes on.
const BASIC_VARIABLES: &[&str] = &["HOME", "PATH", "USER", "LOGNAME", "SHELL"];

pub(super) fn sh(
    stdio: &Stdio,
    readers: Readers<'_>,
    context: &Context<'_>,
    warnings: &mut Warnings<'_>,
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
        *template = answers.replace_prompts(template);
    }
    answers.forward(readers, &mut draft)?;
    let handover = Handover::arrange(&variables, &[], readers, &mut draft)?;
    if stdio.runtime.is_some() {
        list_data_home(&variables, &mut draft);
    }

    let root_placeholder = readers.spell(Field::Arg, &Part::WorkspaceFolder.into()).ok();
    let root = match (&root_placeholder, context.scope) {
        (Some(_), _) => Root::FirstArgument,
        (None, Scope::Project) => Root::Above(context.root_marker),
        (None, Scope::User) => Root::Repository,
    };
    let empty_is_unset =
        matches!(client.environment, Environment::Referenced | Environment::MaybeReferenced);
    let style = sh::Style { root, empty_is_unset, aliases: &handover.aliases };
    let Some(script) = sh::write(&stdio, &style) else {
        return Err(Obstacle::Habit(
            client.id,
            "needs a launcher, and `sh` cannot carry this server's command or variable names",
        ));
    };
    draft.args = vec!["-c".into(), readers.spell_text(Field::Arg, script.text)?];
    if script.uses_root {
        draft.args.extend(root_placeholder);
    }
    handover.warn(readers, warnings);
    Ok(draft)
}

/// Asks the client to pass `DATA_HOME` on, unless it is among the server's own `variables`.
pub(super) fn list_data_home(variables: &[String], draft: &mut StdioDraft) {
    if variables.iter().all(|name| name != DATA_HOME) {
        draft.listed.push(DATA_HOME.to_owned());
    }
}

/// Moves each literal value that the launcher need not set from `stdio` to the entry's own `env`,
/// where people look for it.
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
        let Some(text) = value.as_literal() else { return true };
        let is_plain = sh::passes_through(key)
            && variables.binary_search(key).is_err()
            && readers.spell(Field::Env, value).is_ok_and(|spelled| spelled == text);
        if is_plain {
            draft.env.insert(key.clone(), text.into());
        }
        !is_plain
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
    pub(super) fn replace_prompts(&mut self, template: &Template) -> Template {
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
    /// The variables that go under an alias, each with the text that arrives if the client does
    /// not expand the reference.
    aliases: Vec<(String, String)>,
    /// The variables that the client does not pass on, or may not.
    missing: Vec<&'a str>,
    /// The variables that the launcher simply inherits.
    inherited: Vec<&'a str>,
}

impl<'a> Handover<'a> {
    /// Makes the client pass `variables` on, or their `values` where those are given.
    pub(super) fn arrange(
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
                Environment::Inherited => handover.inherited.push(name),
                Environment::Withheld if BASIC_VARIABLES.contains(&name.as_str()) => {}
                Environment::Listed(_) => draft.listed.push(name.clone()),
                Environment::Referenced if readers.primary.has(Trap::UnsetStopsServer) => {
                    // The variable may be optional, or in the user's store, so the launcher
                    // decides.
                    let or_empty = Part::VariableOr(name.clone(), Box::default());
                    draft
                        .env
                        .insert(name.clone(), readers.spell(Field::Env, &or_empty.into())?.into());
                }
                Environment::Referenced => {
                    draft.env.insert(name.clone(), reference()?.into());
                }
                // The client has a syntax for variables, but not for this name.
                Environment::MaybeReferenced
                    if reference().is_err()
                        && readers.spell(Field::Env, &"${NAME}".into()).is_ok() =>
                {
                    handover.missing.push(name);
                }
                Environment::MaybeReferenced => {
                    // Two programs may share the file, of which only one expands references. The
                    // profile then promises no syntax, so the commonest one is tried.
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

    pub(super) fn warn(&self, readers: Readers<'_>, warnings: &mut Warnings<'_>) {
        let client = readers.primary;
        // The entry relies on its first reader's environment, which the others may keep back.
        if client.environment == Environment::Inherited && !self.inherited.is_empty() {
            let names = self.inherited.join(", ");
            for other in
                readers.others.iter().filter(|other| other.environment != client.environment)
            {
                let message = format!("{} may not pass {names} on to the launcher", other.id);
                warnings.warn(other, Code::ENVIRONMENT_UNKNOWN, message, USE_SESSION);
            }
        }
        if self.missing.is_empty() {
            return;
        }
        let names = self.missing.join(", ");
        let message = match client.environment {
            Environment::Withheld => {
                format!("{} does not pass {names} on, so only a session can supply that", client.id)
            }
            _ => format!("it is not known whether {} passes {names} on to the launcher", client.id),
        };
        warnings.warn(client, Code::ENVIRONMENT_UNKNOWN, message, USE_SESSION);
    }
}
