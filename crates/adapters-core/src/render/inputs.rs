//! Placeholders that depend on the client or the scope: prompts and the home folder.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use mcp_env_translate::{Part, Template};
use mcp_model::{Code, Field, Input, Launcher, Server};
use serde_json::Value;

use super::readers::Readers;
use super::warnings::Warnings;
use crate::keypath::Entry;
use crate::{Context, Scope};

/// Replaces the placeholders that the readers cannot fill: a prompt with its input's
/// variable, and the home folder with its path. That path is written only in the user's files.
pub(super) fn replace_unsupported(
    server: &mut Cow<'_, Server>,
    readers: Readers<'_>,
    context: &Context<'_>,
    warnings: &mut Warnings<'_>,
) {
    let is_input_or_home = |part: &Part| matches!(part, Part::Input(_) | Part::UserHome);
    if !server.any_template(|template| template.contains(is_input_or_home)) {
        return;
    }
    let all_can_prompt = readers.all().all(|reader| reader.inputs_container.is_some());
    let has_home_placeholder = readers.spell(Field::Arg, &Part::UserHome.into()).is_ok();
    let writes_home_path = context.scope == Scope::User && !has_home_placeholder;
    let declared = declared_inputs(server, context);
    server.to_mut().for_each_template_mut(|_, _, template| {
        *template = template.replace(&mut |part| match part {
            Part::UserHome if writes_home_path => context.home.map(Template::literal),
            Part::Input(id) if !all_can_prompt => {
                let input = declared.get(id.as_str()).copied();
                Some(substitute_for_prompt(id, input, context.launcher, readers, warnings))
            }
            _ => None,
        });
    });
}

/// The input's variable. With no launcher, an input that names none stays as text, with a warning.
fn substitute_for_prompt(
    id: &str,
    input: Option<&Input>,
    launcher: Launcher,
    readers: Readers<'_>,
    warnings: &mut Warnings<'_>,
) -> Template {
    if let Some(variable) = input.and_then(|input| input.env.clone()) {
        return Part::Variable(variable).into();
    }
    if launcher != Launcher::None {
        return Part::Variable(Input::variable_for(id)).into();
    }
    let text = format!("${{input:{id}}}");
    for reader in readers.served() {
        let message = format!("it cannot prompt, so the server gets the text `{text}`");
        let hint = "give that item of `inputs` an `env` variable";
        warnings.warn(reader.id, Code::INPUT_UNFILLED, message, hint);
    }
    Template::literal(text)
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
    server: &Server,
    readers: Readers<'_>,
    context: &Context<'_>,
) -> Vec<(String, Value)> {
    let mut prompts: Vec<(String, Value)> = Vec::new();
    if readers.primary.inputs_container.is_none() {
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
                // VS Code stops every server that uses a prompt without one.
                prompt.entry("description").or_insert(id.as_str().into());
                prompts.push((id.clone(), prompt.into()));
            }
        });
    });
    prompts
}
