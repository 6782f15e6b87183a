//! Which values become variables, which are doubted, and which are left alone.
//!
//! The tables beside this file are made up and model-labelled. A row is a place and a value:
//! `env NAME value`, `header Name value`, `url value`, `args one ¦ two` or `sh script`. A secret
//! stands between `«` and `»`. `‹b40›` is 40 random characters, drawn when the test runs so that no
//! scanner takes a row for a real token; see `alphabet`. `⏎` is a line break.
#![cfg(test)]

use mcp_model::Server;
use mcp_model::secret::{Lifted, Lifter, doubts, find, first_in, lift, redact};
use serde_json::{Value, json};

/// Each row is tried with this many draws of its random text.
const DRAWS: u64 = 20;

fn alphabet(kind: char) -> String {
    let (lower, upper, digits) =
        (String::from_iter('a'..='z'), String::from_iter('A'..='Z'), "0123456789");
    match kind {
        'a' => lower + &upper + digits,
        'b' => lower + &upper + digits + "+/",
        'w' => lower + &upper + digits + "-_",
        'l' => lower + digits,
        'c' => lower,
        'u' => upper + digits,
        'd' => digits.into(),
        'h' => "0123456789abcdef".into(),
        _ => panic!("no alphabet is called {kind}"),
    }
}

fn draw(row: &str, mut state: u64) -> String {
    let row = row.replace("‹uuid›", "‹h8›-‹h4›-4‹h3›-a‹h3›-‹h12›").replace('⏎', "\n");
    let mut pieces = row.split('‹');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (recipe, rest) = piece.split_once('›').unwrap();
        let alphabet = alphabet(recipe.chars().next().unwrap());
        for _ in 0..recipe[1..].parse().unwrap() {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            text.push(alphabet.as_bytes()[(state >> 33) as usize % alphabet.len()].into());
        }
        text.push_str(rest);
    }
    text
}

fn server(row: &str) -> Server {
    let (place, rest) = row.split_once(' ').unwrap();
    let (name, value) = rest.split_once(' ').unwrap_or((rest, ""));
    let entry = match place {
        "env" => json!({ "command": "srv", "env": { name: value } }),
        "header" => json!({ "url": "https://h.test/mcp", "headers": { name: value } }),
        "url" => json!({ "url": rest }),
        "args" => json!({ "command": "srv", "args": rest.split(" ¦ ").collect::<Value>() }),
        "sh" => json!({ "command": "sh", "args": ["-c", rest] }),
        _ => panic!("no place is called {place}"),
    };
    Server::from_json("a", &entry).unwrap().0.unwrap()
}

/// Whether exactly the marked parts of `row` are lifted, no more and no less.
fn is_right(row: &str) -> bool {
    let marked = row.split('«').skip(1).map(|rest| rest.split_once('»').unwrap().0);
    let mut lifted = Vec::new();
    lift(&mut server(&row.replace(['«', '»'], "")), &mut lifted);
    lifted.iter().map(Lifted::expose).eq(marked)
}

fn assert_mostly_right(table: &str) {
    let (mut wrong, mut report) = (0, String::new());
    let rows = table.lines().count() as u64;
    for (number, row) in (0..).zip(table.lines()) {
        let misses =
            (0..DRAWS).filter(|n| !is_right(&draw(row, number * DRAWS + n))).count() as u64;
        if misses > 0 {
            report += &format!("wrong in {misses} of {DRAWS} draws: {row}\n");
        }
        wrong += misses;
    }

    assert!(rows >= 100 && wrong * 100 <= rows * DRAWS * 3, "of {rows} rows:\n{report}");
}

#[test]
fn secrets_are_lifted_whole() {
    assert_mostly_right(include_str!("secrets.txt"));
}

#[test]
fn more_secrets_are_lifted_whole() {
    assert_mostly_right(include_str!("more_secrets.txt"));
}

#[test]
fn more_ordinary_values_stay() {
    assert_mostly_right(include_str!("more_ordinary.txt"));
}

#[test]
fn ordinary_values_stay() {
    assert_mostly_right(include_str!("ordinary.txt"));
}

#[test]
fn the_text_around_a_secret_stays() {
    for (row, expected) in [
        (
            "args postgres://${PGUSER}:Tr0ub4dor7@db.test/a",
            "args postgres://${PGUSER}:${A_PASSWORD}@db.test/a",
        ),
        ("args postgres://u:ab/Zx81@db.test/a", "args postgres://u:${A_PASSWORD}@db.test/a"),
        (
            "args postgres://u:ab#Z@x81@db.test/a?o=a@b",
            "args postgres://u:${A_PASSWORD}@db.test/a?o=a@b",
        ),
        (
            "env DSN root:S3cretPw99@tcp(db.test:3306)/app",
            "env DSN root:${A_PASSWORD}@tcp(db.test:3306)/app",
        ),
        ("env AWS_SECRET_ACCESS_KEY /‹b39›", "env AWS_SECRET_ACCESS_KEY ${AWS_SECRET_ACCESS_KEY}"),
        ("env A -----BEGIN ‹u0›PRIVATE KEY-----⏎‹b64›⏎-----END PRIVATE KEY-----⏎", "env A ${A}"),
        (
            "env A https://hooks.slack.com/services/T01/B02/‹a24›",
            "env A https://hooks.slack.com/services/T01/B02/${A_TOKEN}",
        ),
        ("env A ghp_‹a36›", "env A ${A}"),
        ("env MAPS_KEY <YOUR_MAPS_KEY>", "env MAPS_KEY ${MAPS_KEY}"),
        ("env A Password=ab#Zx81kqPw;", "env A Password=${A_PASSWORD};"),
        (
            "env A Server=db;Password=ab#Zx81kqPw;User=me",
            "env A Server=db;Password=${A_PASSWORD};User=me",
        ),
        ("env TOKEN ${T:-hunter2}", "env TOKEN ${T:-${A_TOKEN}}"),
        ("sh x $(y --token 'hunter2')", "sh x $(y --token '${A_TOKEN}')"),
    ] {
        let mut lifted = server(&draw(row, 1));
        assert!(first_in(&lifted).is_some(), "{row}");
        lift(&mut lifted, &mut Vec::new());
        assert_eq!(lifted.to_json(), server(expected).to_json());
        assert!(first_in(&lifted).is_none() && doubts(&lifted).is_none(), "{row}");
    }
}

