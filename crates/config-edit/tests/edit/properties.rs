use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

const NESTED: Layout = Layout::map(Syntax::Json, &["servers", "deep", "er"]);
const ROOT: Layout = Layout::map(Syntax::Json, &[]);

/// JSON in which each `~` becomes whitespace or comments.
fn json_file() -> impl Strategy<Value = (String, Layout<'static>)> {
    let shapes = select(vec![
        "~",
        "~// end",
        "~{~}~",
        r#"{~"user"~:~1~}"#,
        r#"~{~"servers"~:~{~}~,~"inputs":[~]~,~}~"#,
        r#"{~"inputs":[~{"id":"user"}~,~2~],"servers":{~"user":{~"id"~:1~,~"k":[]~}~,~"user2":2~}~}"#,
        r#"{"servers":{~"user":{~}~,~"user2":{}~,~},~"inputs":[~{"id":"user2"}~,~]}"#,
    ]);
    let gaps =
        ["", "", "", " ", "\n", "\n  ", "\r\n\t", " \n\n    ", "/* , */", " // c\n", "/*\n//*/ "];
    let layouts = select(vec![SERVERS, INPUTS, NESTED, ROOT]);
    (shapes, vec(select(gaps.to_vec()), 16), select(vec!["", "\u{FEFF}"]), layouts).prop_map(
        |(shape, gaps, bom, layout)| {
            let text = gaps.iter().fold(shape.to_owned(), |text, gap| text.replacen('~', gap, 1));
            (format!("{bom}{text}"), layout)
        },
    )
}

fn toml_file(markers: &[&'static str]) -> impl Strategy<Value = (String, Layout<'static>)> + use<> {
    let shapes = select(vec![
        "~",
        "~x = 1\n~",
        "~[s]\n~user = { id = 1 }\n~user2.id = 2\n~[s.user2.env]\n~[t]\n~y = [\n1]\n~",
        "~[s.user.env]\n~K = 1\n~[s.user2]\n~[s.user]\n~id = 1\n~",
        "~s.user.id = 1\n~[[list]]\n~id = 'user'\n~[[list]]\n~[list.env]\n~[[list]]\nid = 'user2'\n~",
    ]);
    let gaps = select([&["", "", "", "\n", "\r\n", " \n", "# c\n"], markers].concat());
    let layouts = select(vec![FENCED, FENCED, TABLES, ARRAY]);
    (shapes, vec(gaps, 9), select(vec!["", "\u{FEFF}"]), any::<bool>(), layouts).prop_map(
        |(shape, gaps, bom, is_open, layout)| {
            let text = gaps.iter().fold(shape.to_owned(), |text, gap| text.replacen('~', gap, 1));
            let text = if is_open { text.trim_end_matches(['\r', '\n']) } else { &text };
            (format!("{bom}{text}"), layout)
        },
    )
}

fn edit(names: &[&'static str]) -> impl Strategy<Value = Edit> + use<> {
    let extra = prop_oneof![
        any::<String>().prop_map(Value::from),
        (-1e300..1e300).prop_map(Value::from),
        select(vec![json!({}), json!({ "K\0\u{7F}": [1] }), json!([{ "x": true }])]),
    ];
    (select(names.to_vec()), 0..4, extra).prop_map(|(name, kind, extra)| match kind {
        0 => remove(name),
        1 => add(name),
        _ => put(name, json!({ "env": extra, "id": name })),
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn removing_what_was_added_gives_back_the_bytes(
        (original, layout) in prop_oneof![json_file(), toml_file(&[])],
        batches in vec(vec(edit(&["a", "b", "c \"d\""]), 1..4), 1..5),
    ) {
        let mut file = File::new(&original, layout);
        for batch in &batches {
            let mut rest = file.apply(batch).bytes();
            prop_assert!(original.bytes().all(|byte| rest.any(|kept| kept == byte)));
        }
        prop_assert_eq!(file.apply(&["a", "b", "c \"d\""].map(remove)), &original);
        prop_assert!(file.scaffold.is_empty());
    }

    #[test]
    fn an_entry_holds_a_value_exactly_if_it_reads_as_that_value(
        (original, layout) in prop_oneof![json_file(), toml_file(&[])],
        written in edit(&["a"]),
        other in edit(&["a"]),
    ) {
        let mut file = File::new(&original, layout);
        file.apply(std::slice::from_ref(&written));
        let document = file.document();
        for edit in [written, other] {
            let Edit::Put(name, value) = edit else { continue };
            let mut members: Vec<_> = value.as_object().unwrap().clone().into_iter().collect();
            members.reverse();
            let reordered: Value = members.iter().cloned().collect();
            let shorter: Value = members.iter().skip(1).cloned().collect();
            let longer: Value = members.into_iter().chain([("z".into(), json!([]))]).collect();
            for value in [value, reordered, shorter, longer] {
                let is_equal = document.get(&name).as_ref() == Some(&value);
                prop_assert_eq!(document.holds(&name, &value), is_equal);
            }
        }
    }

    #[test]
    fn any_entry_can_be_edited_and_restored(
        (original, layout) in prop_oneof![json_file(), toml_file(&["# BEGIN\n", "# END\n"])],
        batches in vec(vec(edit(&["a", "b", "user", "user2"]), 0..4), 1..4),
    ) {
        let before = Document::parse(&original, layout).unwrap();
        let mut file = File::new(&original, layout);
        for batch in &batches {
            // Putting a new entry claims it, which the test's idea of ownership cannot express.
            let document = file.document();
            let is_claim = |edit: &&Edit| {
                matches!(edit, Edit::Put(name, _) if name.starts_with("user") && !document.contains(name))
            };
            let batch: Vec<_> = batch.iter().filter(|edit| !is_claim(edit)).cloned().collect();
            file.apply(&batch);
        }
        let restore = |name: &str| Edit::Restore(name.into(), before.fragment(name).unwrap());
        file.apply(&before.names().map(restore).collect::<Vec<_>>());
        for name in before.names() {
            prop_assert_eq!(file.document().get(name), before.get(name));
        }
    }
}
