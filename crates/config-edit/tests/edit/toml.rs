use super::*;

const A: &str = "[s.a]\nid = \"a\"\n";
const B: &str = "[s.b]\nid = \"b\"\n";
const BEGIN: &str = "# BEGIN (note)\n";
const END: &str = "# END\n";

#[test]
fn tables_are_appended_in_a_block() {
    let mut file = File::new("x = 1", FENCED);
    file.apply(&[put("a.b", json!({ "env": { "K": "\"\n" }, "args": ["x", { "y": 1.5 }] }))]);
    let first = "[s.\"a.b\"]\nargs = [\"x\", { y = 1.5 }]\n\n[s.\"a.b\".env]\nK = \"\\\"\\n\"\n";
    assert_eq!(file.apply(&[add("b")]), format!("x = 1\n\n{BEGIN}{first}\n{B}{END}"));
    assert_eq!(
        file.apply(&[remove("a.b"), remove("b"), add("a")]),
        format!("x = 1\n\n{BEGIN}{A}{END}")
    );
    assert_eq!(file.apply(&[remove("a")]), "x = 1");
    assert!(file.scaffold.is_empty());
}

#[test]
fn a_list_writes_objects_inline() {
    let edit = put("a", json!({ "id": "a", "env": { "K": "v" } }));
    assert_eq!(File::new("", ARRAY).apply(&[edit]), "[[list]]\nid = \"a\"\nenv = { K = \"v\" }\n");
}

#[test]
fn foreign_tables_outlive_the_block() {
    let mut file = File::new(&format!("x = 1\n\n{BEGIN}{A}\n# mine\n[s.user]\n{END}"), FENCED);
    assert_eq!(file.apply(&[remove("a")]), "x = 1\n\n# mine\n[s.user]\n");
}

#[test]
fn lost_markers_are_put_back() {
    let whole = format!("x = 1\n\n{BEGIN}{A}\n{B}{END}\n[other]\n");
    for lost in [BEGIN, END] {
        let mut file = File::new(&whole.replace(lost, ""), FENCED);
        assert!(file.document().is_fenced("a"));
        assert_eq!(file.apply(&[]), whole);
    }
    let bare = whole.replace(BEGIN, "").replace(END, "");
    let mut file = File::new(&bare, FENCED);
    assert!(!file.document().is_fenced("a"));
    assert_eq!(file.apply(&[]), bare);
    file.scaffold = "block".parse().unwrap();
    assert_eq!(file.apply(&[]), whole);
}

#[test]
fn a_marker_in_a_string_is_no_marker() {
    let text = format!("x = '''\n{BEGIN}{END}''''\ny = \"\\\"#\"\n");
    let mut file = File::new(&text, FENCED);
    assert!(!file.document().has_comments());
    assert_eq!(file.apply(&[add("a")]), format!("{text}\n{BEGIN}{A}{END}"));
    assert!(file.document().has_comments());
}

#[test]
fn keys_after_the_end_marker_stay_with_their_table() {
    let mut file = File::new(&format!("{BEGIN}{A}{END}late = 1\n"), FENCED);
    assert_eq!(file.apply(&[add("b")]), format!("{BEGIN}{B}\n{A}{END}late = 1\n"));
    let mut file = File::new(&format!("{BEGIN}{END}late = 1\n"), FENCED);
    assert_eq!(file.apply(&[add("b")]), format!("late = 1\n\n{BEGIN}{B}{END}"));
}

