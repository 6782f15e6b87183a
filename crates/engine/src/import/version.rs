//! One file's version of one server, with its secrets taken out.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use mcp_model::secret::{self, Lifted};
use mcp_model::{Code, Diagnostic, Endpoint, Manifest, Server};

use super::ImportOptions;
use super::disagreement::differing_keys;
use super::doubts::Doubts;
use super::mend::{Mended, is_about_literal_text, mend, split_command};
use super::notices::{self, Pasted};
use super::resolved::{Restored, restore_placeholders};
use crate::Source;
use crate::base::fingerprint::KeyRules;
use crate::base::records::Fingerprint;
use crate::base::records::{Both, Record, Records};
use crate::base::secrets::drop_secret_extras;
use crate::compare::Adoption;
use crate::read::entries::Found;
use crate::read::servers::Reading;

pub(super) struct Version<'a> {
    pub(super) reading: &'a Reading<'a>,
    pub(super) found: &'a Found,
    pub(super) server: Server,
    /// How many secrets were pasted into it.
    pub(super) pasted: usize,
    /// Whether its entry holds variables' values, for which `server` has the placeholders.
    holds_values: bool,
    /// Whether its entry has an edit that `server` lacks, since it may hold such a value.
    has_edit_left: bool,
    /// Whether its entry cannot work in its client. `server` is then what its author meant.
    pub(super) is_broken: bool,
}

/// The versions of one server.
pub(super) struct Group<'a> {
    pub(super) name: &'a str,
    pub(super) versions: Vec<&'a Version<'a>>,
    /// The client or file whose version the user chose for all.
    pub(super) choice: Option<&'a str>,
}

impl Group<'_> {
    pub(super) fn has_chosen(&self, version: &Version<'_>) -> bool {
        self.choice.is_some_and(|choice| version.reading.is_called(choice))
    }

    /// What a choice calls `version`: its client, unless that has several versions.
    pub(super) fn label_of<'v>(&self, version: &'v Version<'_>) -> &'v str {
        let of_client = self.versions.iter().filter(|other| other.client() == version.client());
        if of_client.count() > 1 { &version.reading.key } else { version.client() }
    }
}

impl Version<'_> {
    pub(super) fn client(&self) -> &'static str {
        self.reading.client()
    }

    /// `server` is what the manifest has for this version. `None` if the entry is not where the
    /// client looks, or if a sync would then overwrite an edit that the manifest lacks.
    pub(super) fn adoption<'s>(&'s self, server: &'s Server) -> Option<Adoption<'s>> {
        let Found { name, entry, is_in_place, .. } = self.found;
        (*is_in_place && !self.has_edit_left).then(|| Adoption {
            key: &self.reading.key,
            server: &server.name,
            name,
            entry,
            holds_secret: self.pasted > 0,
            holds_values: self.holds_values,
            is_broken: self.is_broken,
            is_exact: self.is_exactly(server),
        })
    }

    /// Whether the entry can stay as it is, now that the manifest has `server`.
    pub(super) fn is_exactly(&self, server: &Server) -> bool {
        let needs_session = server.session != self.server.session && !server.variables().is_empty();
        let mut differences = differing_keys(&server.to_json(), &self.server.to_json());
        // These two count only for a server that has variables.
        differences.retain(|key| !["session", "dotenv"].contains(key));
        self.pasted == 0
            && !self.holds_values
            && !self.is_broken
            && !needs_session
            && server.dotenv_in_use() == self.server.dotenv_in_use()
            && self.server.enabled == server.enabled
            && differences.is_empty()
    }
}

