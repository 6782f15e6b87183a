//! Other people's text, made fit for a terminal.

/// Whether a terminal would obey the character: it is a control, or it turns the text's direction.
fn is_obeyed(character: char) -> bool {
    let turns_direction = matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    turns_direction
        || matches!(character, '\u{2028}' | '\u{2029}')
        || (character.is_control() && character != '\t')
}

/// Text from a file or a server, with a mark in place of each such character.
pub(crate) fn printable(text: &str) -> String {
    text.replace(is_obeyed, "\u{fffd}")
}

/// JSON may hold those above ASCII as they are.
pub(crate) fn printable_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character >= '\u{7f}' && is_obeyed(character) {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// The path, with `~` for the home folder and `/` between its parts.
pub(crate) fn short_path(path: &str) -> String {
    let home = std::env::home_dir();
    let shown = match home.and_then(|home| camino::Utf8Path::new(path).strip_prefix(home).ok()) {
        Some(rest) => format!("~/{rest}"),
        None => path.to_owned(),
    };
    // A path on Windows is put together from pieces with either separator.
    printable(&if cfg!(windows) { shown.replace('\\', "/") } else { shown })
}
