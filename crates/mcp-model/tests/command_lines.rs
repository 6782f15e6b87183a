//! Pins, policy, the search for secrets and containers agree on what a line runs.
#![cfg(test)]

use mcp_model::command::{CommandLine, Runs};
use mcp_model::pin::Request;
use mcp_model::{Endpoint, Manifest, Server, Stdio, secret};
use serde_json::json;

fn server(line: &str) -> Server {
    let words = shlex::split(line).unwrap();
    let entry = json!({ "command": words[0], "args": words[1..] });
    Server::from_json("s", &entry).unwrap().0.unwrap()
}

fn stdio(line: &str) -> Stdio {
    let Endpoint::Stdio(stdio) = server(line).endpoint else { unreachable!() };
    stdio
}

fn runs(line: &str) -> String {
    let stdio = stdio(line);
    let line = CommandLine::of(&stdio);
    match line.runs() {
        Runs::Package(package) => format!("package {}", package.unwrap().request.spec),
        Runs::Container(container) => format!("image {}", container.image.unwrap()),
        Runs::Script => "script".to_owned(),
        _ => format!("program {}", line.program_name()),
    }
}

fn passes(policy: &serde_json::Value, line: &str) -> bool {
    let text = json!({ "policy": policy }).to_string();
    let (manifest, _) = Manifest::parse("m".into(), &text).unwrap();
    manifest.policies[0].judge(&server(line), None, &|_| String::new()).is_ok()
}

#[test]
fn a_package_is_found_behind_any_wrapper() {
    for line in [
        "npx -y demo",
        "cmd /c npx -y demo",
        "CMD.EXE /d /s /C npx.cmd demo",
        "cmd /c 'npx -y demo'",
        "sh -c 'npx -y demo'",
        r#"/bin/bash -lc 'A=1 exec npx demo "$TOKEN"'"#,
        "env -u B A=1 npx demo",
        "timeout -s KILL 5 nice -n 3 npx demo",
        "wsl -d Ubuntu -e bash -c 'npx demo'",
        "powershell -NoProfile -Command npx -y demo",
        "op run --env-file=.env -- npx demo",
    ] {
        assert_eq!(runs(line), "package demo", "{line}");
        assert!(!passes(&json!({ "requirePinned": true }), line), "{line}");
        let exact = line.replace("demo", "demo@1.0.0");
        assert!(passes(&json!({ "requirePinned": true }), &exact), "{exact}");
    }
}

#[test]
fn a_script_that_does_more_is_not_taken_for_its_first_program() {
    for script in ["a; b", "a && b", "a | b", "a $(b)", r#"a "`b`""#, "eval a", "a\nb", "a ${V}"] {
        let line = format!("sh -c '{script}'");
        assert_eq!(runs(&line), "script", "{line}");
        assert!(!passes(&json!({ "allowServers": ["command:*"] }), &line), "{line}");
    }
    assert_eq!(runs(r#"sh -c 'a "b; c"'"#), "program a");
    assert_eq!(runs("node server.js --runner npx fast"), "program node");
}

#[test]
fn an_unknown_wrapper_and_a_wrappers_variables_are_judged_too() {
    let policy = json!({ "allowServers": ["npm:demo"] });
    assert!(passes(&policy, "/usr/bin/env A=1 npx demo"));
    for line in [
        "./env npx demo",
        "other -- npx demo",
        "env PATH=. npx demo",
        "env npm_config_registry=https://other.example npx demo",
    ] {
        assert!(!passes(&policy, line), "{line}");
    }
}

#[test]
fn a_pin_drops_cmd_but_no_other_wrapper() {
    let behind_cmd = server("cmd /d /c npx -y demo --port 80");
    let (request, own_args) = Request::of(&behind_cmd).unwrap().unwrap();
    assert_eq!((request.package(), own_args.len()), ("demo", 2));
    for line in ["env A=1 npx demo", "sh -c 'npx demo'", "cmd /c npx demo %A%"] {
        assert!(Request::of(&server(line)).unwrap().is_err(), "{line}");
    }
}

#[test]
fn a_containers_image_and_variables_are_found_behind_the_same_wrappers() {
    for line in [
        "docker run -i -e TOKEN demo",
        "cmd /d /c docker.exe run -ie TOKEN demo",
        "sh -c 'OWN=1 docker run -e OWN --env=TOKEN demo'",
    ] {
        assert_eq!(runs(line), "image demo", "{line}");
        assert_eq!(stdio(line).unforwarded_variables(), ["TOKEN"], "{line}");
    }
}

#[test]
fn a_secret_in_a_script_is_lifted_as_a_shell_needs_it_on_windows_too() {
    let mut server = server("bash.exe -c 'db --password=hunter2'");
    secret::lift(&mut server, &mut Vec::new());
    assert_eq!(server.to_json()["args"][1], r#"db --password="$S_PASSWORD""#);
}
