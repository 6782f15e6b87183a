//! Runs a server for a client, and stands between the two where it must.

use std::io::{Read, Write};
use std::sync::Arc;

use mcp_model::{Code, Diagnostic};
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use super::wire::{
    self, Ending, INVALID_REQUEST, Line, Lines, Link, Message, PARSE_ERROR, Stderr, TOO_LONG,
    ToolFilter,
};
use super::{Target, bridge, lazy};
use crate::Launch;
use crate::system::supervisor::Executor;

impl Launch {
    /// Serves a client until its input ends, and returns an exit code.
    ///
    /// A program with no tool filter gets this process's own stdin and stdout. Otherwise messages of
    /// up to 64 MiB pass between the server and
    /// `input` and `output`. `SIGINT`, `SIGTERM` and `SIGHUP` are handled from then on, even while
    /// the client is not reading.
    ///
    /// # Errors
    /// If the server cannot be started, or a signal ends the work. A remote server's failure is an
    /// error reply to the client instead.
    pub fn serve(
        self,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> Result<i32, Diagnostic> {
        let cannot_start = |error| self.cannot_start(&error);
        match &self.target {
            Target::Program(program) if let Some(settings) = &self.on_demand => Executor::new()?
                .block_on(async {
                    let (link, from_client, to_client) = Link::new();
                    let launcher = lazy::Launcher::new(&self, program, settings, to_client);
                    tokio::join!(
                        launcher.serve(from_client),
                        relay(input, output, link, self.filter.clone())
                    );
                    0
                }),
            // Only the terminal's own process group may read from it.
            #[cfg(unix)]
            Target::Program(program)
                if !self.filter.is_active()
                    && std::io::IsTerminal::is_terminal(&std::io::stdin()) =>
            {
                Err(cannot_start(std::os::unix::process::CommandExt::exec(&mut program.command())))
            }
            Target::Program(program) if !self.filter.is_active() => {
                let ending = Executor::new()?
                    .block_on_with_signal(|signal| wire::attend(program.command(), signal));
                match ending.transpose().map_err(cannot_start)? {
                    Some(ending @ Ending { status: Some(_), .. }) => Ok(self.note_ending(&ending)),
                    _ => Err(interrupted()),
                }
            }
            Target::Program(program) => Executor::new()?.block_on(async {
                let (link, ending) =
                    wire::start(program.command(), Stderr::KeepAndShow).map_err(cannot_start)?;
                relay(input, output, link, self.filter.clone()).await;
                Ok(self.note_ending(&ending.await.unwrap_or_default()))
            })?,
            Target::Remote(remote) => {
                let outcome = Executor::new()?.block_on_with_signal(|signal| async {
                    let (link, closer) = bridge::connect(remote, bridge::Eras::Translate)?;
                    tokio::select! {
                        () = relay(input, output, link, self.filter.clone()) => return Ok(0),
                        () = signal => closer.close().await,
                    }
                    Err(interrupted())
                });
                outcome.unwrap_or_else(|| Err(interrupted()))
            }
        }
    }

    /// Keeps a failure for `check`, or forgets the last one. Returns the exit code to pass on.
    pub(super) fn note_ending(&self, ending: &Ending) -> i32 {
        let Some(status) = ending.status.filter(|status| !status.success()) else {
            self.last_failure.forget();
            return 0;
        };
        self.last_failure.keep(&format!("it ended with {status}"), self.mask.tail(&ending.stderr));
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return 128 + signal;
        }
        status.code().unwrap_or(1)
    }

    pub(crate) fn cannot_start(&self, error: &std::io::Error) -> Diagnostic {
        Diagnostic::error(Code::SERVER_FAILED, format!("its command cannot be started: {error}"))
            .with_server(&self.name)
            .with_hint("check the program, and the interpreter that its first line names")
    }
}

fn interrupted() -> Diagnostic {
    Diagnostic::error(Code::INTERRUPTED, "interrupted")
}

/// Ends when the server's side closes, which the end of `input` leads to, or when the client stops reading.
async fn relay(
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
    link: Link,
    mut filter: ToolFilter,
) {
    let Link { to_server, mut from_server } = link;
    let (mut from_client, mut to_server) = (read_lines(input), Some(to_server));
    let to_client = Outbox::new(output);
    loop {
        let replies = tokio::select! {
            line = from_client.recv(), if to_server.is_some() => match line {
                Some(Line::Message(message)) => filter.refuse(&message).unwrap_or_else(|| {
                    // A server that is gone closes its side too, which ends the loop.
                    let _ = to_server.as_ref().map(|server| server.send(message));
                    Vec::new()
                }),
                Some(Line::TooLong(id)) => vec![Message::error(&id, INVALID_REQUEST, TOO_LONG)],
                Some(Line::Junk) => vec![Message::error(&Value::Null, PARSE_ERROR, "a line is not JSON-RPC")],
                None => {
                    to_server = None;
                    Vec::new()
                }
            },
            message = from_server.recv() => match message {
                Some(message) => vec![filter.pass(message)],
                None => return to_client.finish().await,
            },
        };
        for reply in replies {
            if !to_client.push(reply).await {
                return;
            }
        }
    }
}

/// Holds messages for a client that reads slowly, so that its calls do not run out of time meanwhile.
struct Outbox {
    lines: std::sync::mpsc::Sender<(String, OwnedSemaphorePermit)>,
    /// One permit for each byte that may still wait.
    room: Arc<Semaphore>,
    /// Closed when the writing has ended.
    done: oneshot::Receiver<()>,
}

impl Outbox {
    const MOST_BYTES: u32 = 128 << 20;

    fn new(mut output: impl Write + Send + 'static) -> Self {
        let (lines, waiting) = std::sync::mpsc::channel::<(String, _)>();
        let (is_writing, done) = oneshot::channel();
        std::thread::spawn(move || {
            let _is_writing = is_writing;
            for (line, _room) in waiting {
                if output.write_all(line.as_bytes()).and_then(|()| output.flush()).is_err() {
                    return;
                }
            }
        });
        Self { lines, room: Arc::new(Semaphore::new(Self::MOST_BYTES as usize)), done }
    }

    /// Returns whether the client is still there. When the outbox is full, the server is made to wait.
    async fn push(&self, message: Message) -> bool {
        let line = message.into_line();
        let size = u32::try_from(line.len()).unwrap_or(u32::MAX).min(Self::MOST_BYTES);
        let room = Arc::clone(&self.room).acquire_many_owned(size).await;
        room.is_ok_and(|room| self.lines.send((line, room)).is_ok())
    }

    async fn finish(self) {
        drop(self.lines);
        let _ = self.done.await;
    }
}

/// A thread of its own keeps reading while `output` is blocked, so that neither side waits for the other.
fn read_lines(mut input: impl Read + Send + 'static) -> mpsc::UnboundedReceiver<Line> {
    let (sender, receiver) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let (mut lines, mut buffer) = (Lines::default(), vec![0; 1 << 16]);
        loop {
            let length = match input.read(&mut buffer) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => continue,
                outcome => outcome.unwrap_or(0),
            };
            if lines.push(&buffer[..length]).into_iter().any(|line| sender.send(line).is_err())
                || length == 0
            {
                return;
            }
        }
    });
    receiver
}
