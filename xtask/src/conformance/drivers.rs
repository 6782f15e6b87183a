//! Each client's package, and how to make it connect to its servers with no account.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::editors;
use super::install::Package::{self, Conda, Npm, NpmWithoutScripts, Python};
use super::lab::{Lab, Running};

/// Where it shows which tools a client offers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tools {
    SentToModel,
    /// In the client's own list, since it needs an account to ask a model, or keeps tools from it until it searches.
    Listed,
    /// The model is told how many tools each server has, and must search for them.
    Counted,
    NotSeen,
}

pub(super) struct Driver {
    pub(super) id: &'static str,
    pub(super) package: Package,
    pub(super) tools: Tools,
    /// Returns what the client printed.
    pub(super) connect: fn(&Lab) -> Result<String>,
}

const fn driver(
    id: &'static str,
    package: Package,
    tools: Tools,
    connect: fn(&Lab) -> Result<String>,
) -> Driver {
    Driver { id, package, tools, connect }
}

pub(super) const DRIVERS: &[Driver] = &[
    driver("augment", NpmWithoutScripts("@augmentcode/auggie@{}"), Tools::NotSeen, augment),
    driver("claude", Npm("@anthropic-ai/claude-code@{}"), Tools::SentToModel, claude),
    driver("cline", Npm("cline@{}"), Tools::SentToModel, cline),
    driver("codex", Npm("@openai/codex@{}"), Tools::Listed, codex),
    driver("copilot", Npm("@github/copilot@{}"), Tools::SentToModel, copilot),
    driver("deepagents", Python("deepagents-code=={}"), Tools::Listed, deepagents),
    driver("droid", Npm("@factory/cli-linux-x64@{}"), Tools::NotSeen, droid),
    driver("gemini", Npm("@google/gemini-cli@{}"), Tools::SentToModel, gemini),
    driver("goose", Npm("@aaif/goose-binary-linux-x64@{}"), Tools::SentToModel, goose),
    driver("grok", NpmWithoutScripts("@xai-official/grok-linux-x64@{}"), Tools::Counted, grok),
    driver("hermes", Python("hermes-agent[mcp]=={}"), Tools::SentToModel, hermes),
    driver("kilo", Npm("@kilocode/cli-linux-x64@{}"), Tools::SentToModel, kilo),
    driver("kimi", NpmWithoutScripts("@moonshot-ai/kimi-code@{}"), Tools::SentToModel, kimi),
    driver("mastracode", NpmWithoutScripts("mastracode@{}"), Tools::NotSeen, mastracode),
    driver("mcporter", Npm("mcporter@{}"), Tools::Listed, mcporter),
    driver(
        "omp",
        NpmWithoutScripts("@oh-my-pi/pi-coding-agent@{} @oven/bun-linux-x64@1.5.0"),
        Tools::SentToModel,
        omp,
    ),
    driver("openclaw", Npm("openclaw@{}"), Tools::Listed, openclaw),
    driver("opencode", Npm("opencode-ai@{}"), Tools::SentToModel, opencode),
    driver("pi", Npm("@earendil-works/pi-coding-agent@{}"), Tools::Listed, pi),
    driver("qoder", Npm("@qoder-ai/qodercli@{}"), Tools::NotSeen, qoder),
    driver("qwen", Npm("@qwen-code/qwen-code@{}"), Tools::SentToModel, qwen),
    driver("vibe", Python("mistral-vibe=={}"), Tools::NotSeen, vibe),
    driver("vscode", Conda("code-server=4.114.0"), Tools::NotSeen, editors::vscode),
    driver("zed", Conda("zed={}"), Tools::NotSeen, editors::zed),
];

fn augment(lab: &Lab) -> Result<String> {
    lab.run("auggie tools list", &[("AUGMENT_DISABLE_AUTO_UPDATE", "1")])
}

