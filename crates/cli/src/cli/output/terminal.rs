//! The person at the terminal, as `ops` sees them while a command is at work.

use std::cell::RefCell;
use std::rc::Rc;

use mcp_model::{Server, Variable};
use mcpsync::ops::{Question, Settings, Ui};
use mcpsync_engine::Disagreement;

use super::progress::{Progress, WithoutTerminal};
use super::{Output, printable};
use crate::cli::args::{Cli, Command};

pub(crate) struct Terminal {
    /// Each message is written at once, so it comes before the command's own output.
    output: RefCell<Output>,
    /// It starts with the first step.
    progress: RefCell<Option<Progress>>,
    start_progress: fn() -> Progress,
    opens_browser: bool,
}

impl Output {
    pub(crate) fn terminal(&mut self, cli: &Cli) -> Rc<Terminal> {
        let start_progress: fn() -> Progress = match &cli.command {
            // A spinner would write over git's question for a password.
            Command::Fetch(_) => || Progress::Lines,
            Command::Outdated(args) if args.update => || Progress::Lines,
            Command::Pin(_) => {
                || Progress::new(Settings::read().progress, WithoutTerminal::LineForEachStep)
            }
            _ => || Progress::new(Settings::read().progress, WithoutTerminal::Silent),
        };
        let mut output = self.like_this();
        output.may_ask &= !matches!(&cli.command, Command::Sync(args) if args.watch);
        let terminal = Rc::new(Terminal {
            output: RefCell::new(output),
            progress: RefCell::new(None),
            start_progress,
            opens_browser: !matches!(&cli.command, Command::Login(args) if args.no_browser),
        });
        self.terminal = Some(Rc::clone(&terminal));
        terminal
    }
}

impl Terminal {
    pub(super) fn end_progress(&self) {
        self.progress.take();
    }

    fn with_output<T>(&self, work: impl FnOnce(&mut Output) -> T) -> T {
        self.end_progress();
        let mut output = self.output.borrow_mut();
        let result = work(&mut output);
        output.flush();
        result
    }
}

impl Ui for Terminal {
    fn is_interactive(&self) -> bool {
        self.output.borrow().is_interactive()
    }

    fn confirm(&self, question: Question<'_>) -> bool {
        let words = match question {
            Question::WriteClients(ids) => {
                format!("No client is chosen. Write the files of {}?", ids.join(", "))
            }
            Question::Adopt { plan, secrets } => {
                self.with_output(|output| output.show_changes(plan.clone()));
                match secrets {
                    [] => "Write these files?".to_owned(),
                    _ => format!("Store {}, and write these files?", secrets.join(", ")),
                }
            }
            Question::ReplaceSecrets(entries) => {
                let places = entries.iter().map(|(server, file)| format!("`{server}` in {file}"));
                let places = places.collect::<Vec<_>>().join(", ");
                format!(
                    "A pasted secret still stands in {places}. May it go? A copy is kept in your store."
                )
            }
        };
        self.with_output(|output| output.confirm(&printable(&words)))
    }

    fn choose_version(&self, disagreement: &Disagreement) -> Option<usize> {
        self.with_output(|output| {
            output.disagreement(disagreement);
            let question = "Which version should they all get?";
            let index = output.choose(question, disagreement.versions.len(), "each keeps its own");
            output.remark("");
            index
        })
    }

    fn ask_value(&self, variable: &Variable) -> Option<String> {
        let label = match &variable.description {
            Some(description) => format!("{} ({})", variable.name, printable(description)),
            None => variable.name.clone(),
        };
        let question = format!("{label}, to keep in your own store");
        let answer = self.with_output(|output| output.ask_value(&question, variable.secret));
        (!answer.is_empty()).then_some(answer)
    }

    fn show_progress(&self, step: &str) {
        self.progress.borrow_mut().get_or_insert_with(self.start_progress).show(step);
    }

    fn show_server(&self, server: &Server) {
        let line = printable(&format!("{}: {}", server.name, server.to_json()));
        self.with_output(|output| output.sentence(line));
    }

    fn show_login(&self, address: &str) {
        self.with_output(|output| output.address_to_open(address));
        if self.opens_browser {
            open_browser(address);
        }
    }
}

fn open_browser(url: &str) {
    // Without a screen, a text browser would take over the terminal in which the address is to be pasted.
    let has_screen = ["BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"]
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    if has_screen || cfg!(any(windows, target_os = "macos")) {
        let url = url.to_owned();
        // The address has been printed, so a browser that does not start is no error.
        std::thread::spawn(move || webbrowser::open(&url));
    }
}
