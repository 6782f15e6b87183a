//! Gives imported prompts a variable, for the clients that cannot prompt.

use std::collections::{HashMap, HashSet};

use crate::base::secrets::drop_secret_default;
use mcp_model::{Code, Diagnostic, Input, Manifest, Server};

/// Those of `inputs` that `manifest` uses and lacks, each with a variable for the clients that
/// cannot prompt.
pub(crate) fn give_variables<'i>(
    inputs: impl IntoIterator<Item = &'i Input>,
    manifest: &Manifest,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Input> {
    let mut new: Vec<Input> = Vec::new();
    let mut lacking: HashSet<&str> = manifest.servers.iter().flat_map(Server::inputs).collect();
    for known in &manifest.inputs {
        lacking.remove(known.id.as_str());
    }
    let mut taken: HashSet<String> =
        manifest.inputs.iter().filter_map(|known| known.env.clone()).collect();
    // Many ids can give one name, so the search for a free number goes on where it last stopped.
    let mut last_numbers: HashMap<String, usize> = HashMap::new();
    for input in inputs {
        if !lacking.remove(input.id.as_str()) {
            continue;
        }
        let mut input = input.clone();
        drop_secret_default(&mut input);
        if input.env.is_none() {
            let stem = Input::variable_for(&input.id);
            let number = last_numbers.entry(stem.clone()).or_insert(1);
            let mut name = stem.clone();
            while taken.contains(&name) {
                *number += 1;
                name = format!("{stem}_{number}");
            }
            input.env = Some(name);
            let message = format!(
                "the input `{}` is the variable {} in clients that cannot prompt",
                input.id,
                input.env.as_deref().unwrap_or_default()
            );
            diagnostics.push(Diagnostic::note(Code::INPUT_UNFILLED, message));
        }
        taken.extend(input.env.clone());
        new.push(input);
    }
    new
}