#[test]
fn a_script_gets_its_secret_through_the_environment() {
    for (script, expected, value) in [
        ("npx srv --api-key ‹h32›", r#"npx srv --api-key "$A_API_KEY""#, "‹h32›"),
        ("srv --api-key 'a 1$b' -v", r#"srv --api-key "$A_API_KEY" -v"#, "a 1$b"),
        (r#"API_KEY="a\"1\$b" srv"#, r#"API_KEY="$A_API_KEY" srv"#, "a\"1$b"),
        (
            "srv 'https://h/?api_key=hunter2&a=b'",
            r#"srv 'https://h/?api_key='"$A_API_KEY"'&a=b'"#,
            "hunter2",
        ),
    ] {
        let (mut server, mut lifted) = (server(&draw(&format!("sh {script}"), 1)), Vec::new());
        lift(&mut server, &mut lifted);
        let env = json!({ "A_API_KEY": "${A_API_KEY}" });
        assert_eq!(
            server.to_json(),
            json!({ "command": "sh", "args": ["-c", expected], "env": env })
        );
        assert_eq!(lifted[0].expose(), draw(value, 1));
        assert!(first_in(&server).is_none() && doubts(&server).is_none(), "{script}");
    }
}

#[test]
fn packages_numbers_and_methods_raise_no_doubt() {
    for row in [
        "args -y ¦ 1password-mcp",
        "args -y ¦ erc20-token-mcp",
        "args --auth ¦ azcli",
        "env AUTH_STRATEGY device",
        "env MAX_TOKEN_COUNT 8000",
        "env PASSWORD_MIN_LENGTH 12",
    ] {
        assert!(is_right(row) && doubts(&server(row)).is_none(), "{row}");
    }
}

#[test]
fn a_doubtful_value_is_kept_reported_and_masked() {
    for (name, value, shown) in [
        ("PASSWORD", "postgres", "***"),
        ("PGPASSWORD", "123456", "***"),
        ("NEO4J_AUTH", "neo4j/swordfish", "***"),
        ("THING", "‹a32›", "***"),
        ("DB", "postgres://postgres:postgres@db/a", "postgres://postgres:***@db/a"),
    ] {
        let value = draw(value, 1);
        let row = format!("env {name} {value}");
        assert!(is_right(&row), "{row}");
        assert!(doubts(&server(&row)).unwrap().message().ends_with(&format!("`env.{name}`")));
        assert_eq!(redact(name, &value), shown);
    }
}

#[test]
fn two_secrets_never_share_a_variable_but_two_copies_do() {
    let mut lifted = Vec::new();
    let mut lifter = Lifter::new(&mut lifted);
    let mut names = |name: &str, first: &str, second: &str| {
        let mut server = server(&format!("args --token={first} ¦ --token={second}"));
        server.name = name.into();
        lifter.lift(&mut server)
    };
    assert_eq!(names("a", "hunter1", "hunter2"), ["A_TOKEN", "A_TOKEN_2"]);
    assert_eq!(names("a-mcp", "hunter3", "hunter4"), ["A_TOKEN_3", "A_TOKEN_4"]);
    assert_eq!(names("a", "hunter1", "hunter5"), ["A_TOKEN", "A_TOKEN_2"]);
    assert!(lifter.has_several_values("A_TOKEN_2") && !lifter.has_several_values("A_TOKEN"));
}

#[test]
fn any_mix_of_fragments_gives_ordered_ranges_and_loses_no_text() {
    let fragments: Vec<_> =
        "token|--password|PWD|=|:|://|https|@|/|?|&|;|,| |\"|'|\\|{|}|${A}|${A:-|$|é|\
        hunter2|Bearer |@tcp(|ghp_‹a36›|-----BEGIN ‹u0›PRIVATE KEY-----|12345678|\u{1}"
            .split('|')
            .collect();
    for seed in 0..3000 {
        let picks = draw("‹a12›", seed);
        let text = draw(
            &picks
                .bytes()
                .map(|pick| fragments[pick as usize % fragments.len()])
                .collect::<String>(),
            seed,
        );
        let mut done = 0;
        for secret in find("", &text) {
            assert!(
                done <= secret.range.start && text.get(secret.range.clone()).is_some(),
                "{text}"
            );
            done = secret.range.end;
        }
        lift(&mut server(&format!("sh {text}")), &mut Vec::new());

        let original = server(&format!("args {text}"));
        let (mut restored, mut lifted) = (original.clone(), Vec::new());
        lift(&mut restored, &mut lifted);
        restored.for_each_template_mut(|_, _, template| {
            *template = template.replace(&mut |part| {
                let mcp_env_translate::Part::Variable(name) = part else { return None };
                let secret = lifted.iter().find(|secret| secret.variable() == name)?;
                Some(mcp_env_translate::Template::literal(secret.expose()))
            });
        });
        assert_eq!(restored, original, "{text}");
    }
}
