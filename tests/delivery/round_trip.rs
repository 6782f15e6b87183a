//! Manifest, then any client's file, then import: an entry means the whole server, or there is
//! none.

use mcp_env_translate::{Part, Template};
use mcp_model::{AutoApprove, Code, Endpoint, Launcher, OAuth, Remote, Server, Stdio};
use mcpsync_adapters_core::{Context, TargetAdapter};
use mcpsync_config_edit::{Document, Edit, Scaffold};
use proptest::prelude::*;

use crate::delivery::adapters::{profiles, scope_of};
use crate::support::sandbox::seeded;

fn template() -> impl Strategy<Value = Template> {
    let literal = || {
        prop_oneof![
            "[a-z/.=-]{1,6}",
            r#"[a-zA-Z $"'\\{}<>:%`()é-]{1,8}"#,
            Just("${A}".to_owned()),
            Just("{env:A}".to_owned())
        ]
    };
    let part = prop_oneof![
        4 => literal().prop_map(Part::Literal),
        2 => "[AB]".prop_map(Part::Variable),
        1 => ("[BC]", literal()).prop_map(|(name, text)| Part::VariableOr(name, Box::new(Template::literal(text)))),
        1 => Just(Part::WorkspaceFolder),
    ];
    prop::collection::vec(part, 1..3).prop_map(Template::from_iter)
}

fn pairs(keys: &'static str) -> impl Strategy<Value = Vec<(String, Template)>> {
    prop::collection::btree_map(keys, template(), 0..3).prop_map(Vec::from_iter)
}

fn program() -> impl Strategy<Value = Endpoint> {
    let args = prop::collection::vec(template(), 0..3);
    let cwd = prop::option::of("[a-z]{1,3}");
    let env_file = prop::option::weighted(0.2, "[a-z]{1,3}");
    (args, pairs("[AK]|my-key"), cwd, env_file).prop_map(|(args, env, cwd, env_file)| {
        let mut stdio = Stdio::default();
        stdio.command = "program".into();
        stdio.args = args;
        stdio.env = env;
        stdio.cwd = cwd.map(Template::literal);
        stdio.env_file = env_file.map(Template::literal);
        Endpoint::Stdio(stdio)
    })
}

fn login() -> impl Strategy<Value = OAuth> {
    any::<[bool; 3]>().prop_map(|[has_secret, has_scopes, has_port]| {
        let mut oauth = OAuth::default();
        oauth.client_id = Some("app".into());
        oauth.client_secret = has_secret.then(|| "${A}".into());
        oauth.callback_port = has_port.then_some(8123);
        if has_scopes {
            oauth.scopes = vec!["read".into(), "list".into()];
        }
        oauth
    })
}

fn address() -> impl Strategy<Value = Endpoint> {
    let login = prop::option::weighted(0.25, login());
    (any::<bool>(), template(), pairs("X-[AB]|Authorization"), login).prop_map(
        |(sse, query, headers, oauth)| {
            let mut remote = Remote::default();
            remote.url =
                Template::literal(if sse { "https://h/sse?q=" } else { "https://h/mcp?q=" });
            remote.url.extend(query.parts().cloned());
            remote.sse = sse;
            remote.headers = headers;
            remote.oauth = oauth;
            Endpoint::Remote(remote)
        },
    )
}

fn server() -> impl Strategy<Value = Server> {
    let hidden_tool = prop::option::of(prop_oneof![Just("drop"), Just("drop_*")]);
    (prop_oneof![program(), address()], hidden_tool, any::<[bool; 3]>()).prop_map(
        |(endpoint, hidden_tool, [filtered, timed, approves])| {
            let mut server = Server::new("a", endpoint);
            server.enabled_tools = filtered.then(|| vec!["read".into()]);
            server.disabled_tools.extend(hidden_tool.filter(|_| !filtered).map(str::to_owned));
            server.tool_timeout = timed.then_some(std::time::Duration::from_secs(30));
            server.auto_approve =
                if approves { AutoApprove::Tools(vec!["read".into()]) } else { AutoApprove::None };
            server
        },
    )
}

/// The order of variables and headers means nothing. A time limit and an approval count only if the
/// entry is said to have them, since they alone may be dropped.
fn meaning(server: &Server, has_dropped_option: bool) -> serde_json::Value {
    let mut server = server.clone();
    // A client with one key for both limits gives it back as the limit on calls.
    server.startup_timeout = None;
    if has_dropped_option {
        server.tool_timeout = None;
        server.auto_approve = AutoApprove::None;
    }
    server.to_json()
}

fn launcher() -> impl Strategy<Value = Launcher> {
    prop_oneof![Just(Launcher::Any), Just(Launcher::Sh), Just(Launcher::Mcpsync)]
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn an_entry_means_the_whole_server_or_there_is_none(server in server(), launcher in launcher()) {
        prop_assert_eq!(&Server::from_json("a", &server.to_json()).unwrap().0.unwrap(), &server);
        for profile in profiles().into_iter().flat_map(|profile| [Some(profile), profile.newer()]).flatten() {
            let mut context = Context::new(scope_of(profile));
            context.launcher = launcher;
            let rendered = profile.render(&server, &context);
            let Some(entry) = rendered.entry else {
                prop_assert_eq!(rendered.diagnostics.len(), 1, "{}", profile.id());
                prop_assert!(rendered.diagnostics[0].hint().is_some());
                continue;
            };
            let edit = [Edit::Put("a".into(), entry)];
            let file = Document::parse("", profile.layout()).unwrap().apply(&edit, &|_| true, &mut Scaffold::default()).unwrap().unwrap();
            let entry = Document::parse(file.text(), profile.layout()).unwrap().get("a").unwrap();
            let has_dropped_option = rendered.diagnostics.iter().any(|found| found.code() == Code::OPTION_UNSUPPORTED);
            let imported = profile.import("a", &entry).server.map(|read| meaning(&read, has_dropped_option));
            prop_assert_eq!(imported, Some(meaning(&server, has_dropped_option)), "{}: {}", profile.id(), file.text());
        }
    }
}