fn claude(lab: &Lab) -> Result<String> {
    let projects = json!({ lab.project(): { "hasTrustDialogAccepted": true } });
    lab.add_settings(".claude.json", &json!({ "projects": projects }))?;
    let variables = [
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("ANTHROPIC_BASE_URL", &lab.model.origin),
        ("ANTHROPIC_API_KEY", "none"),
        ("MCP_CONNECTION_NONBLOCKING", "0"),
    ];
    lab.run(r#"claude --settings {"enableAllProjectMcpServers":true} --print hi"#, &variables)
}

fn cline(lab: &Lab) -> Result<String> {
    // Otherwise it leaves a daemon behind.
    let variables = [("CLINE_SESSION_BACKEND_MODE", "local"), ("CLINE_NO_AUTO_UPDATE", "1")];
    let api = lab.model.api();
    lab.run(&format!("cline auth -p openai-compatible -k none -m mock -b {api}"), &variables)?;
    // It takes a single word for a subcommand.
    lab.run("cline --auto-approve false say\thi", &variables)
}

/// Only a thread of its app server loads a project's servers without a login.
fn codex(lab: &Lab) -> Result<String> {
    let trust = format!("\n[projects.{}]\ntrust_level = \"trusted\"\n", json!(lab.project()));
    lab.append(".codex/config.toml", &trust)?;
    let mut command = lab.command("codex app-server --disable plugins");
    let mut server = Running(
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?,
    );
    let (mut requests, replies) =
        server.0.stdin.take().zip(server.0.stdout.take()).context("no pipes")?;
    let mut replies = BufReader::new(replies)
        .lines()
        .map_while(|line| serde_json::from_str::<Value>(&line.ok()?).ok());
    let mut call = |id: u32, method: &str, params: Value| {
        writeln!(requests, "{}", json!({ "id": id, "method": method, "params": params }))?;
        replies
            .find(|reply| reply["id"] == id)
            .with_context(|| format!("codex did not answer {method}"))
    };
    call(1, "initialize", json!({ "clientInfo": { "name": "xtask", "version": "1" } }))?;
    let thread = call(2, "thread/start", json!({ "cwd": lab.project(), "ephemeral": true }))?;
    let asked =
        json!({ "threadId": thread["result"]["thread"]["id"], "detail": "toolsAndAuthOnly" });
    Ok(call(3, "mcpServerStatus/list", asked)?.to_string())
}

fn copilot(lab: &Lab) -> Result<String> {
    lab.write(".copilot/config.json", json!({ "trustedFolders": [lab.project()] }))?;
    let variables = [
        ("COPILOT_OFFLINE", "true"),
        ("COPILOT_MODEL", "mock"),
        ("COPILOT_PROVIDER_BASE_URL", &lab.model.api()),
    ];
    lab.run("copilot --stream off --prompt hi", &variables)
}

fn deepagents(lab: &Lab) -> Result<String> {
    lab.run("dcode --trust-project-mcp tools list --json", &[])
}

fn droid(lab: &Lab) -> Result<String> {
    let model = json!({
        "model": "mock", "displayName": "mock", "provider": "generic-chat-completion-api",
        "baseUrl": lab.model.api(), "apiKey": "none",
    });
    lab.write(".factory/settings.json", json!({ "customModels": [model] }))?;
    lab.run("droid exec --model custom:mock-0 hi", &[])
}

/// `gemini mcp list` does not connect as a chat does.
fn gemini(lab: &Lab) -> Result<String> {
    lab.write(".gemini/trustedFolders.json", json!({ lab.project(): "TRUST_FOLDER" }))?;
    let settings = json!({
        "security": { "auth": { "selectedType": "gemini-api-key" } },
        "privacy": { "usageStatisticsEnabled": false },
    });
    lab.add_settings(".gemini/settings.json", &settings)?;
    let variables = [("GEMINI_API_KEY", "none"), ("GOOGLE_GEMINI_BASE_URL", &lab.model.origin)];
    // Without a terminal it keeps back the tools for which it would have to ask.
    lab.run("gemini --yolo --model gemini-2.5-flash --prompt hi", &variables)
}

fn goose(lab: &Lab) -> Result<String> {
    let variables = [
        ("GOOSE_DISABLE_KEYRING", "1"),
        ("GOOSE_TELEMETRY_OFF", "1"),
        ("GOOSE_PROVIDER", "openai"),
        ("GOOSE_MODEL", "mock"),
        ("OPENAI_HOST", &lab.model.origin),
        ("OPENAI_API_KEY", "none"),
    ];
    lab.run("goose run --no-session --text hi", &variables)
}

fn grok(lab: &Lab) -> Result<String> {
    let api = lab.model.api();
    lab.append(
        ".grok/config.toml",
        &format!("\n[model.mock]\nmodel = 'mock'\nbase_url = '{api}'\napi_key = 'none'\n"),
    )?;
    lab.run("grok --trust -m mock -p hi", &[("GROK_DISABLE_AUTOUPDATER", "1")])
}

fn hermes(lab: &Lab) -> Result<String> {
    let model = json!({
        "provider": "custom", "default": "mock", "context_length": 100_000,
        "base_url": lab.model.api(), "api_key": "none",
    });
    lab.append(".hermes/config.yaml", &format!("\nmodel: {model}\nmcp_discovery_timeout: 60\n"))?;
    lab.run("hermes chat -Q -q hi", &[])
}

fn kilo(lab: &Lab) -> Result<String> {
    lab.add_settings(".config/kilo/kilo.json", &opencode_provider(lab))?;
    lab.run("kilo run --model mock/mock hi", &[("KILO_DISABLE_MODELS_FETCH", "1")])
}

fn kimi(lab: &Lab) -> Result<String> {
    // This is the record that answering its question about trust would leave.
    let digest = <sha2::Sha256 as sha2::Digest>::digest(lab.project());
    let hash: String = digest.iter().take(6).map(|byte| format!("{byte:02x}")).collect();
    let record = json!({ "root": lab.project(), "trustedAt": 0 });
    lab.write(&format!(".kimi-code/workspace-trust/wd_project_{hash}"), record)?;
    let variables = [
        ("KIMI_MODEL_NAME", "mock"),
        ("KIMI_MODEL_PROVIDER_TYPE", "openai"),
        ("KIMI_MODEL_BASE_URL", &lab.model.api()),
        ("KIMI_MODEL_API_KEY", "none"),
    ];
    lab.run("kimi -p hi", &variables)
}

fn mastracode(lab: &Lab) -> Result<String> {
    let provider =
        json!({ "name": "mock", "url": lab.model.api(), "apiKey": "none", "models": ["mock"] });
    lab.write(".local/share/mastracode/settings.json", json!({ "customProviders": [provider] }))?;
    lab.run("mastracode --model mastracode/mock/mock --prompt hi", &[])
}

fn mcporter(lab: &Lab) -> Result<String> {
    lab.run("mcporter list --no-oauth --json", &[])
}

fn omp(lab: &Lab) -> Result<String> {
    let provider = json!({
        "api": "openai-completions", "baseUrl": lab.model.api(), "apiKey": "none",
        "models": [{ "id": "mock", "name": "mock" }],
    });
    lab.write(".omp/agent/models.yml", json!({ "providers": { "mock": provider } }))?;
    lab.run("omp --model mock/mock -p hi", &[])
}

fn openclaw(lab: &Lab) -> Result<String> {
    lab.run("openclaw mcp probe --json", &[])
}

fn opencode(lab: &Lab) -> Result<String> {
    lab.add_settings(".config/opencode/opencode.json", &opencode_provider(lab))?;
    lab.run("opencode run --model mock/mock hi", &[("OPENCODE_DISABLE_MODELS_FETCH", "1")])
}

fn opencode_provider(lab: &Lab) -> Value {
    let options = json!({ "baseURL": lab.model.api(), "apiKey": "none" });
    let provider =
        json!({ "npm": "@ai-sdk/openai-compatible", "options": options, "models": { "mock": {} } });
    json!({ "provider": { "mock": provider } })
}

fn pi(lab: &Lab) -> Result<String> {
    lab.write(".pi/agent/trust.json", json!({ lab.project(): true }))?;
    lab.run("pi mcp list", &[("PI_OFFLINE", "1")])
}

fn qoder(lab: &Lab) -> Result<String> {
    let settings = json!({
        "mcp": { "enableAllProjectMcpServers": true },
        "permissions": { "trustDirectories": [lab.project()] },
    });
    lab.add_settings(".qoder/settings.json", &settings)?;
    lab.run("qodercli mcp list", &[])
}

fn qwen(lab: &Lab) -> Result<String> {
    lab.add_settings(
        ".qwen/settings.json",
        &json!({ "privacy": { "usageStatisticsEnabled": false } }),
    )?;
    lab.run("qwen mcp approve --all", &[])?;
    let api = lab.model.api();
    lab.run(&format!("qwen --auth-type openai --openai-base-url {api} --openai-api-key none --model mock --prompt hi"), &[])
}

fn vibe(lab: &Lab) -> Result<String> {
    lab.write(".vibe/trusted_folders.toml", format!("trusted = [{}]\n", json!(lab.project())))?;
    let variables = [
        ("VIBE_ENABLE_TELEMETRY", "false"),
        ("VIBE_ENABLE_UPDATE_CHECKS", "false"),
        ("VIBE_PROVIDERS", &json!([{ "name": "mock", "api_base": lab.model.api() }]).to_string()),
        ("VIBE_MODELS", r#"[{ "name": "mock", "alias": "mock", "provider": "mock" }]"#),
        ("VIBE_ACTIVE_MODEL", "mock"),
    ];
    lab.run("vibe -p hi --max-turns 2", &variables)
}
