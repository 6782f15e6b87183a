//! The crate through its public API.
#![cfg(test)]

use mcp_env_translate::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const DIALECTS: [Dialect; 16] = [
    Dialect::LITERAL,
    Dialect::UNKNOWN,
    Dialect::BRACES,
    Dialect::ENV_COLON,
    Dialect::CLAUDE,
    Dialect::CLAUDE_HEADER,
    Dialect::COPILOT,
    Dialect::COPILOT_ENV,
    Dialect::GEMINI,
    Dialect::GEMINI_ENV,
    Dialect::QWEN,
    Dialect::OPENCODE,
    Dialect::CURSOR,
    Dialect::VSCODE,
    Dialect::WARP,
    Dialect::SHELL,
];

fn lookup(name: &str) -> Option<String> {
    [("V", "v"), ("E", ""), ("LOOP", "${V}")]
        .iter()
        .find(|(key, _)| *key == name)
        .map(|(_, value)| (*value).to_owned())
}

#[test]
fn every_form_expands() {
    let values = Values::new(&lookup).workspace_folder("/p").user_home("/h");
    for (text, expected) in [
        ("${V} ${env:V} $<V> $<env:V>", "v v v v"),
        ("${U:-d} ${E:-d} ${V:-d} ${env:U:-} $<U:-d>", "d d v  d"),
        ("${U:-${U:-$<V>}/x}", "v/x"),
        ("${workspaceFolder}/a ${userHome}", "/p/a /h"),
        ("$${V} $$<V> $$${V} $$$${V}", "${V} $<V> $v $${V}"),
        ("${U:-a$}b$>c>} $<U:-}$>> ${U:-a$$}", "a}b>c> }> a$"),
        ("$HOME $$ a$ $} $< $(x)", "$HOME $$ a$ $} $< $(x)"),
        ("${LOOP}", "${V}"),
        ("${U:-a$}b ${V}", "${U:-a$}b v"),
        ("${1} ${a b} ${V", "${1} ${a b} ${V"),
    ] {
        assert_eq!(Template::parse(text).expand(&values).0, expected, "{text}");
    }
}

#[test]
fn doubtful_text_is_linted() {
    for (text, expected) in [
        ("$NAME", &[LintKind::BareVariable][..]),
        ("cost$NAME", &[]),
        ("${A", &[LintKind::Unclosed]),
        ("${A:-x", &[LintKind::Unclosed]),
        ("${process.env.A}", &[LintKind::Unknown]),
        ("$${A", &[]),
    ] {
        let kinds: Vec<_> = Template::parse_with_lints(text).1.iter().map(Lint::kind).collect();
        assert_eq!(kinds, expected, "{text}");
    }
}

/// A quadratic or recursive reader would not finish these.
#[test]
fn long_runs_of_openers_stay_text() {
    for unit in ["${", "${A:-", "$<A:-", "${input:", "{env:", "$"] {
        let text = unit.repeat(100_000);
        assert_eq!(Template::parse(&text).as_literal(), Some(text.as_str()));
        assert_eq!(Dialect::VSCODE.read(&text).0.as_literal(), Some(text.as_str()));
    }
    let deep = format!("{}{}", "${A:-".repeat(200), "}".repeat(200));
    assert!(
        Template::parse_with_lints(&deep).1.iter().any(|lint| lint.kind() == LintKind::TooDeep)
    );
}

#[test]
fn dialects_write_the_measured_spellings() {
    use Inexpressible as No;
    for (dialect, text, expected) in [
        (Dialect::LITERAL, "$${V}", Ok("${V}")),
        (Dialect::LITERAL, "${V}", Err(No::Variable)),
        (Dialect::CLAUDE, "$V ${env:V:-d}", Ok("$V ${V:-d}")),
        (Dialect::CLAUDE, "${U:-${V}}", Err(No::Default)),
        (Dialect::CLAUDE, "${workspaceFolder}", Err(No::WorkspaceFolder)),
        (Dialect::CLAUDE_HEADER, "$${V}", Ok("${MCPSYNC_UNSET:-$}{MCPSYNC_UNSET:-$}{V}")),
        (Dialect::COPILOT, "$V", Ok("${MCPSYNC_UNSET:-$}V")),
        (Dialect::COPILOT_ENV, "HOME", Ok("${MCPSYNC_UNSET:-}HOME")),
        (Dialect::COPILOT_ENV, "fast", Ok("fast")),
        (Dialect::GEMINI, "cost$5", Ok("cost$5")),
        (Dialect::GEMINI_ENV, "$V", Ok("${MCPSYNC_UNSET:-\\$}V")),
        (Dialect::QWEN, "${V:-d}", Err(No::Default)),
        (Dialect::QWEN, "$V", Err(No::Literal)),
        (Dialect::OPENCODE, "$$${V}", Ok("${env:V}")),
        (Dialect::OPENCODE, "{file:x}", Err(No::Literal)),
        (Dialect::VSCODE, "${input:a}/${userHome}", Ok("${input:a}/${userHome}")),
        (Dialect::VSCODE, "$${file}", Err(No::Literal)),
        (Dialect::SHELL, "$(rm x) `y` ${V:-d}", Ok("\\$(rm x) \\`y\\` ${V:-d}")),
        (Dialect::WARP, "$${V-}", Err(No::Literal)),
    ] {
        assert_eq!(dialect.write(&text.into()).as_deref(), expected.as_deref(), "{text}");
    }
    assert!(
        Dialect::COPILOT.write(&format!("{}${{V}}", "x".repeat(1000)).as_str().into()).is_err()
    );
}

