//! kOps manifests: their types, defaults and rules. This crate does no I/O.
//!
//! A file is parsed into trees (`yaml`), each of which is recognised (`object`), held against the
//! table of every field (`support`), and read into the public types (`read`). What comes out needs
//! no more defaulting or checking, and each value knows its line.

mod document;
mod field;
mod keyword;
mod locate;
mod object;
mod read;
mod report;
mod spec;
mod support;
mod syntax;
mod written;
mod yaml;

pub use document::{Document, Documents, File, Kind, documents};
pub use locate::locate;
use moorage_core::Problem;
use read::Extent;
use report::Report;
pub use spec::*;
pub use support::{Shape, support_page};
pub use syntax::duration as parse_duration;
pub use written::{Labels, Written};

/// The objects of one cluster.
#[derive(Clone, Debug)]
pub struct Manifests {
    pub cluster: Cluster,
    /// Sorted by name.
    pub groups: Vec<InstanceGroup>,
    pub ssh_keys: Vec<SshCredential>,
    /// Sorted by name.
    pub additional: Vec<AdditionalObject>,
    pub warnings: Vec<Problem>,
}

impl Manifests {
    /// Reads a whole cluster: every etcd member has its group, so there is at least one.
    pub fn read(files: &[File]) -> Result<Self, Vec<Problem>> {
        Self::read_to(Extent::Whole, files, Report::default())
    }

    /// Reads a cluster whose groups may be yet to come. No model should be built from it.
    ///
    /// A fault in a setting that only machines act on is a warning, so that a cluster that was
    /// stored under looser rules can still be listed and deleted.
    pub fn read_partial(files: &[File]) -> Result<Self, Vec<Problem>> {
        Self::read_to(Extent::Partial, files, Report::excusing_machines())
    }

    /// What keeps the files from being stored: as [`Self::read_partial`], with no fault excused.
    pub fn faults(files: &[File]) -> Vec<Problem> {
        Self::read_to(Extent::Partial, files, Report::default()).err().unwrap_or_default()
    }

    pub fn group(&self, name: &str) -> Option<&InstanceGroup> {
        self.groups.iter().find(|group| *group.name == name)
    }

    pub fn subnets_of<'a>(&'a self, group: &'a InstanceGroup) -> impl Iterator<Item = &'a Subnet> {
        group.subnets.iter().filter_map(|name| self.cluster.subnet(name))
    }

    fn read_to(extent: Extent, files: &[File], report: Report) -> Result<Self, Vec<Problem>> {
        let found = object::objects(files, &report);
        let manifests = found.and_then(|found| read::manifests(&found, extent, &report));
        match report.finish(manifests) {
            Ok((manifests, warnings)) => Ok(Self { warnings, ..manifests }),
            Err(errors) if errors.is_empty() => {
                let message = match files {
                    [file] => format!("{} holds no Cluster", file.name),
                    _ => "none of the files holds a Cluster".to_owned(),
                };
                Err(Problem::new(message).hint("add a manifest with `kind: Cluster`").into())
            }
            Err(errors) => Err(errors),
        }
    }
}
