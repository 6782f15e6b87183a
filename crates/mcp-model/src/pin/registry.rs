//! The settings by which a project sends npm or uv to another registry.
//!
//! Each is returned as the environment variable that says the same. No other setting is taken over,
//! so a project can neither make these tools run a program nor give them a user's credentials.

use mcp_env_translate::Template;

use super::Ecosystem;

const UV_ADDRESSES: [&str; 4] =
    ["UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"];
/// The ends of the names of settings that have no say in which package is taken.
const HARMLESS: &str = "_yes _loglevel _fund _audit _update_notifier _prefer_offline _prefer_online :_authtoken \
    _username _password _native_tls _http_timeout _no_progress _link_mode _no_cache";

/// The registries that a server's `env` names.
///
/// # Errors
/// Why the registry is not certain: it has a placeholder, or another of the tool's settings is changed.
pub fn in_env(
    ecosystem: Ecosystem,
    env: &[(String, Template)],
) -> Result<Vec<(String, String)>, String> {
    let prefixes: &[&str] = match ecosystem {
        Ecosystem::Npm => &["npm_config_", "pnpm_config_", "bun_config_", "yarn_"],
        Ecosystem::Pypi => &["uv_"],
    };
    let mut settings = Vec::new();
    for (key, value) in env {
        let name = key.to_lowercase();
        if !prefixes.iter().any(|prefix| name.starts_with(prefix))
            || HARMLESS.split(' ').any(|end| name.ends_with(end))
        {
            continue;
        }
        let is_npm_address = name.strip_prefix("npm_config_").is_some_and(is_registry_key);
        if !is_npm_address && !UV_ADDRESSES.contains(&key.as_str()) {
            return Err(format!(
                "{} in its `env` may change which package is taken",
                key.escape_debug()
            ));
        }
        // uv sends the user's password for an index to whatever address has that index's name.
        let addresses =
            value.as_literal().filter(|list| list.split_whitespace().all(is_plain_address));
        let addresses =
            addresses.ok_or_else(|| format!("{key} in its `env` is not a plain address"))?;
        settings.push((if is_npm_address { name } else { key.clone() }, addresses.to_owned()));
    }
    Ok(settings)
}

/// The registries that the text of an `.npmrc` names. Of two for one scope, the later counts.
///
/// # Errors
/// If one is not a plain address. npm would fill a `${NAME}` in it with the user's variable.
pub fn in_npmrc(text: &str) -> Result<Vec<(String, String)>, String> {
    let unquote = |word: &str| word.trim().trim_matches(['"', '\'']).to_owned();
    let mut settings = Vec::new();
    for line in text.trim_start_matches('\u{feff}').split(['\n', '\r']) {
        let Some((key, value)) = line.split_once('=') else { continue };
        let key = unquote(key);
        let before_comment = value.split([';', '#']).next().unwrap_or_default();
        let address = unquote(before_comment);
        if !is_registry_key(&key) {
            continue;
        }
        if !is_plain_address(&address) {
            return Err(format!(
                "`{}` in the project's .npmrc is not a plain address",
                key.escape_debug()
            ));
        }
        settings.push((format!("npm_config_{key}"), address));
    }
    Ok(settings)
}

fn is_registry_key(key: &str) -> bool {
    key == "registry" || (key.starts_with('@') && key.ends_with(":registry"))
}

fn is_plain_address(text: &str) -> bool {
    (text.starts_with("https://") || text.starts_with("http://")) && !text.contains(['$', ' '])
}
