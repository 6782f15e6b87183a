//! Makes the editors start their servers. They need Chromium, Xvfb and Mesa's Vulkan driver.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::lab::{Lab, Running};

/// As the DevTools protocol numbers them.
const CTRL_AND_ALT: u8 = 3;

/// Both editors take `PATH` from a login shell, which resets it on some systems.
fn keep_path(lab: &Lab) -> Result<()> {
    lab.write(".profile", format!("PATH={}\n", mcp_model::shell_word(&lab.path.to_string_lossy())))
}

/// Zed starts the servers of a trusted project by itself.
pub(super) fn zed(lab: &Lab) -> Result<String> {
    keep_path(lab)?;
    let settings = json!({
        "session": { "trust_all_worktrees": true },
        "auto_update": false,
        "telemetry": { "metrics": false, "diagnostics": false },
    });
    lab.add_settings(".config/zed/settings.json", &settings)?;
    let mut command = lab.command("xvfb-run --auto-servernum zed-editor .");
    command.envs([("ZED_ALLOW_ROOT", "true"), ("ZED_ALLOW_EMULATED_GPU", "1")]);
    let _editor = Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
    lab.wait_for_servers(|| Ok(()))?;
    Ok(std::fs::read_to_string(lab.home.join(".local/share/zed/logs/Zed.log")).unwrap_or_default())
}

/// Opens VS Code's browser build, and presses a key that starts every server, and Enter for each question.
pub(super) fn vscode(lab: &Lab) -> Result<String> {
    keep_path(lab)?;
    let settings = json!({
        "workbench.startupEditor": "none",
        "telemetry.telemetryLevel": "off",
        "git.enabled": false,
        "keyboard.dispatch": "keyCode",
        "chat.disableAIFeatures": false,
    });
    lab.add_settings(".config/Code/User/settings.json", &settings)?;
    let start_all =
        json!({ "key": "ctrl+alt+9", "command": "workbench.mcp.startServer", "args": "*" });
    lab.write(".config/Code/User/keybindings.json", json!([start_all]))?;

    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let mut command = lab.command(&format!(
        "code-server --auth none --bind-addr {address} --disable-telemetry --disable-update-check --disable-workspace-trust --user-data-dir"
    ));
    command.arg(lab.home.join(".config/Code")).env("EXTENSIONS_GALLERY", "{}");
    let _server = Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
    let listens = |_| {
        std::thread::sleep(Duration::from_millis(100));
        TcpStream::connect(address).is_ok()
    };
    anyhow::ensure!((0..600).any(listens), "code-server did not start");

    let mut browser = Browser::open(lab, &format!("http://{address}/?folder={}", lab.project()))?;
    let mut seconds = 0;
    lab.wait_for_servers(|| {
        seconds += 1;
        let keys = if seconds % 4 == 0 {
            json!({ "key": "9", "code": "Digit9", "windowsVirtualKeyCode": 57, "modifiers": CTRL_AND_ALT })
        } else {
            json!({ "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13 })
        };
        for kind in ["rawKeyDown", "keyUp"] {
            let mut event = keys.clone();
            event["type"] = kind.into();
            browser.call("Input.dispatchKeyEvent", event)?;
        }
        Ok(())
    })?;
    Ok(String::new())
}

/// One page of Chromium, driven through the DevTools protocol.
struct Browser {
    process: Running,
    replies: BufReader<std::process::ChildStdout>,
    session: Value,
}

impl Browser {
    fn open(lab: &Lab, url: &str) -> Result<Self> {
        // Chromium takes the protocol on descriptors 3 and 4. As root it starts only without its sandbox.
        let script = "[ \"$(id -u)\" = 0 ] && set -- --no-sandbox; exec chromium \"$@\" --headless \
            --disable-gpu --disable-background-networking --window-size=1300,850 \
            --remote-debugging-pipe 3<&0 4>&1 >/dev/null 2>&1";
        let mut child = lab
            .command("sh -c")
            .arg(script)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(child.stdout.take().context("no pipe")?);
        let mut browser = Self { process: Running(child), replies, session: Value::Null };
        let page = browser.call("Target.createTarget", json!({ "url": url }))?;
        let attach = json!({ "targetId": page["targetId"], "flatten": true });
        browser.session = browser.call("Target.attachToTarget", attach)?["sessionId"].clone();
        browser.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }))?;
        Ok(browser)
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let mut request = json!({ "id": 1, "method": method, "params": params });
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        write!(self.process.0.stdin.as_mut().context("no pipe")?, "{request}\0")?;
        for message in (&mut self.replies).split(0) {
            let message: Value = serde_json::from_slice(&message?)?;
            if message["id"] == 1 {
                return Ok(message["result"].clone());
            }
        }
        anyhow::bail!("Chromium did not answer {method}")
    }
}
