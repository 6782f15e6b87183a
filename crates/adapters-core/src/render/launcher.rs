//! An entry that starts `sh`, and how either launcher gets its variables from the client.

use std::collections::HashMap;

use mcp_env_translate::{Part, Template};
use mcp_model::secret::is_secret_name;
use mcp_model::{Field, Invocation, Stdio};

use super::draft::StdioDraft;
use super::readers::{Obstacle, Readers};
use crate::sh::{self, Alias, Root};
use crate::{Context, Environment, Profile, Rung, Scope, Trap};

/// The variable that says where sessions and runtimes are.
pub(crate) const DATA_HOME: &str = "XDG_DATA_HOME";
/// What even a client that passes on no environment passes on.
const BASIC_VARIABLES: &[&str] = &["HOME", "PATH", "USER", "LOGNAME", "SHELL"];

pub(super) fn sh(
    stdio: &Stdio,
    readers: Readers<'_>,
    context: &Context<'_>,
) -> Result<(StdioDraft, Handover), Obstacle> {
    let client = readers.primary;
    let mut stdio = stdio.clone();
    let mut draft = StdioDraft { command: "sh".into(), ..StdioDraft::default() };
    let variables = sh::variables(&stdio);
    keep_plain_env(&mut stdio, &variables, readers, &mut draft);
    let mut answers = Answers::default();
    for template in sh::templates_mut(&mut stdio) {
        *template = answers.replace_prompts(template);
    }
    answers.forward(readers, &mut draft)?;
    let handover = Handover::arrange(&variables, &[], Rung::Sh, readers, &mut draft)?;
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
    Ok((draft, handover))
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
pub(super) struct Handover {
    aliases: Vec<Alias>,
    /// The variables that the client is known to keep from the launcher.
    pub(super) withheld: Vec<String>,
    /// The variables that the launcher gets only if it inherits them.
    pub(super) inherited: Vec<String>,
}

impl Handover {
    /// Makes the client pass `variables` on, or their `values` where those are given.
    pub(super) fn arrange(
        variables: &[String],
        values: &[(String, String)],
        launcher: Rung,
        readers: Readers<'_>,
        draft: &mut StdioDraft,
    ) -> Result<Self, Obstacle> {
        let mut handover = Self::default();
        let client = readers.primary;
        let values: HashMap<_, _> = values.iter().map(|(name, value)| (name, value)).collect();
        for name in variables.iter().filter(|name| !["HOME", "PATH"].contains(&name.as_str())) {
            if let Some(value) = values.get(name) {
                draft.env.insert(name.clone(), readers.spell_text(Field::Env, *value)?.into());
                continue;
            }
            let variable = Template::from(Part::Variable(name.clone()));
            let alias = || format!("{}{name}", Invocation::ALIAS_PREFIX);
            match environment_of(readers) {
                Environment::Inherited | Environment::Unknown => {
                    handover.inherited.push(name.clone());
                }
                Environment::Withheld if BASIC_VARIABLES.contains(&name.as_str()) => {}
                Environment::Withheld => handover.withheld.push(name.clone()),
                Environment::Listed(_) => draft.listed.push(name.clone()),
                Environment::Referenced if client.has(Trap::UnsetStopsServer) => {
                    // The variable may be optional, or in the user's store, so the launcher
                    // decides.
                    let or_empty = Part::VariableOr(name.clone(), Box::default());
                    let reference = readers.spell(Field::Env, &or_empty.into())?;
                    draft.env.insert(name.clone(), reference.into());
                }
                Environment::Referenced if client.spares_variable(name, launcher) => {
                    draft.env.insert(alias(), readers.spell(Field::Env, &variable)?.into());
                    handover.aliases.push(Alias::Spare { name: name.clone() });
                }
                Environment::Referenced => {
                    draft.env.insert(name.clone(), readers.spell(Field::Env, &variable)?.into());
                }
                Environment::MaybeReferenced => {
                    // A reader that does not expand the reference does no harm under an alias.
                    let alone = readers.primary_alone();
                    let text = match alone.spell(Field::Env, &variable) {
                        Ok(text) => text,
                        // The client has a syntax for variables, but not for this name.
                        Err(_) if alone.spell(Field::Env, &"${NAME}".into()).is_ok() => {
                            handover.withheld.push(name.clone());
                            continue;
                        }
                        // Two programs may share the file, of which only one expands references.
                        // The profile then promises no syntax, so the commonest one is tried.
                        Err(_) => format!("${{env:{name}}}"),
                    };
                    draft.env.insert(alias(), text.clone().into());
                    let name = name.clone();
                    handover.aliases.push(Alias::UnlessUnfilled { name, unfilled: text });
                }
            }
        }
        Ok(handover)
    }
}

/// The way of passing variables on that serves every reader of the file.
fn environment_of(readers: Readers<'_>) -> Environment {
    let needs_reference = |reader: &&Profile| {
        matches!(reader.environment, Environment::Referenced | Environment::MaybeReferenced)
    };
    match readers.primary.environment {
        Environment::Inherited if readers.others.iter().any(needs_reference) => {
            Environment::MaybeReferenced
        }
        own => own,
    }
}

impl Profile {
    /// Whether a launcher takes this variable as it inherits it, because the client would cut the
    /// copy in `env` at a `$`. A script does so only for a password, where a `$` is to be expected,
    /// so that ordinary entries stay short.
    #[doc(hidden)]
    pub fn spares_variable(&self, name: &str, launcher: Rung) -> bool {
        self.has(Trap::CutsValueAtDollar)
            && self.lets_inherit(name)
            && (launcher == Rung::Mcpsync || (launcher == Rung::Sh && is_secret_name(name)))
    }
}