/// The versions that `readings` hold. Entries that `source` made are left out, since they say
/// nothing new.
pub(super) fn collect<'a>(
    import: &super::layer::LayerImport<'a>,
    source: &Source,
    doubts: &Doubts,
    secrets: &mut Vec<Lifted>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Version<'a>> {
    let super::layer::LayerImport { project, readings, records, options, .. } = *import;
    let index = source.manifest.index();
    let declared: Vec<_> =
        source.manifest.servers.iter().map(|server| index.without_prompts(server)).collect();
    let mut collector = Collector {
        records,
        options,
        doubts,
        all_variables: declared.iter().flat_map(Server::variables).collect(),
        lifter: secret::Lifter::new(secrets),
        reported_doubts: HashSet::new(),
    };
    if options.session.is_some() {
        let found = readings.iter().flat_map(|reading| &reading.servers);
        let in_files = found.filter_map(|found| found.imported.server.as_ref());
        collector.lifter.prepare_for_store(&options.stored, declared.iter().chain(in_files));
    }
    let mut versions = Vec::new();
    for reading in readings {
        let file = FileContext::of(reading, &declared, records);
        for found in reading.servers.iter().filter(|found| !file.is_generated(found, records)) {
            let mut server = found.imported.server.clone();
            let mended = file.mend(found, server.as_mut());
            let is_split = server.as_mut().is_some_and(split_command);
            for diagnostic in &found.imported.diagnostics {
                let is_settled = mended.settles(diagnostic)
                    || (is_split && diagnostic.code() == Code::COMMAND_LINE);
                if !is_settled {
                    diagnostics.push(diagnostic.clone().with_file(&reading.key));
                }
            }
            let Some(mut server) = server else { continue };
            if let Some(adapter) = reading.adapter {
                let declared = file.declared.get(found.name.as_str()).copied();
                project.make_portable(&mut server, adapter.profile(), declared);
            }
            let mut notices = Vec::new();
            if let Some(mut version) = collector.version_of(&file, found, server, &mut notices) {
                if !mended.fields.is_empty() {
                    version.is_broken = true;
                    notices.push(notices::placeholder_was_text(&mended.fields));
                }
                if is_split {
                    version.is_broken = true;
                    notices.push(notices::command_held_arguments());
                }
                versions.push(version);
            }
            for notice in notices {
                let notice = notice.with_server(&found.name).with_client(reading.client());
                diagnostics.push(notice.with_file(&reading.key));
            }
        }
    }
    versions
}

/// What is known of one file before its entries are looked at.
struct FileContext<'a, 's> {
    reading: &'a Reading<'a>,
    rules: KeyRules,
    /// The manifest's servers, by the names that their entries have here.
    declared: HashMap<Cow<'s, str>, &'s Server>,
    /// Whether `--secrets resolve` may have written to it.
    may_hold_values: bool,
}

impl<'a, 's> FileContext<'a, 's> {
    fn of(reading: &'a Reading<'a>, servers: &'s [Server], records: &Records) -> Self {
        let mut rules = KeyRules::default();
        let mut declared = HashMap::new();
        if let Some(adapter) = reading.adapter {
            rules = KeyRules::of(adapter.profile());
            for server in servers {
                declared.insert(adapter.profile().entry_name(&server.name), server);
            }
        }
        let may_hold_values = match records.of_file(&reading.key) {
            Both { machine: Some(own), .. } => own.entries.iter().any(Record::is_resolved),
            // A copy of the project's folder has no record on this machine.
            Both { machine: None, lock } => lock.is_some(),
        };
        Self { reading, rules, declared, may_hold_values }
    }

    fn mend(&self, found: &Found, server: Option<&mut Server>) -> Mended {
        match server {
            Some(server) if found.imported.diagnostics.iter().any(is_about_literal_text) => {
                mend(server, self.declared.get(found.name.as_str()).copied())
            }
            _ => Mended::default(),
        }
    }

    fn is_generated(&self, found: &Found, records: &Records) -> bool {
        let Both { machine, lock } = records.of_server(&self.reading.key, &found.name);
        self.declared.contains_key(found.name.as_str())
            && machine.iter().chain(lock).any(|record| {
                record.fingerprint
                    == Fingerprint::Hash(self.rules.fingerprint(&found.entry, record.keys()))
            })
    }
}

struct Collector<'c> {
    records: &'c Records,
    options: &'c ImportOptions,
    doubts: &'c Doubts,
    /// Every variable that the manifest uses.
    all_variables: HashSet<&'c str>,
    lifter: secret::Lifter<'c>,
    /// Several clients often have the same entry, and one warning serves them all.
    reported_doubts: HashSet<Diagnostic>,
}