#[test]
fn headers_follow_the_routing_table() {
    use HeaderRoute::*;
    for (name, value, expected) in [
        ("authorization", "bearer ${T}", BearerToken("T".into())),
        ("Authorization", "${env:V}", Variable("V".into())),
        ("X", "${V:-d}", VariableOr("V".into(), "d".into())),
        ("X", "Bearer ${T}", Skipped),
        ("X", "a-${V}-b", Skipped),
        ("X", "${V:-}", Skipped),
        ("X", "${V:-${W}}", Skipped),
        ("Authorization", "Bearer ${T:-}", Skipped),
        ("X", "a ${input:x}", UnfilledInput("a ${input:x}".into())),
        ("X", "$${V}", Literal("${V}".into())),
    ] {
        assert_eq!(route_header(name, &value.into()), expected, "{name}: {value}");
    }
}

#[test]
fn resolving_keeps_existing_env_and_warns() {
    let mut launch = Launch::default();
    launch.command = Some("${U:-node}".into());
    launch.args = vec!["${V}".into(), "${E}".into(), "a${MISSING}".into()];
    launch.env = vec![("V".into(), "mine".into())];
    let (resolved, warnings) = resolve(&launch, Dialect::LITERAL, &Values::new(&lookup));
    assert_eq!(resolved.command, Some("node".into()));
    assert_eq!(resolved.args, ["v".into(), "".into(), "a".into()]);
    assert_eq!(resolved.env, [("V".into(), "mine".into()), ("E".into(), "".into())]);
    assert_eq!(warnings, [Warning::DefaultUsed("U".into()), Warning::Unset("MISSING".into())]);
}

#[test]
fn a_resolved_remote_server_gets_no_env() {
    let mut launch = Launch::default();
    launch.url = Some("https://h/${V}".into());
    let (resolved, _) = resolve(&launch, Dialect::LITERAL, &Values::new(&lookup));
    assert_eq!((resolved.url, resolved.env), (Some("https://h/v".into()), vec![]));
}

const TRICKY: &str = r"(\$|\$\{|\$<|[{}<>\\`]|:-|env:|input:|only:a:|V|U|é| ){0,12}";

fn templates() -> impl Strategy<Value = Template> {
    let name = || {
        prop::sample::select(vec!["V", "env", "input", "workspaceFolder"]).prop_map(String::from)
    };
    let leaf = prop_oneof![
        4 => TRICKY.prop_map(Part::Literal),
        2 => name().prop_map(Part::Variable),
        1 => r"(\$|[{}<>%]|%7B|%25|7D|é){0,8}".prop_map(|text| mcp_env_translate::ClientOnly::new("a-b", text).into()),
        1 => prop::sample::select(vec![Part::WorkspaceFolder, Part::UserHome, Part::ProjectDir, Part::Input("a-b".into())]),
    ];
    let part = leaf.prop_recursive(3, 12, 3, move |inner| {
        (name(), prop::collection::vec(inner, 0..3))
            .prop_map(|(name, parts)| Part::VariableOr(name, Box::new(parts.into_iter().collect())))
    });
    prop::collection::vec(part, 0..4).prop_map(Template::from_iter)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn printing_round_trips(template in templates()) {
        for text in [template.to_string(), format!("{template:#}")] {
            prop_assert_eq!(Template::parse_with_lints(&text).0, template.clone(), "{}", text);
        }
    }

    #[test]
    fn spans_cover_any_text(text in TRICKY) {
        let template = Template::parse(&text);
        let covered: String = template.segments().iter().map(|segment| &text[segment.span()]).collect();
        prop_assert_eq!(covered, text);
        prop_assert_eq!(Template::parse(&template.to_string()), template);
    }

    #[test]
    fn dialects_with_an_escape_write_any_literal(text in TRICKY) {
        for dialect in [Dialect::LITERAL, Dialect::CLAUDE, Dialect::COPILOT_ENV, Dialect::GEMINI, Dialect::GEMINI_ENV, Dialect::SHELL] {
            prop_assert!(dialect.write(&Template::literal(&text)).is_ok(), "{:?}", dialect);
        }
    }

    #[test]
    fn what_a_dialect_writes_it_reads_back(template in templates()) {
        for dialect in DIALECTS {
            if let Ok(text) = dialect.write(&template) {
                prop_assert_eq!(dialect.read(&text), (template.clone(), vec![]));
            }
        }
    }
}
