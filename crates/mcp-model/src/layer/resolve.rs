//! Merges layers into one manifest, and decides what each kind of layer may set.

use std::collections::{HashMap, HashSet};

use super::inherit::Replacement;
use super::{File, Layer, LayerKind, Layers, Origins, ValuePath};
use crate::read::{Patch, Problem, Rules};
use crate::{
    AutoApprove, Code, Diagnostic, InvalidManifest, Manifest, Server, Severity, did_you_mean,
};

/// These warnings tell the user what a base tried to do, so a base's own `allow` cannot hide them.
const WARNINGS_ABOUT_BASES: [Code; 3] =
    [Code::APPROVAL_IGNORED, Code::RESERVED_PASSTHROUGH, Code::RESTRICTION_DROPPED];

const MOST_NAMES_COMPARED: usize = 200;

/// A manifest with its layers merged.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Resolved {
    /// What the layers say together.
    pub manifest: Manifest,
    /// The warnings from reading them, less those that the manifest allows.
    pub diagnostics: Vec<Diagnostic>,
    /// Where each value is written.
    pub origins: Origins,
    /// The personal layer's `targets`. They are among the manifest's, unless no lower layer has
    /// any: then they add to the clients that have a file, which only the caller knows.
    pub personal_targets: Vec<String>,
}

impl Layers {
    /// Merges the layers, from the lowest to the highest.
    ///
    /// - A server with a `command` or a `url` replaces a lower one of its name, and inherits
    ///   what restricts that one. An entry with neither patches the lower one.
    /// - An input or a variable replaces a lower one of its name.
    /// - `targets`, `launcher`, `use`, `session` and `dotenv` are inherited if they are not set.
    /// - The `systems` and the `policy` of all layers count.
    /// - A base's `autoApprove` and top-level `allow` are ignored.
    /// - The personal layer's `targets` add to the others.
    ///
    /// # Errors
    /// If any of the files is missing or invalid, or they form a cycle or a chain longer than 16.
    pub fn resolve(self) -> Result<Resolved, InvalidManifest> {
        let mut merger = Merger { has_several_layers: self.0.len() > 1, ..Merger::default() };
        let mut problems = self.0.iter().flat_map(|layer| &layer.problems);
        merger.may_lack_servers = problems.any(|(_, problem)| problem.is_error());
        for layer in self.0 {
            merger.add(layer);
        }
        merger.finish()
    }
}

/// The result of the layers that have been added so far.
#[derive(Default)]
struct Merger {
    has_several_layers: bool,
    /// A file or a server could not be read, so a patch may only seem to have no server.
    may_lack_servers: bool,
    /// Its servers are filled in at the end.
    manifest: Manifest,
    /// A server that is replaced leaves a `None`, so that the others keep their indexes.
    servers: Vec<Option<Server>>,
    /// The index of each name in `servers`. A single layer needs none, and leaves this empty.
    indexes: HashMap<String, usize>,
    origins: Origins,
    personal_targets: Vec<String>,
    diagnostics_by_layer: Vec<Vec<Diagnostic>>,
}

impl Merger {
    fn add(&mut self, layer: Layer) {
        let Layer { kind, file, rules, mut content, mut problems } = layer;
        let layer_index = self.origins.files.len();

        let layer_may_drop_filters = matches!(kind, LayerKind::Manifest | LayerKind::Personal)
            && (accepts_drop(&self.manifest.allow) || accepts_drop(&content.manifest.allow));

        let servers = std::mem::take(&mut content.manifest.servers);
        self.servers.reserve(servers.len());
        for mut server in servers {
            problems.extend(restrict(kind, &mut server, &Granted::default(), &file));
            if self.has_several_layers {
                let lower = self.indexes.get(&server.name).and_then(|at| self.servers[*at].take());
                if let Some(lower) = lower {
                    let may_drop_filters = layer_may_drop_filters || accepts_drop(&server.allow);
                    let mut new =
                        Replacement { server: &mut server, file: &file, may_drop_filters };
                    problems.extend(new.inherit_from(lower));
                }
                self.indexes.insert(server.name.clone(), self.servers.len());
                self.origins.layers_by_server.insert(server.name.clone(), vec![layer_index]);
            }
            self.servers.push(Some(server));
        }

        for patch in content.patches {
            let index = self.indexes.get(&patch.name);
            let Some(server) = index.and_then(|index| self.servers[*index].as_mut()) else {
                problems.extend(self.stray_patch(&patch, kind, &file, &rules));
                continue;
            };
            let granted =
                Granted { auto_approve: server.auto_approve.clone(), allow: server.allow.clone() };
            problems.extend(patch.apply(Some(server), &file.text, &rules));
            problems.extend(restrict(kind, server, &granted, &file));
            self.origins.layers_by_server.entry(patch.name).or_default().push(layer_index);
        }

        for policy in &mut content.manifest.policies {
            policy.file.clone_from(&file.path);
        }
        self.add_settings(kind, content.manifest);
        self.diagnostics_by_layer.push(file.diagnostics(problems));
        self.origins.files.push(file);
    }

    fn add_settings(&mut self, kind: LayerKind, settings: Manifest) {
        let merged = &mut self.manifest;
        match settings.targets {
            Some(targets) if kind.is_personal() => self.personal_targets = targets,
            Some(targets) => merged.targets = Some(targets),
            None => {}
        }
        merged.launcher = settings.launcher.or(merged.launcher);
        merged.groups_in_use = settings.groups_in_use.or(merged.groups_in_use.take());
        merged.session = settings.session.or(merged.session.take());
        merged.lazy = settings.lazy.or(merged.lazy);
        merged.dotenv = settings.dotenv.or(merged.dotenv.take());
        merged.systems.extend(settings.systems);
        merged.policies.extend(settings.policies);
        merged.variables.extend(settings.variables);
        merged.inputs.extend(settings.inputs);
        match kind {
            LayerKind::Base | LayerKind::PersonalBase => {}
            LayerKind::Manifest | LayerKind::Personal => merged.allow.extend(settings.allow),
        }
    }

