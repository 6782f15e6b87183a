//! Orders a registry's matches by how likely each is to be the server that was meant.

use super::registry::RegistryEntry;

/// The start of most names, which says nothing about the server.
const COMMON_START: &str = "io.github.";

/// Sorts the best first, and drops repeats and the names that match only by their common start.
pub(super) fn rank(entries: &mut Vec<RegistryEntry>, text: &str) {
    let text = text.to_lowercase();
    if COMMON_START.contains(&text) {
        entries.retain(|entry| {
            entry.name.to_lowercase().trim_start_matches(COMMON_START).contains(&text)
        });
    }
    entries.sort_by_cached_key(|entry| {
        (distance(&entry.name.to_lowercase(), &text), entry.status != "active", entry.name.clone())
    });
    entries.dedup_by(|one, other| one.name == other.name);
}

fn distance(name: &str, text: &str) -> u8 {
    let (namespace, own_name) = name.split_once('/').unwrap_or(("", name));
    // The registry verifies a namespace, and anyone can choose the part after it.
    let is_by_that_publisher =
        namespace.strip_prefix(COMMON_START).or(namespace.split('.').nth(1)) == Some(text);
    let words: Vec<&str> =
        own_name.split(['-', '_', '.']).filter(|word| !["mcp", "server"].contains(word)).collect();
    let is_just_that = words.join("-") == text || own_name == text;
    if is_by_that_publisher && (is_just_that || words.is_empty()) {
        0
    } else if is_by_that_publisher {
        1
    } else if is_just_that {
        2
    } else if own_name.starts_with(text) {
        3
    } else if own_name.contains(text) {
        4
    } else {
        5
    }
}
