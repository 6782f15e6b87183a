//! What is generated from the program's own definitions.

use clap::CommandFactory;
use clap_mangen::Man;

use crate::cli::args::Cli;

const EXIT_STATUS_SECTION: &str = r#".SH "EXIT STATUS"
.TP
0
Done, perhaps with warnings.
.TP
1
Drift, a conflict, a failed check, or a file that could not be read or written.
.TP
2
Wrong usage or an invalid manifest. Nothing is written.
"#;

pub(super) fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "mcpsync", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// One page, with a section for each command.
pub(super) fn man_page() -> String {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let man = Man::new(command.clone());
    let mut page = roff(|text| {
        man.render_title(text)?;
        man.render_name_section(text)?;
        man.render_synopsis_section(text)?;
        man.render_options_section(text)
    });
    page.push_str(".SH COMMANDS\n");
    add_subcommands(&command, &mut page);
    page.push_str(EXIT_STATUS_SECTION);
    page
}

fn add_subcommands(parent: &clap::Command, page: &mut String) {
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set()) {
        let man = Man::new(command.clone());
        let sections = roff(|text| {
            man.render_synopsis_section(text)?;
            man.render_description_section(text)?;
            man.render_options_section(text)
        });
        page.push_str(&format!(".SS \"{}\"\n", command.get_bin_name().unwrap_or_default()));
        for line in sections.split_inclusive('\n') {
            // Each section defines the apostrophe anew, which the top of the page has done.
            let defines_apostrophe = line.contains("(.g .ds Aq") || line.starts_with(".el .ds");
            if line.starts_with(".SH") {
                // A heading would end the section COMMANDS, so it becomes a paragraph break.
                page.push_str(".PP\n");
            } else if !defines_apostrophe {
                page.push_str(line);
            }
        }
        add_subcommands(command, page);
    }
}

fn roff(render: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut text = Vec::new();
    // Writing to memory cannot fail.
    let _ = render(&mut text);
    String::from_utf8_lossy(&text).into_owned()
}
