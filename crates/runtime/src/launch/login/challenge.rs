//! Reads the `WWW-Authenticate` header with which a server asks for a token.

/// The value of one parameter, such as `scope`, with or without quotes.
pub(crate) fn parameter(header: &str, wanted: &str) -> Option<String> {
    let mut rest = header;
    while let Some((before, after)) = rest.split_once('=') {
        let name = before.trim_end().rsplit([' ', ',']).next().unwrap_or_default();
        let value;
        (value, rest) = take_value(after.trim_start());
        if name.eq_ignore_ascii_case(wanted) {
            return Some(value);
        }
    }
    None
}

/// The value at the start of `text`, and what follows it.
fn take_value(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (value, rest) = text.split_once([' ', ',']).unwrap_or((text, ""));
        return (value.to_owned(), rest);
    };
    let mut value = String::new();
    let mut characters = quoted.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => break,
            '\\' => value.extend(characters.next()),
            other => value.push(other),
        }
    }
    (value, characters.as_str())
}

#[cfg(test)]
mod tests {
    use super::parameter;

    #[test]
    fn a_name_inside_a_quoted_value_is_no_parameter() {
        let header =
            r#"Bearer error_description="no \" scope=x", Scope="a b",error=insufficient_scope"#;
        assert_eq!(parameter(header, "scope").as_deref(), Some("a b"));
        assert_eq!(parameter(header, "error").as_deref(), Some("insufficient_scope"));
        assert_eq!(parameter(header, "realm"), None);
    }
}
