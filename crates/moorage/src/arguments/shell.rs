//! The commands that describe the command line to a shell and to `man`.

use std::path::PathBuf;

use clap::Args;
use clap_complete::Shell;

#[derive(Args)]
pub struct Completions {
    /// The shell that is to read the script
    pub shell: Shell,
}

#[derive(Args)]
pub struct ManPages {
    /// Where they go, such as ~/.local/share/man/man1. It is made if it is missing
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
}
