//! The arguments of `adopt` and `release`.

use std::collections::BTreeSet;

use clap::Args;
use moorage_core::{ResourceId, Uid};

use super::{Folder, Variables};

#[derive(Args)]
pub struct Adopt {
    #[command(flatten)]
    pub folder: Folder,
    /// Carry out the plan, which is otherwise only shown
    #[arg(short, long, visible_alias = "auto-approve")]
    pub yes: bool,
    /// Also adopt this resource, which the plan lists as likely or shared
    #[arg(long, value_name = "ID")]
    pub include: Vec<String>,
    /// Rebuild the lost state of the deployment whose stamps have this UID
    #[arg(long, value_name = "UID", value_parser = uid)]
    pub owner: Option<Uid>,
    #[command(flatten)]
    pub variables: Variables,
}

impl Adopt {
    pub fn include(&self) -> BTreeSet<ResourceId> {
        self.include.iter().map(|id| ResourceId::new(id.as_str())).collect()
    }
}

#[derive(Args)]
pub struct Release {
    #[command(flatten)]
    pub folder: Folder,
    /// Carry out the plan, which is otherwise only shown
    #[arg(short, long, visible_alias = "auto-approve")]
    pub yes: bool,
    #[command(flatten)]
    pub variables: Variables,
}

fn uid(text: &str) -> Result<Uid, &'static str> {
    let is_valid = text.len() == 32 && text.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'));
    let fault = "a UID is the 32 hexadecimal digits that follow moorage-owner in a stamp";
    is_valid.then(|| Uid::new(text)).ok_or(fault)
}
