//! No snippet, command line, link or server.json makes `add` panic.
#![no_main]

use mcpsync_engine::{Host, Os, Project, TargetAdapter};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let adapters: [&dyn TargetAdapter; 2] = [&mcpsync_adapters_json::CLAUDE, &mcpsync_adapters_json::GEMINI];
    let project = Project::discover("/".into(), Host::new(Os::CURRENT, "/nowhere"), &adapters).unwrap();
    let _ = project.read_pasted(text, &Default::default());
});
