//! A real gnome-keyring on a bus of its own.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// The bus starts no service by itself, so the developer's own keyring is out of reach.
const BUS: &str = r#"<busconfig><type>session</type><listen>unix:path=SOCKET</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"#;

/// An unlocked keyring, which ends when this is dropped.
#[derive(Debug)]
pub struct Keyring {
    /// The value of `DBUS_SESSION_BUS_ADDRESS`.
    pub address: String,
    bus: Child,
    daemon: Child,
}

impl Keyring {
    /// Its files are kept in `folder`.
    ///
    /// # Errors
    /// If `dbus-daemon` or `gnome-keyring-daemon` does not start.
    pub fn start(folder: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        let config = folder.join("bus.conf");
        std::fs::write(&config, BUS.replace("SOCKET", &folder.join("bus").to_string_lossy()))?;
        let mut bus = Command::new("dbus-daemon");
        bus.args(["--nofork", "--print-address", "--config-file"]).arg(config);
        let mut bus = bus.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut address = String::new();
        BufReader::new(bus.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?)
            .read_line(&mut address)?;
        let address = address.trim().to_owned();

        let mut daemon = Command::new("gnome-keyring-daemon");
        daemon.args(["--foreground", "--unlock", "--components=secrets"]).env_clear();
        daemon.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        daemon
            .env("HOME", folder)
            .env("XDG_RUNTIME_DIR", folder)
            .env("DBUS_SESSION_BUS_ADDRESS", &address);
        let mut daemon =
            daemon.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        daemon.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?.write_all(b"password")?;

        let keyring = Self { address, bus, daemon };
        for _ in 0..3000 {
            if keyring.call("org.freedesktop.Secret.Service.ReadAlias", "string:default")? {
                return Ok(keyring);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Err(io::Error::other("the keyring did not come up"))
    }

    /// Locks it. With no display, nobody can be asked to unlock it.
    ///
    /// # Errors
    /// If `dbus-send` does not start.
    pub fn lock(&self) -> io::Result<bool> {
        let collection = "array:objpath:/org/freedesktop/secrets/collection/login";
        self.call("org.freedesktop.Secret.Service.Lock", collection)
    }

    /// The id of the keyring's process.
    pub fn process_id(&self) -> u32 {
        self.daemon.id()
    }

    fn call(&self, method: &str, argument: &str) -> io::Result<bool> {
        let mut send = Command::new("dbus-send");
        send.args(["--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"]);
        let output = send
            .args([method, argument])
            .env("DBUS_SESSION_BUS_ADDRESS", &self.address)
            .output()?;
        Ok(output.status.success())
    }
}

impl Drop for Keyring {
    fn drop(&mut self) {
        for child in [&mut self.daemon, &mut self.bus] {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
