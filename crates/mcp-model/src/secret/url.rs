//! Passwords and tokens in URLs, and in addresses that have no scheme.

use std::ops::Range;

use super::find::{Findings, range_within};
use super::judge::{Verdict, judge_password};
use super::name::is_one_of;
use super::shape::{
    HOLE, has_both_cases, is_digits, is_path, is_random, is_token_char, is_uuid, is_wordy, runs,
};

/// No part of a path that is shorter than this is taken for a secret.
const SHORTEST_CODE: usize = 6;
/// Services whose address is itself the key.
const KEYED_HOSTS: [&str; 8] = [
    "infura.io",
    "alchemy.com",
    "quiknode.pro",
    "pipedream.net",
    "zapier.com",
    "hc-ping.com",
    "ifttt.com",
    "composio.dev",
];
/// In a path, what follows one of these only identifies something.
const BEFORE_AN_ID: &str = "d e file files folders document documents commit commits blob tree raw \
    archive project projects workspace workspaces org orgs tenant tenants account accounts app apps \
    agent agents channel playlist ipfs id design board";

pub(super) fn find_in_addresses(text: &str, findings: &mut Findings) {
    // A scheme ends in a colon, and so does the user of a login.
    if !text.contains(':') {
        return;
    }
    for word in text.split(|c: char| c.is_whitespace() || c == '"') {
        let word = word.trim_end_matches(['\'', '\\']);
        let mut pieces = word.split("://");
        let mut before = pieces.next().unwrap_or("");
        if before.len() == word.len() {
            in_bare_address(text, word, findings);
        }
        for url in pieces {
            let is_web =
                ["http", "https", "ws", "wss"].iter().any(|scheme| before.ends_with(scheme));
            let address = after_login(text, url, is_web, findings);
            if is_web {
                in_path(text, address, findings);
            }
            before = url;
        }
    }
}

/// Reports the secrets in the login part of `url`, which has lost its scheme, and returns the rest.
fn after_login<'a>(text: &str, url: &'a str, is_web: bool, findings: &mut Findings) -> &'a str {
    let (user, password, address) = match split_login(url, is_web) {
        Some(login) => login,
        None => match url.split_once('@') {
            Some((user, address)) if !user.contains(['/', '?', '#']) => (user, "", address),
            _ => return url,
        },
    };
    let verdict = judge_password(user, password);
    if verdict != Verdict::Secret && is_random(user) && !password.contains(HOLE) {
        findings.add(range_within(text, user), None, Verdict::Secret);
    } else if !password.is_empty() {
        findings.add(range_within(text, password), Some("password"), verdict);
    }
    address
}

/// The user, the password and the rest. People paste passwords unescaped, so one may hold any sign.
fn split_login(url: &str, is_web: bool) -> Option<(&str, &str, &str)> {
    let (user, rest) = url.split_once(':')?;
    if user.contains(['/', '?', '#', ';', '[']) {
        return None;
    }
    let end = password_end(rest)?;
    let password = &rest[..end];
    if let Some((port, _)) = password.split_once(['/', '?', '#', ';', ',']) {
        let is_port = (is_digits(port) && port.len() <= 5) || port.starts_with(HOLE);
        // The `@` then belongs to a path or a parameter, as in `host:80/@scope` or `git@host:a/b@v1`.
        if (is_port && (is_web || password.contains('=')))
            || (user.contains('@') && is_wordy(password))
        {
            return None;
        }
    }
    Some((user, password, &rest[end + 1..]))
}

/// The first `@` that is clearly followed by a host, or else the last one before any parameters.
fn password_end(rest: &str) -> Option<usize> {
    let mut last = None;
    for after in rest.split('@').skip(1) {
        let Range { start, end } = range_within(rest, after);
        last = Some(start - 1);
        let host_length = after.find(['/', '?', ';']);
        if host_length.is_none() && end < rest.len() {
            continue;
        }
        let (host, tail) = after.split_at(host_length.unwrap_or(after.len()));
        let is_host = host.chars().all(|c| is_token_char(c) || ":,[]".contains(c) || c == HOLE);
        let is_clear = host.contains(['.', ':', HOLE]) || host == "localhost" || tail.contains('=');
        if is_host && is_clear {
            break;
        }
    }
    last
}

/// Go's `user:password@tcp(host)/db`, Oracle's `user/password@host`, and `user:password@host:port`.
fn in_bare_address(text: &str, word: &str, findings: &mut Findings) {
    let driver = ["@tcp(", "@unix(", "@cloudsql("].iter().find_map(|start| word.rfind(start));
    let Some(at) = driver.or_else(|| word.rfind('@')) else { return };
    let (login, address) = (&word[..at], &word[at + 1..]);
    let oracle = login.split_once("jdbc:oracle:").and_then(|(_, rest)| rest.split_once(':'));
    let parts = match oracle {
        Some((_, login)) => login.split_once('/'),
        None => login.split_once(':'),
    };
    let Some((user, password)) = parts else { return };
    let user = user.rsplit(['=', '\'']).next().unwrap_or(user);
    let host = address.split('/').next().unwrap_or("");
    let has_port =
        host.rsplit_once(':').is_some_and(|(_, port)| is_digits(port) && port.len() <= 5);
    // `npm:name@1.0` and `image:tag@sha256:…` have the same outline, but no host and no password.
    let has_domain =
        host.rsplit_once('.').is_some_and(|(_, end)| end.chars().all(char::is_alphabetic));
    let has_host = has_port
        || address.starts_with('/')
        || ((has_domain || address.contains('/')) && !is_wordy(password));
    let is_login = driver.is_some() || oracle.is_some() || (has_host && !is_path(login));
    if is_login && !user.contains(['/', ';']) {
        findings.add(
            range_within(text, password),
            Some("password"),
            judge_password(user, password),
        );
    }
}

/// Tokens in the path of a web address, such as a webhook's.
fn in_path(text: &str, address: &str, findings: &mut Findings) {
    let address = address.split(['?', '#']).next().unwrap_or("");
    let Some((host, path)) = address.split_once('/') else { return };
    if path.split('/').all(|segment| segment.len() < SHORTEST_CODE) {
        return;
    }
    let is_hook = runs(address).any(|run| is_one_of(run, "hook hooks webhook webhooks webhookb2"));
    let is_keyed = is_hook || KEYED_HOSTS.iter().any(|keyed| host.ends_with(keyed));
    let is_endpoint = runs(address).any(|run| is_one_of(run, "mcp sse"));
    let last = path.trim_end_matches('/').rsplit('/').next().unwrap_or("");
    let mut previous = "";
    for segment in path.split('/') {
        let is_opaque = is_random(segment) && !is_path(segment);
        let follows_label = is_one_of(previous, "key apikey api-key token secret auth");
        // Some hooks end in a short code, after the number of the account.
        let is_short_code = host.starts_with("hooks.")
            && is_digits(previous)
            && segment == last
            && segment.len() >= SHORTEST_CODE
            && segment.chars().all(is_token_char);
        let verdict = if is_short_code
            || ((is_keyed || follows_label) && (is_opaque || segment.split('@').all(is_uuid)))
        {
            Verdict::Secret
        } else if !is_opaque || is_one_of(previous, BEFORE_AN_ID) {
            Verdict::Ordinary
        } else {
            // Hexadecimal in a path is a commit or an id far more often than a token.
            match (is_endpoint, has_both_cases(segment)) {
                (true, true) => Verdict::Secret,
                (false, false) => Verdict::Ordinary,
                _ => Verdict::Doubtful,
            }
        };
        findings.add(range_within(text, segment), None, verdict);
        previous = segment;
    }
}
