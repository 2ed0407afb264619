//! Man pages and completions, made from a command's help.

use std::path::Path;
use std::process::ExitCode;

use baton_core::failure::{Context, Failure};
use clap::Command;
use clap_complete::Shell;

/// The hidden verb with which `scripts/package` asks for them.
pub const VERB: &str = "__manual";

pub fn completions(cli: &Command, name: &'static str, shell: Shell) -> Vec<u8> {
    // The generator would offer the hidden verbs too.
    let public = cli.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::new(name).subcommands(public), name, &mut script);
    script
}

/// Fills `share` as a system's folder of that name is laid out.
pub fn write(cli: Command, name: &'static str, share: &Path) -> Result<ExitCode, Failure> {
    let failed = format!("could not write under {}", share.display());
    for (shell, folder, file) in [
        (Shell::Bash, "bash-completion/completions", name.to_owned()),
        (Shell::Fish, "fish/vendor_completions.d", format!("{name}.fish")),
        (Shell::Zsh, "zsh/site-functions", format!("_{name}")),
    ] {
        std::fs::create_dir_all(share.join(folder)).context(&failed)?;
        std::fs::write(share.join(folder).join(file), completions(&cli, name, shell))
            .context(&failed)?;
    }
    let pages = share.join("man/man1");
    std::fs::create_dir_all(&pages)
        .and_then(|()| clap_mangen::generate_to(cli, &pages))
        .context(&failed)?;
    Ok(ExitCode::SUCCESS)
}