#[test]
fn every_spelling_is_read_updated_removed_and_restored() {
    for text in [
        "[s.a]\nn = 1 # kept\n\n[s.a.env]\nK = 'v'\n",
        "\u{FEFF}[\"s\" . 'a']\r\nn = 1\r\nenv.K = 'v'",
        "[s.a.env]\nK = 'v'\n[other]\nx = 1\n[s.a]\nn = 1\n",
        "[s]\na = { n = 1, env.K = 'v' }\nuser = {}\n",
        "[s]\na.n = 1\nuser.n = 2\na.env.K = 'v'\n",
        "[s]\na.n = 1\n[s.a.env]\nK = 'v'\n",
        "s.a.n = 1\nx = 1\ns.a.env = { K = 'v' }\n",
    ] {
        let value = json!({ "n": 1, "env": { "K": "v" } });
        let original = File::new(text, FENCED);
        assert_eq!(original.document().get("a").as_ref(), Some(&value));
        let update = put("a", json!({ "n": 2, "env": { "K": "v" } }));
        assert_eq!(File::new(text, FENCED).apply(&[update]), text.replacen("n = 1", "n = 2", 1));
        for edit in [add("a"), put("a", json!({})), remove("a")] {
            let mut file = File::new(text, FENCED);
            file.apply(&[edit]);
            file.apply(&[Edit::Restore("a".into(), original.document().fragment("a").unwrap())]);
            assert_eq!(file.document().get("a").as_ref(), Some(&value));
        }
    }
}

#[test]
fn an_inline_container_is_read_but_not_edited() {
    for (text, layout) in [("s = { a = { id = 'a' } }", FENCED), ("list = [{ id = 'a' }]", ARRAY)] {
        let document = Document::parse(text, layout).unwrap();
        assert_eq!(document.get("a"), Some(json!({ "id": "a" })));
        assert_eq!(document.apply(&[add("a")], &|_| true, &mut Scaffold::default()), Ok(None));
        let error = document.apply(&[add("b")], &|_| true, &mut Scaffold::default()).unwrap_err();
        assert_eq!((error.kind(), error.offset()), (ErrorKind::Unsupported, Some(0)));
        assert!(error.hint().is_some());
    }
}

#[test]
fn invalid_files_and_values_are_refused() {
    assert_eq!(refusal("x = SECRET", TABLES), ErrorKind::Syntax);
    assert_eq!(refusal("s = 'SECRET'", TABLES), ErrorKind::Shape);
    assert_eq!(refusal("[list]", ARRAY), ErrorKind::Shape);
    assert_eq!(refusal("[s.a]\n[s.a]", TABLES), ErrorKind::Duplicate);
    assert_eq!(refusal("[[list]]\nid = 'a'\n[[list]]\nid = 'a'", ARRAY), ErrorKind::Duplicate);
    assert_eq!(refusal(&format!("x = {}", "[".repeat(100_000)), TABLES), ErrorKind::TooDeep);
    let null = [put("a", json!({ "x": null }))];
    let result =
        Document::parse("", TABLES).unwrap().apply(&null, &|_| true, &mut Scaffold::default());
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn runaway_nesting_is_refused_where_it_passes_the_limit() {
    for (start, unit, offset) in [
        ("", "[", 128),
        ("", "{", 128),
        ("a = ", "[", 4 + 128),
        ("a = ", "[\n", 4 + 2 * 128),
        ("a = ", "{b=", 4 + 3 * 128),
        ("a = ", "[']',", 4 + 5 * 128),
        ("a", ".a", 1 + 2 * 128),
        ("[a", ".a", 2 + 2 * 128),
    ] {
        let text = start.to_owned() + &unit.repeat(1_000_000);
        let error = Document::parse(&text, TABLES).unwrap_err();
        assert_eq!((error.kind(), error.offset()), (ErrorKind::TooDeep, Some(offset)), "{unit}");
    }
    let error = Document::parse("a = [1]]", TABLES).unwrap_err();
    assert_eq!((error.kind(), error.offset()), (ErrorKind::Syntax, Some(7)));
}

#[test]
fn brackets_and_dots_that_do_not_nest_are_read() {
    for signs in ["[", "{", "]", "."].map(|sign| sign.repeat(500)) {
        for value in [
            format!("1 # {signs}"),
            format!("'{signs}'"),
            format!(r#""\"{signs}""#),
            format!("'''\n'{signs}''''"),
            format!("\"\"\"\n\"\"{signs}\"\"\""),
            format!("[{}]", "[1.5], {a.b = 2.5}, ".repeat(500)),
        ] {
            let file = File::new(&format!("'{signs}' = {value}\n[s.a]\nid = 'a'\n"), TABLES);
            assert_eq!(file.document().get("a"), Some(json!({ "id": "a" })));
        }
    }
}
