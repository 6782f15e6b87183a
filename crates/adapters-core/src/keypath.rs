//! Keys such as `oauth.clientId`, where a dot leads into an object.

use serde_json::{Map, Value};

pub(crate) type Entry = Map<String, Value>;

pub(crate) fn top(path: &str) -> &str {
    path.split_once('.').map_or(path, |(top, _)| top)
}

pub(crate) fn set(entry: &mut Entry, path: &str, value: impl Into<Value>) {
    match path.split_once('.') {
        None => {
            entry.insert(path.to_owned(), value.into());
        }
        Some((top, rest)) => {
            if let Value::Object(inner) = entry.entry(top).or_insert_with(|| Entry::new().into()) {
                set(inner, rest, value);
            }
        }
    }
}

/// Removes the value if `read` accepts it, and any object that this leaves empty.
pub(crate) fn take<T>(
    entry: &mut Entry,
    path: &str,
    read: impl FnOnce(&Value) -> Option<T>,
) -> Option<T> {
    let Some((top, rest)) = path.split_once('.') else {
        let value = read(entry.get(path)?)?;
        entry.shift_remove(path);
        return Some(value);
    };
    let inner = entry.get_mut(top)?.as_object_mut()?;
    let value = take(inner, rest, read)?;
    if inner.is_empty() {
        entry.shift_remove(top);
    }
    Some(value)
}
