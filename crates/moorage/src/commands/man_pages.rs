//! `moorage man-pages`: a page for each command, made from its help.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use moorage_core::Problem;
use serde_json::json;

use crate::{
    Result,
    arguments::{Arguments, shell::ManPages},
    render::Console,
};

const SEE_ALSO: &str =
    ".SH \"SEE ALSO\"\n\\fBmoorage\\fR(1), for the options that every command takes.\n";

pub fn run(ManPages { folder }: ManPages, console: &Console) -> Result<()> {
    let pages = write_all(&folder).map_err(|error| {
        Problem::new(format!("cannot write man pages in {}: {error}", folder.display()))
    })?;
    console.say(&format!("Wrote {} pages in {}.\n", pages.len(), folder.display()));
    let pages: Vec<_> = pages.iter().map(|page| page.to_string_lossy()).collect();
    console.document(json!({"format_version": 1, "pages": pages}));
    Ok(())
}

fn write_all(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut moorage = Arguments::command().disable_help_subcommand(true);
    // This gives each subcommand its full name.
    moorage.build();
    fs::create_dir_all(folder)?;
    let mut pages = vec![write(moorage.clone(), "", folder)?];
    for command in commands_under(&moorage) {
        let own_flags = command.clone().mut_args(|flag| {
            let is_hidden = flag.is_hide_set() || flag.is_global_set();
            flag.hide(is_hidden)
        });
        pages.push(write(own_flags, SEE_ALSO, folder)?);
    }
    Ok(pages)
}

fn commands_under(command: &Command) -> Vec<&Command> {
    let shown = command.get_subcommands().filter(|command| !command.is_hide_set());
    shown.flat_map(|command| [vec![command], commands_under(command)].concat()).collect()
}

fn write(command: Command, ending: &str, folder: &Path) -> io::Result<PathBuf> {
    // The renderer drops an empty date, and what follows would take its place.
    let page = Man::new(command).date(" ").source(concat!("moorage ", env!("CARGO_PKG_VERSION")));
    let mut text = Vec::new();
    page.render(&mut text)?;
    text.extend(ending.as_bytes());
    let path = folder.join(page.get_filename());
    fs::write(&path, text)?;
    Ok(path)
}