    /// Reports a patch that has no server beneath it.
    fn stray_patch(
        &self,
        patch: &Patch,
        kind: LayerKind,
        file: &File,
        rules: &Rules,
    ) -> Vec<Problem> {
        if patch.may_be_comment() {
            return Vec::new();
        }
        let mut problems = patch.apply(None, &file.text, rules);
        // In a manifest an unknown key is the likelier cause, as `comand` is.
        if self.may_lack_servers || problems.iter().any(|(_, problem)| problem.is_error()) {
            return problems;
        }
        // The team may remove a server that one person has patched, and that must not stop them.
        let (severity, message) = if rules.is_strict && !kind.is_personal() {
            (Severity::Error, "it has neither `command` nor `url`, and patches no inherited server")
        } else {
            (Severity::Warning, "skipped, since it has neither `command` nor `url`")
        };
        // Comparing every stray name with every server would take long in a large file.
        let names = self.servers.iter().flatten().take(MOST_NAMES_COMPARED);
        let hint = did_you_mean(&patch.name, names.map(|server| server.name.as_str()))
            .unwrap_or_else(|| "add one of the two, or remove the entry".into());
        let diagnostic = Diagnostic::error(Code::TRANSPORT_UNKNOWN, message)
            .quoting(&[])
            .with_severity(severity)
            .with_server(&patch.name)
            .with_hint(hint);
        problems.push((patch.offset(), diagnostic));
        problems
    }

    fn finish(self) -> Result<Resolved, InvalidManifest> {
        let mut manifest = self.manifest;
        manifest.servers.reserve_exact(self.servers.len());
        manifest.servers.extend(self.servers.into_iter().flatten());
        if self.has_several_layers {
            keep_last_of_each_name(&mut manifest.variables, |variable| &variable.name);
            keep_last_of_each_name(&mut manifest.inputs, |input| &input.id);
        }
        if let Some(targets) = &mut manifest.targets {
            let lower: HashSet<_> = targets.iter().cloned().collect();
            targets.extend(self.personal_targets.iter().filter(|id| !lower.contains(*id)).cloned());
        }
        for index in 0..manifest.servers.len() {
            if manifest.leaves_out(&manifest.servers[index]) {
                manifest.servers[index].enabled = false;
            }
        }
        if let Some(session) = &manifest.session {
            for server in &mut manifest.servers {
                server.session.get_or_insert_with(|| session.clone());
            }
        }
        if manifest.lazy == Some(true) {
            for server in manifest
                .servers
                .iter_mut()
                .filter(|server| matches!(server.endpoint, crate::Endpoint::Stdio(_)))
            {
                server.lazy.get_or_insert(true);
            }
        }
        if let Some(files) = &manifest.dotenv {
            for server in &mut manifest.servers {
                server.dotenv.get_or_insert_with(|| files.clone());
            }
        }
        // The user's own file comes first, since that is the one that they can mend.
        let mut diagnostics: Vec<_> =
            self.diagnostics_by_layer.into_iter().rev().flatten().collect();
        manifest.drop_allowed(&mut diagnostics);
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(InvalidManifest(diagnostics));
        }
        Ok(Resolved {
            manifest,
            diagnostics,
            origins: self.origins,
            personal_targets: self.personal_targets,
        })
    }
}

impl LayerKind {
    fn is_personal(self) -> bool {
        matches!(self, Self::Personal | Self::PersonalBase)
    }
}

/// What the layers beneath a patch have given its server, of all that a base may not give.
#[derive(Default)]
struct Granted {
    auto_approve: AutoApprove,
    allow: Vec<String>,
}

/// Takes out of a server, which `file` has just defined or patched, what its kind may not set.
fn restrict(
    kind: LayerKind,
    server: &mut Server,
    granted: &Granted,
    file: &File,
) -> Option<Problem> {
    match kind {
        LayerKind::Manifest | LayerKind::Personal => None,
        LayerKind::Base | LayerKind::PersonalBase => {
            server.allow.retain(|allowed| {
                WARNINGS_ABOUT_BASES.iter().all(|code| code.as_str() != allowed)
                    || granted.allow.contains(allowed)
            });
            if server.auto_approve == AutoApprove::None
                || server.auto_approve == granted.auto_approve
            {
                return None;
            }
            server.auto_approve = granted.auto_approve.clone();
            let message = "`autoApprove` is ignored in a file that is pulled in by `extends`";
            let warning = Diagnostic::warning(Code::APPROVAL_IGNORED, message)
                .quoting(&[])
                .with_server(&server.name)
                .with_hint("set `autoApprove` for this server in your own manifest");
            let offset = file.offset_of(&ValuePath::in_server(&server.name, &["autoApprove"]));
            Some((offset.unwrap_or_default(), warning))
        }
    }
}

fn accepts_drop(allow: &[String]) -> bool {
    allow.iter().any(|code| code == Code::RESTRICTION_DROPPED.as_str())
}

fn keep_last_of_each_name<T>(items: &mut Vec<T>, name: impl Fn(&T) -> &String) {
    let mut seen = HashSet::new();
    items.reverse();
    items.retain(|item| seen.insert(name(item).clone()));
    items.reverse();
}
