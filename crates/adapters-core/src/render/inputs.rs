//! Placeholders that depend on the client or the scope: prompts and the home folder.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use mcp_env_translate::{Part, Template};
use mcp_model::{Code, Field, Input, Server};
use serde_json::Value;

use super::Notes;
use super::readers::Readers;
use crate::keypath::Entry;
use crate::{Context, Profile, Scope};

/// Replaces a prompt where nothing can prompt, and the home folder where it may be written.
pub(super) fn settle(
    server: &mut Cow<'_, Server>,
    readers: Readers<'_>,
    context: &Context<'_>,
    notes: &mut Notes<'_>,
) {
    if !server.any_template(|template| {
        template.contains(|part| matches!(part, Part::Input(_) | Part::UserHome))
    }) {
        return;
    }
    let prompts = readers.all().all(|reader| reader.inputs_container.is_some());
    let has_name_for_home = readers.spell(Field::Arg, &Part::UserHome.into()).is_ok();
    let home = context.home.filter(|_| context.scope == Scope::User && !has_name_for_home);
    let declared = declared_inputs(server, context);
    server.to_mut().for_each_template_mut(|_, _, template| {
        *template = template.replace(&mut |part| match part {
            Part::UserHome => home.map(Template::literal),
            Part::Input(_) if prompts => None,
            Part::Input(id) => {
                Some(match declared.get(id.as_str()).and_then(|input| input.env.clone()) {
                    Some(variable) => Part::Variable(variable).into(),
                    None => {
                        for reader in readers.all() {
                            let message = format!(
                                "it cannot prompt, so the server gets the text `${{input:{id}}}`"
                            );
                            notes.warn(
                                reader,
                                Code::INPUT_UNFILLED,
                                message,
                                "give that item of `inputs` an `env` variable",
                            );
                        }
                        Template::literal(format!("${{input:{id}}}"))
                    }
                })
            }
            _ => None,
        });
    });
}

/// The declared inputs that the server refers to, by id.
fn declared_inputs<'a>(server: &Server, context: &Context<'a>) -> HashMap<&'a str, &'a Input> {
    let used = server.inputs();
    let mut declared = HashMap::new();
    if !used.is_empty() {
        for input in context.inputs {
            if used.binary_search(&input.id.as_str()).is_ok() {
                declared.entry(input.id.as_str()).or_insert(input);
            }
        }
    }
    declared
}

/// The prompts that the server refers to, as the client declares them.
pub(super) fn prompts(
    profile: &Profile,
    server: &Server,
    context: &Context<'_>,
) -> Vec<(String, Value)> {
    let mut prompts: Vec<(String, Value)> = Vec::new();
    if profile.inputs_container.is_none() {
        return prompts;
    }
    let declared = declared_inputs(server, context);
    let mut seen = HashSet::new();
    server.for_each_template(|_, _, template| {
        template.walk(&mut |part| {
            if let Part::Input(id) = part
                && seen.insert(id)
            {
                let mut prompt = Entry::from_iter([
                    ("type".into(), "promptString".into()),
                    ("id".into(), id.as_str().into()),
                ]);
                if let Some(input) = declared.get(id.as_str()) {
                    prompt.extend(input.prompt.clone());
                }
                prompts.push((id.clone(), prompt.into()));
            }
        });
    });
    prompts
}