impl Collector<'_> {
    /// `None` if the entry cannot become a server of the manifest.
    fn version_of<'a>(
        &mut self,
        file: &FileContext<'a, '_>,
        found: &'a Found,
        mut server: Server,
        notices: &mut Vec<Diagnostic>,
    ) -> Option<Version<'a>> {
        let reading = file.reading;
        // A line for a shell cannot be split, and the manifest would refuse it.
        if matches!(&server.endpoint, Endpoint::Stdio(stdio) if stdio.command_holds_arguments()) {
            let message = "skipped, since its `command` is a line that only a shell can run";
            let hint = format!(
                "it stays in {}; to import it, make `sh` the command, with `-c` and that line as its arguments",
                reading.key
            );
            notices.push(Diagnostic::warning(Code::NOT_IMPORTED, message).with_hint(hint));
            return None;
        }
        let restored = self.take_values_out(file, &mut server, notices)?;
        let secrets_before = self.lifter.lifted().len();
        let is_secret = |value: &str| self.doubts.is_secret(&reading.key, value);
        let variables = self.lifter.lift_with_doubts(&mut server, &is_secret);
        let secret_extras = drop_secret_extras(&mut server);
        if let Err(invalid) = Server::from_json(&found.name, &server.to_json()) {
            let warning =
                Diagnostic::warning(Code::NOT_IMPORTED, format!("skipped, since {invalid}"));
            notices.push(warning.with_hint(format!("it stays in {}", reading.key)));
            return None;
        }

        let unread = found.imported.unread_keys.iter().cloned();
        let (ignored, mut staying): (Vec<_>, Vec<_>) =
            unread.partition(|key| file.rules.is_written_launch_key(key));
        staying.extend(secret_extras);
        if !found.is_in_place && reading.is_a_clients_own {
            notices.push(notices::not_where_client_looks(&reading.key));
        }
        if !ignored.is_empty() {
            notices.push(notices::ignored_by_client(&ignored));
        }
        if !staying.is_empty() {
            notices.push(notices::left_in_client(&reading.key, &staying));
        }
        if let Some(doubt) = secret::doubts(&server)
            && self.reported_doubts.insert(doubt.clone())
        {
            notices.push(doubt);
        }
        if !variables.is_empty() {
            let new_secrets = &self.lifter.lifted()[secrets_before..];
            let differs_from_earlier =
                new_secrets.iter().any(|new| self.lifter.has_several_values(new.variable()));
            let pasted = Pasted { variables: &variables, differs_from_earlier };
            let stand_ins = new_secrets.iter().filter(|secret| secret.is_stand_in());
            let stand_ins: Vec<_> =
                stand_ins.map(|secret| notices::stand_in(secret.variable())).collect();
            if stand_ins.len() < variables.len() {
                notices.push(notices::pasted(&pasted, reading, self.options));
            }
            notices.extend(stand_ins);
        }
        Some(Version {
            reading,
            found,
            server,
            pasted: variables.len(),
            holds_values: restored.had_values,
            has_edit_left: !restored.not_taken.is_empty(),
            is_broken: found.imported.is_rejected,
        })
    }

    /// Puts placeholders back where `--secrets resolve` may have written values. `None` if the
    /// entry has such values, and the manifest no longer says where.
    fn take_values_out(
        &self,
        file: &FileContext<'_, '_>,
        server: &mut Server,
        notices: &mut Vec<Diagnostic>,
    ) -> Option<Restored> {
        let key = &file.reading.key;
        let declared = file.declared.get(server.name.as_str()).copied();
        let may_hold_values = match self.records.holds_values(key, &server.name) {
            Some(true) if declared.is_none() => {
                notices.push(notices::left_over_with_values(key));
                return None;
            }
            Some(holds_values) => holds_values,
            None => match self.records.of_server(key, &server.name).lock {
                [] => file.may_hold_values,
                // A record with no hash says that the secret there was pasted.
                locked => {
                    locked.iter().all(|record| record.fingerprint != Fingerprint::HoldsSecret)
                }
            },
        };
        if !may_hold_values {
            return Some(Restored::default());
        }
        let restored = restore_placeholders(server, declared, &self.all_variables);
        if !restored.not_taken.is_empty() {
            notices.push(notices::edit_beside_values(key, &restored.not_taken));
        }
        Some(restored)
    }
}

/// By name, in the order first seen. An entry under a client's substitute for a name joins that
/// name.
pub(super) fn groups<'a>(
    versions: &'a [Version<'a>],
    manifest: &'a Manifest,
    options: &'a ImportOptions,
) -> Vec<Group<'a>> {
    let choices: HashMap<_, _> =
        options.choices.iter().map(|(server, file)| (&**server, &**file)).collect();
    let mut all_names: Vec<_> = manifest.servers.iter().map(|server| &*server.name).collect();
    all_names.extend(versions.iter().map(|version| &*version.server.name));
    let mut substitutes_by_client = HashMap::new();
    let mut places = HashMap::new();
    let mut groups: Vec<Group<'a>> = Vec::new();
    for version in versions {
        let substitutes = substitutes_by_client
            .entry(version.client())
            .or_insert_with(|| substitute_names(version.reading, &all_names));
        let name = substitutes.get(&version.server.name).copied().unwrap_or(&version.server.name);
        let place = *places.entry(name).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.versions.push(version),
            None => groups.push(Group {
                name,
                versions: vec![version],
                choice: choices.get(name).copied(),
            }),
        }
    }
    groups
}

/// Those of `names` that the file's client refuses, by the name that it gets in their place.
fn substitute_names<'a>(reading: &Reading<'_>, names: &[&'a str]) -> HashMap<String, &'a str> {
    let mut substitutes = HashMap::new();
    if let Some(adapter) = reading.adapter {
        for name in names {
            let substitute = adapter.profile().entry_name(name);
            if substitute != *name {
                substitutes.insert(substitute.into_owned(), *name);
            }
        }
    }
    substitutes
}
