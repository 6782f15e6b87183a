//! The support tables, from the profiles.

use mcp_env_translate::Template;
use mcp_model::Field;
use mcpsync_adapters_core::{Host, Os, Profile, Scope, TargetAdapter};

use super::table;

pub(crate) fn profiles() -> Vec<&'static Profile> {
    let mut profiles =
        [mcpsync_adapters_json::ALL, mcpsync_adapters_toml::ALL, mcpsync_adapters_yaml::ALL]
            .concat();
    profiles.sort_by_key(|profile| profile.id());
    profiles
}

fn or_dash(items: Vec<impl AsRef<str>>) -> String {
    if items.is_empty() {
        "–".into()
    } else {
        items.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(", ")
    }
}

pub(super) fn files() -> String {
    let row = |profile: &Profile| {
        let file = |scope, os| {
            let usual = profile
                .locate(scope, &Host::new(os, "~"))
                .into_iter()
                .find(|location| location.may_create_folder);
            usual.map_or("–".into(), |location| {
                format!("`{}`", location.path.as_str().replace('\\', "/"))
            })
        };
        let linux = file(Scope::User, Os::Linux);
        let others = [("macOS", Os::Macos), ("Windows", Os::Windows)]
            .map(|(name, os)| (name, file(Scope::User, os)));
        let differing: String = others
            .iter()
            .filter(|(_, path)| *path != linux)
            .map(|(name, path)| format!("<br>{name}: {path}"))
            .collect();
        [
            format!("`{}`", profile.id()),
            profile.name().into(),
            file(Scope::Project, Os::Linux),
            linux + &differing,
            or_dash(variables_that_move(profile)),
        ]
    };
    table(
        ["Id", "Client", "Project file", "User file", "Moved by"],
        profiles().into_iter().map(row),
    )
}

/// The client's own variables that move its files, found by noting which ones a `Host` looks up.
fn variables_that_move(profile: &Profile) -> Vec<String> {
    let names = std::cell::RefCell::new(Vec::new());
    let _ = Host::new(Os::Linux, "~").with_variables([profile], |name| {
        let is_standard = name.starts_with("XDG_") || name.ends_with("APPDATA");
        if !is_standard {
            names.borrow_mut().push(format!("`{name}`"));
        }
        None
    });
    names.into_inner()
}

pub(super) fn support() -> String {
    let row = |profile: &Profile| {
        let transports =
            profile.transports().into_iter().map(|transport| transport.as_str()).collect();
        [
            format!("`{}`", profile.id()),
            or_dash(transports),
            placeholders(profile),
            or_dash(profile.options()),
            match profile.tested_release() {
                Some(release) => format!("run, {release}"),
                None => profile.evidence().as_str().into(),
            },
        ]
    };
    table(
        ["Id", "Transports", "Its own placeholders", "Options", "Evidence"],
        profiles().into_iter().map(row),
    )
}

fn placeholders(profile: &Profile) -> String {
    let fields = [Field::Command, Field::Arg, Field::Env, Field::Url, Field::Header];
    let spell = |field, text: &str| {
        profile.dialect_of(field, Scope::User).write(&Template::parse(text)).ok()
    };
    let mut forms: Vec<_> = ["${V}", "${V:-d}", "${workspaceFolder}", "${userHome}", "${input:id}"]
        .iter()
        .filter_map(|text| fields.iter().rev().find_map(|field| spell(*field, text)))
        .map(|form| format!("`{form}`"))
        .collect();
    let places: Vec<_> = fields
        .iter()
        .filter(|field| spell(**field, "${V}").is_some())
        .map(Field::to_string)
        .collect();
    let only = if places.is_empty() || places.len() == fields.len() {
        String::new()
    } else {
        format!(" in {}", places.join(", "))
    };
    if forms.is_empty() && profile.can_send("Authorization", &"Bearer ${V}".into(), Scope::User) {
        forms.push("a bearer token's variable, by name".into());
    }
    let in_project =
        |field| profile.dialect_of(field, Scope::Project).write(&"${V}".into()).is_ok();
    let lost =
        fields.iter().filter(|field| spell(**field, "${V}").is_some() && !in_project(**field));
    let note = match lost.map(Field::to_string).collect::<Vec<_>>() {
        lost if lost.is_empty() => String::new(),
        lost if lost.len() == places.len() => "; user file only".to_owned(),
        lost => format!("; in a project, not in {}", lost.join(", ")),
    };
    or_dash(forms) + &only + &note
}
