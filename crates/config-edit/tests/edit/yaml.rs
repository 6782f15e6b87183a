//! YAML as people and programs write it.

use super::*;

const MAP: Layout = Layout::map(Syntax::Yaml, &["s"]);

#[test]
fn adding_and_removing_gives_back_the_bytes() {
    let files = [
        "",
        "# only a comment",
        "---\n",
        "---\n...",
        "\u{feff}---\r\n# none\r\n...\r\n",
        "# ---\n...\n---\n...\n...\n",
        "a: 1",
        "é: 'ü'\n# end\n",
        "\u{feff}a: 1\r\ns:\r\n    user: {x: 1}\r\n\r\n# next\r\nb: 2\r\n",
        "s:\n  user:\n    x: 1",
        "s:",
        "s:\n  # none yet\nb: 1\n",
        "s: {} # none\nb: 1\n",
        "s: {}",
        "a: |+\n  kept\n\n\n",
        "s:\n  user: |\n    text\n       \n  # next\nb: 1\n",
        "  a: 1\n  s:\n   user: 2\n...\n",
        "base: &b {x: 1}\ns:\n  user:\n    <<: *b\n    text: |\n      # no comment\n\n      more\nlist:\n- 1\n",
    ];
    for text in files {
        let mut file = File::new(text, MAP);
        file.apply(&[add("one"), add("no")]);
        file.apply(&[put("one", json!({ "id": ["changed"] })), add("a: b")]);
        assert_eq!(file.document().get("one"), Some(json!({ "id": ["changed"] })), "{text:?}");
        file.apply(&[remove("no")]);
        assert_eq!(file.apply(&[remove("one"), remove("a: b")]), text);
    }
}

#[test]
fn new_entries_follow_the_files_style() {
    let mut file = File::new("s:\r\n    user: 1\r\n\r\n# b\r\nb: 2\r\n", MAP);
    let text = file.apply(&[put(
        "a",
        json!({ "cmd": "npx", "args": ["-y", "1"], "env": { "A": "no", "B": "1.0" } }),
    )]);
    let added = "    a:\r\n        cmd: npx\r\n        args: [\"-y\", \"1\"]\r\n        env:\r\n            A: \"no\"\r\n            B: \"1.0\"\r\n";
    assert_eq!(text, format!("s:\r\n    user: 1\r\n{added}\r\n# b\r\nb: 2\r\n"));
}

#[test]
fn any_text_stays_text() {
    for text in [
        "",
        " ",
        "a: b",
        "#",
        "x #y",
        "'\"\\",
        "\n\t\u{85}\u{2028}\u{7f}",
        "~",
        "1e3",
        "*a",
        "- x",
        "😀",
    ] {
        let value = json!({ text: text, "list": [text] });
        let mut file = File::new("", MAP);
        file.apply(&[put(text, value.clone())]);
        assert_eq!(file.document().get(text), Some(value));
    }
}

#[test]
fn a_name_too_long_for_a_key_is_refused() {
    let apply = |length| {
        let edit = put(&"a".repeat(length), json!({}));
        let document = Document::parse("", MAP).unwrap();
        document
            .apply(&[edit], &|_| true, &mut Scaffold::default())
            .map(drop)
            .map_err(|error| error.kind())
    };
    assert_eq!((apply(1024), apply(1025)), (Ok(()), Err(ErrorKind::Unsupported)));
}

#[test]
fn a_removal_that_would_lengthen_a_neighbours_text_is_refused() {
    let document = Document::parse("s:\n  user: |+\n    text\n  a: 1\n\nb: 1\n", MAP).unwrap();
    let outcome = document.apply(&[remove("a")], &|_| true, &mut Scaffold::default());
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Verification);
}

#[test]
fn a_fragment_restores_the_entry() {
    let text = "s:\n  user: # mine\n    x: 'y'\n  other: 1\n";
    let mut file = File::new(text, MAP);
    let fragment = file.document().fragment("user").unwrap();
    file.apply(&[add("user")]);
    assert_eq!(file.apply(&[Edit::Restore("user".into(), fragment)]), text);
}

#[test]
fn what_cannot_be_read_or_edited_is_refused() {
    assert_eq!(refusal("a: [SECRET", MAP), ErrorKind::Syntax);
    assert_eq!(refusal("a: 1\n---\nb: SECRET\n", MAP), ErrorKind::Syntax);
    assert_eq!(refusal("a:\n  \u{c}\n", MAP), ErrorKind::Syntax);
    assert_eq!(refusal("s: [SECRET]", MAP), ErrorKind::Shape);
    assert_eq!(refusal("s:\n  a: 1\n  a: 2\n", MAP), ErrorKind::Duplicate);
    assert_eq!(refusal(&format!("a:\n{}x", "- ".repeat(100_000)), MAP), ErrorKind::TooDeep);
    let laughs: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    assert_eq!(refusal(&format!("a0: &a0 x\n{laughs}"), MAP), ErrorKind::Unsupported);
    for text in [
        "s: {a: 1}",
        "{s: {}}",
        "s: null",
        "&anchor ~",
        "&anchor {}",
        "s:\n  :\n:b: 1",
        "s: !tag\n  a: 1\n",
        "s:\n? \n  key\n",
        "s:\n  ?\n    a\n  : 1\n",
        "a: |\n  text",
        "a: >\n  text\n  ",
    ] {
        let outcome = Document::parse(text, MAP).unwrap().apply(
            &[add("b")],
            &|_| true,
            &mut Scaffold::default(),
        );
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Unsupported, "{text}");
    }
}

#[test]
fn a_quoted_line_that_looks_like_a_comment_stays_with_its_entry() {
    for entry in [
        "  user:\n  - 'one\n  # two'\n",
        "  user:\n  - 1\n  - \"one\n  # two\"\n",
        "  user:\n  - 'one\n\n  # two\n  # three' # note\n",
        "  user:\n  - &a 'é\n  #'\n",
    ] {
        for rest in ["", "  # next\n", "\n# next\nb: 1\n"] {
            let mut file = File::new(&format!("s:\n  first: 1\n{entry}{rest}"), MAP);
            assert_eq!(file.document().fragment("user").as_deref(), Some(entry));
            let added = "  a:\n    id: a\n";
            assert_eq!(file.apply(&[add("a")]), format!("s:\n  first: 1\n{entry}{added}{rest}"));
            assert_eq!(
                file.apply(&[remove("user"), remove("a")]),
                format!("s:\n  first: 1\n{rest}")
            );
        }
    }
}
