//! Merges layers into one manifest, and decides what each kind of layer may set.

use std::collections::{HashMap, HashSet};

use super::{File, Layer, LayerKind, Layers, Origins, ValuePath};
use crate::read::Problem;
use crate::{AutoApprove, Code, Diagnostic, InvalidManifest, Manifest, Server};

/// These warnings tell the user what a base tried to do, so a base's own `allow` cannot hide them.
const WARNINGS_ABOUT_BASES: [Code; 3] =
    [Code::APPROVAL_IGNORED, Code::RESERVED_PASSTHROUGH, Code::RESTRICTION_DROPPED];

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
    /// The personal layer's `targets`. They are among the manifest's, unless no lower layer has any:
    /// then they add to the clients that have a file, which only the caller knows.
    pub personal_targets: Vec<String>,
}

impl Layers {
    /// Merges the layers, from the lowest to the highest.
    ///
    /// - A server with a `command` or a `url` replaces a lower one of its name. An entry with
    ///   neither patches the lower one.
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
        let Layer { kind, file, folder, mut content, mut problems } = layer;
        let layer_index = self.origins.files.len();

        let servers = std::mem::take(&mut content.manifest.servers);
        self.servers.reserve(servers.len());
        for mut server in servers {
            problems.extend(restrict(kind, &mut server, &Granted::default(), &file));
            if self.has_several_layers {
                problems.extend(self.remove_replaced(&server, &file));
                self.indexes.insert(server.name.clone(), self.servers.len());
                self.origins.layers_by_server.insert(server.name.clone(), vec![layer_index]);
            }
            self.servers.push(Some(server));
        }

        for patch in content.patches {
            let index = self.indexes.get(&patch.name);
            let Some(server) = index.and_then(|index| self.servers[*index].as_mut()) else {
                problems.extend(patch.apply(None, &file.text, &folder));
                continue;
            };
            let granted =
                Granted { auto_approve: server.auto_approve.clone(), allow: server.allow.clone() };
            problems.extend(patch.apply(Some(server), &file.text, &folder));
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

    /// Takes out the lower server that `server` replaces, and warns if that hid more tools.
    fn remove_replaced(&mut self, server: &Server, file: &File) -> Option<Problem> {
        let lower = self.servers[*self.indexes.get(&server.name)?].take()?;
        let key = dropped_restriction(&lower, server)?;
        let lower_file = self.origins.file_of(&ValuePath::in_server(&server.name, &[key]))?;
        let message = format!(
            "it replaces an inherited server, and offers tools that `{key}` in {lower_file} hides"
        );
        let warning = Diagnostic::warning(Code::RESTRICTION_DROPPED, message)
            .with_server(&server.name)
            .with_hint(format!(
                "repeat `{key}` here, or leave out `command` and `url` to patch that server"
            ));
        let offset = file.offset_of(&ValuePath::in_server(&server.name, &[]));
        Some((offset.unwrap_or_default(), warning))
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
                .with_server(&server.name)
                .with_hint("set `autoApprove` for this server in your own manifest");
            let offset = file.offset_of(&ValuePath::in_server(&server.name, &["autoApprove"]));
            Some((offset.unwrap_or_default(), warning))
        }
    }
}

/// The key by which `lower` hides a tool that `higher` offers.
fn dropped_restriction(lower: &Server, higher: &Server) -> Option<&'static str> {
    // A pattern is taken for a tool of that name, which any wider pattern covers too.
    let mut offered = higher.enabled_tools.iter().flatten().filter(|tool| higher.offers_tool(tool));
    let is_allowed = |allowed: &[String], tool: &String| {
        allowed.iter().any(|pattern| crate::matches_pattern(pattern, tool))
    };
    if let Some(allowed) = &lower.enabled_tools
        && (higher.enabled_tools.is_none() || !offered.all(|tool| is_allowed(allowed, tool)))
    {
        return Some("enabledTools");
    }
    let mut named = lower.disabled_tools.iter().chain(higher.enabled_tools.iter().flatten());
    named
        .any(|tool| higher.offers_tool(tool) && is_allowed(&lower.disabled_tools, tool))
        .then_some("disabledTools")
}

fn keep_last_of_each_name<T>(items: &mut Vec<T>, name: impl Fn(&T) -> &String) {
    let mut seen = HashSet::new();
    items.reverse();
    items.retain(|item| seen.insert(name(item).clone()));
    items.reverse();
}
