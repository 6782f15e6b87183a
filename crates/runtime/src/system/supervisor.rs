//! Runs async work until it ends or a signal comes, and leaves no process behind.

use std::io;

use mcp_model::{Code, Diagnostic};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;

/// Starts servers and tools for a program that has no other child processes.
///
/// From its creation on, `SIGINT`, `SIGTERM` and `SIGHUP` no longer end the process, but make the
/// work fail with [`Code::INTERRUPTED`]. Dropping it kills what it started. On Linux that is
/// **every child of this process**, since only so can one be found that has left its process group.
#[derive(Debug)]
pub struct Supervisor {
    pub(crate) executor: Executor,
    _reaper: Reaper,
}

impl Supervisor {
    /// Takes over the signals.
    ///
    /// # Errors
    /// If the system refuses an event loop.
    pub fn new() -> Result<Self, Diagnostic> {
        Ok(Self { executor: Executor::new()?, _reaper: Reaper::new() })
    }
}

/// Dropping it drops its tasks, and with them their process groups.
#[derive(Debug)]
pub(crate) struct Executor {
    runtime: Option<Runtime>,
    is_interrupted: watch::Receiver<bool>,
}

impl Executor {
    pub(crate) fn new() -> Result<Self, Diagnostic> {
        let start = || -> io::Result<Self> {
            let runtime = Builder::new_current_thread().enable_all().build()?;
            let signal = runtime.block_on(async { signal() })?;
            let (interrupt, is_interrupted) = watch::channel(false);
            runtime.spawn(async move {
                signal.await;
                interrupt.send_replace(true);
            });
            Ok(Self { runtime: Some(runtime), is_interrupted })
        };
        start().map_err(|error| {
            Diagnostic::error(Code::IO, format!("cannot start an event loop: {error}"))
        })
    }

    /// As [`block_on`](Self::block_on), for work that ends by itself once the future that it is given does.
    pub(crate) fn block_on_with_signal<T, F: Future<Output = T>>(
        &self,
        work: impl FnOnce(std::pin::Pin<Box<dyn Future<Output = ()>>>) -> F,
    ) -> Option<T> {
        let mut is_interrupted = self.is_interrupted.clone();
        let signal = Box::pin(async move { _ = is_interrupted.wait_for(|it| *it).await });
        Some(self.runtime.as_ref()?.block_on(work(signal)))
    }

    pub(crate) fn block_on<T>(&self, work: impl Future<Output = T>) -> Result<T, Diagnostic> {
        let mut is_interrupted = self.is_interrupted.clone();
        let race = async {
            tokio::select! { biased; _ = is_interrupted.wait_for(|is_interrupted| *is_interrupted) => None, outcome = work => Some(outcome) }
        };
        self.runtime
            .as_ref()
            .and_then(|runtime| runtime.block_on(race))
            .ok_or_else(|| Diagnostic::error(Code::INTERRUPTED, "interrupted"))
    }
}

impl Drop for Executor {
    /// A name that is still being looked up, or a read of stdin, must not hold up the exit.
    fn drop(&mut self) {
        crate::system::exit::finish_renewals();
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

#[cfg(unix)]
fn signal() -> io::Result<impl Future<Output = ()> + use<>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate, mut hangup) = (
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
        signal(SignalKind::hangup())?,
    );
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {}, _ = hangup.recv() => {} }
    })
}

#[cfg(windows)]
fn signal() -> io::Result<impl Future<Output = ()> + use<>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}

/// On Linux, makes orphaned descendants this process's children, and kills them in the end.
#[derive(Debug)]
struct Reaper;

impl Reaper {
    fn new() -> Self {
        // Without it, process groups still catch all but daemons.
        #[cfg(target_os = "linux")]
        let _ = nix::sys::prctl::set_child_subreaper(true);
        Self
    }
}

#[cfg(target_os = "linux")]
impl Drop for Reaper {
    fn drop(&mut self) {
        use nix::sys::{signal, wait};
        let own = std::process::id().to_string();
        let child = |entry: std::fs::DirEntry| {
            let id = entry.file_name().to_str()?.parse().ok()?;
            let stat = std::fs::read(entry.path().join("stat")).ok()?;
            // The parent is the second field after the name, which may hold anything.
            (String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)? == own)
                .then(|| nix::unistd::Pid::from_raw(id))
        };
        // Each round makes the next generation ours.
        loop {
            let children =
                std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child);
            if children
                .filter(|id| {
                    signal::kill(*id, signal::Signal::SIGKILL)
                        .and_then(|()| wait::waitpid(*id, None))
                        .is_ok()
                })
                .count()
                == 0
            {
                break;
            }
        }
    }
}

/// A signal ends the whole job, whereas any other problem concerns only one server.
pub(crate) fn stop_if_interrupted(problems: &[Diagnostic]) -> Result<(), Diagnostic> {
    match problems.iter().find(|problem| problem.code() == Code::INTERRUPTED) {
        Some(interruption) => Err(interruption.clone()),
        None => Ok(()),
    }
}
