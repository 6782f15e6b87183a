//! A stdio server as a child process.

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{Line, Lines, Link, Message, TOO_LONG, TRANSPORT_FAILED};

/// How long a server has to end by itself once its input has, and again once it is asked to.
const GRACE: Duration = Duration::from_secs(1);
const STDERR_KEPT: usize = 16 << 10;

/// Waits until its input ends, which it does however this process ends, and then ends the group `$0`.
#[cfg(unix)]
const WATCHDOG: &str = "read -r _; kill -s TERM -- -$0 && sleep 1 && kill -s KILL -- -$0";

/// A process and all that it starts. They are killed when this is dropped, or this process is.
pub(crate) struct Group(pub(crate) Box<dyn ChildWrapper>, Option<tokio::process::Child>);

impl Group {
    pub(crate) fn spawn(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(tokio::process::Command::from(command));
        command.wrap(KillOnDrop);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let child = command.spawn()?;
        let watchdog = child.id().and_then(watchdog);
        Ok(Self(child, watchdog))
    }

    /// Waits for the process itself, and not for those that it leaves behind.
    pub(crate) async fn wait(&mut self) -> Option<ExitStatus> {
        self.0.inner_mut().wait().await.ok()
    }

    /// `docker run` and its like pass this signal on, and could not pass on a kill.
    pub(crate) async fn terminate(&mut self) {
        #[cfg(unix)]
        if self.0.signal(15).is_ok() {
            let _ = timeout(GRACE, self.wait()).await;
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // It fails only if nothing is left to kill.
        let _ = self.0.start_kill();
        // The group's id may be used again, so the watchdog must not outlive it.
        if let Some(watchdog) = &mut self.1 {
            let _ = watchdog.start_kill();
        }
    }
}

/// It has a group of its own, so a signal to ours spares it. A system with no `sh` has no watchdog.
#[cfg(unix)]
fn watchdog(group: u32) -> Option<tokio::process::Child> {
    waiting_shell(WATCHDOG, &group.to_string())
}

#[cfg(unix)]
fn waiting_shell(script: &str, argument: &str) -> Option<tokio::process::Child> {
    let mut command = tokio::process::Command::new("/bin/sh");
    command.args(["-c", script, argument]).env_clear().env("PATH", "/usr/bin:/bin");
    command.current_dir("/").process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

/// A job object ends with the process that holds it.
#[cfg(not(unix))]
fn watchdog(_group: u32) -> Option<tokio::process::Child> {
    None
}

/// Marks the environment of `command`, and starts a shell that waits until the result is dropped or this
/// process ends. It then ends every process with that mark, such as a browser that left the server's group.
#[cfg(target_os = "linux")]
pub(crate) fn sweep_after(command: &mut Command) -> Option<tokio::process::Child> {
    const SWEEP: &str = r#"read -r _; marked() { grep -ls "MCPSYNC_FAMILY=$0" /proc/[0-9]*/environ | cut -d/ -f3; }
        kill -s TERM $(marked) && sleep 1 && kill -s KILL $(marked)"#;
    let mark = uuid::Uuid::new_v4().to_string();
    command.env("MCPSYNC_FAMILY", &mark);
    waiting_shell(SWEEP, &mark)
}

/// A job object needs no mark, and macOS has no `/proc` to read one from.
#[cfg(not(target_os = "linux"))]
pub(crate) fn sweep_after(_command: &mut Command) -> Option<tokio::process::Child> {
    None
}

/// Whether a server's stderr is passed on to ours, besides being kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stderr {
    Keep,
    KeepAndShow,
}

/// Runs a server that has this process's own stdin and stdout, until it ends or `stop` does.
pub(crate) async fn attend(
    mut command: Command,
    stop: impl Future<Output = ()>,
) -> io::Result<Ending> {
    command.stderr(Stdio::piped());
    let mut group = Group::spawn(command)?;
    let stderr = group.0.stderr().take();
    let tail = tokio::spawn(async move {
        let mut tail = Vec::new();
        keep_tail(stderr, Stderr::KeepAndShow, &mut tail).await;
        tail
    });
    let status = tokio::select! { status = group.wait() => status, () = stop => None };
    if status.is_none() {
        group.terminate().await;
    }
    drop(group);
    let tail = timeout(GRACE, tail).await.ok().and_then(Result::ok).unwrap_or_default();
    Ok(Ending { status, stderr: String::from_utf8_lossy(&tail).into_owned(), ..Ending::default() })
}

/// How a server's process ended.
#[derive(Default)]
pub(crate) struct Ending {
    /// `None` if it had to be stopped.
    pub(crate) status: Option<ExitStatus>,
    /// The last whole lines of its stderr.
    pub(crate) stderr: String,
    /// Whether it printed anything but the protocol on stdout. That is never passed on.
    pub(crate) was_noisy: bool,
    /// The bytes that it and its children held when its input ended, if it was only being probed.
    pub(crate) memory: Option<u64>,
}

pub(crate) fn start(
    mut command: Command,
    use_of_stderr: Stderr,
) -> io::Result<(Link, JoinHandle<Ending>)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group = Group::spawn(command)?;
    let (mut stdin, stdout) =
        group.0.stdin().take().zip(group.0.stdout().take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let stderr = group.0.stderr().take();
    let (link, mut outgoing, incoming) = Link::new();
    let task = async move {
        let (mut tail, mut was_noisy) = (Vec::new(), false);
        let (queue, mut queued) = mpsc::unbounded_channel::<Message>();
        // On a task of its own, so that the end of the input is seen also if the server does not read.
        tokio::spawn(async move {
            while let Some(message) = queued.recv().await
                && stdin.write_all(message.into_line().as_bytes()).await.is_ok()
            {}
        });
        let probed = group.0.id().filter(|_| use_of_stderr == Stderr::Keep);
        let mut memory = None;
        let live = async {
            let memory = &mut memory;
            let input = async move {
                while let Some(message) = outgoing.recv().await {
                    let _ = queue.send(message);
                }
                *memory = probed.and_then(crate::system::memory::of_tree);
                drop(queue);
                tokio::time::sleep(GRACE).await;
            };
            let status = tokio::select! { status = group.wait() => status, () = input => None };
            if status.is_none() {
                group.terminate().await;
            }
            drop(group);
            status
        };
        let status = {
            let mut pipes = std::pin::pin!(futures_util::future::maybe_done(async {
                tokio::join!(
                    read_messages(stdout, incoming, &mut was_noisy),
                    keep_tail(stderr, use_of_stderr, &mut tail)
                )
            }));
            let mut live = std::pin::pin!(live);
            let status =
                tokio::select! { status = &mut live => status, () = &mut pipes => live.await };
            // A process that left the group may hold the pipes open.
            let _ = timeout(GRACE, pipes).await;
            status
        };
        Ending { status, stderr: String::from_utf8_lossy(&tail).into_owned(), was_noisy, memory }
    };
    Ok((link, tokio::spawn(task)))
}

async fn read_messages(
    mut stdout: impl AsyncRead + Unpin,
    incoming: mpsc::Sender<Message>,
    was_noisy: &mut bool,
) {
    let (mut lines, mut buffer) = (Lines::default(), vec![0; 1 << 16]);
    loop {
        let length = stdout.read(&mut buffer).await.unwrap_or(0);
        for line in lines.push(&buffer[..length]) {
            let (message, is_last) = match line {
                Line::Message(message) => (message, false),
                // With no id, some request would wait for ever.
                Line::TooLong(id) => {
                    (Message::error(&id, TRANSPORT_FAILED, TOO_LONG), id.is_null())
                }
                Line::Junk => {
                    *was_noisy = true;
                    continue;
                }
            };
            if incoming.send(message).await.is_err() || is_last {
                return;
            }
        }
        if length == 0 {
            return;
        }
    }
}

/// Cuts only at a line's start, since half of a secret could not be masked.
async fn keep_tail(
    stream: Option<impl AsyncRead + Unpin>,
    use_of_stderr: Stderr,
    tail: &mut Vec<u8>,
) {
    let Some(mut stream) = stream else { return };
    let (mut buffer, mut is_cut) = (vec![0; 1 << 12], false);
    while let Ok(length @ 1..) = stream.read(&mut buffer).await {
        if use_of_stderr == Stderr::KeepAndShow {
            // A client that does not read it holds up the server, as it would without us.
            let mut own = tokio::io::stderr();
            let _ = own.write_all(&buffer[..length]).await.and(own.flush().await);
        }
        for piece in buffer[..length].split_inclusive(|byte| *byte == b'\n') {
            if !is_cut {
                tail.extend(piece);
            }
            is_cut &= !piece.ends_with(b"\n");
            while tail.len() > STDERR_KEPT {
                let end = tail.iter().position(|byte| *byte == b'\n');
                is_cut = end.is_none();
                tail.drain(..end.map_or(tail.len(), |end| end + 1));
            }
        }
    }
}
