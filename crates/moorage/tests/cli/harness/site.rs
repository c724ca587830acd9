//! A temporary folder of files, and the sandbox that they are applied to.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use tempfile::TempDir;

use super::{Cloud, Run, command::Moorage};

pub struct Site {
    folder: TempDir,
    pub cloud: Cloud,
}

impl Site {
    pub fn empty() -> Self {
        let folder = TempDir::new_in(std::env::temp_dir().canonicalize().unwrap()).unwrap();
        Self { folder, cloud: Cloud::start(Duration::ZERO) }
    }

    /// This `main.tf`, beside a provider for the project `acme` in `europe-west4`.
    pub fn with(main: &str) -> Self {
        let site = Self::empty();
        let provider =
            "provider \"google\" {\n  project = \"acme\"\n  region = \"europe-west4\"\n}\n";
        site.write("provider.tf", provider);
        site.write("main.tf", main.trim_start_matches('\n'));
        site
    }

    /// A copy of a folder in `tests/cases`.
    pub fn case(name: &str) -> Self {
        Self::copy_of(&format!("tests/cases/{name}"))
    }

    pub fn example(name: &str) -> Self {
        Self::copy_of(&format!("../../examples/{name}"))
    }

    /// The kOps example for `gce` or `aws`, alone, as `cluster.yaml`.
    pub fn manifest(cloud: &str) -> Self {
        let site = Self::empty();
        let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/kops");
        fs::copy(examples.join(format!("{cloud}.yaml")), site.path("cluster.yaml")).unwrap();
        site
    }

    /// `folder` starts at this crate.
    pub fn copy_of(folder: &str) -> Self {
        let site = Self::empty();
        site.add_copy_of(folder, "");
        site
    }

    pub fn add_copy_of(&self, folder: &str, name: &str) {
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &self.path(name));
    }

    /// Swaps the sandbox for an empty one whose operations take this long.
    pub fn with_operation_time(self, time: Duration) -> Self {
        Self { cloud: Cloud::start(time), ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Replaces every `from` in `main.tf`.
    #[track_caller]
    pub fn edit(&self, from: &str, to: &str) {
        self.edit_in("main.tf", from, to);
    }

    #[track_caller]
    pub fn edit_in(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "there is no {from:?} in\n{text}");
        self.write(name, text.replace(from, to));
    }

    /// `line` is split at whitespace, with no quoting.
    pub fn moorage(&self, line: &str) -> Moorage<'_> {
        Moorage::new(self, line)
    }

    pub fn run(&self, line: &str) -> Run {
        self.moorage(line).run()
    }

    #[track_caller]
    pub fn apply(&self) -> Run {
        self.run("apply --yes").succeeds()
    }

    #[track_caller]
    pub fn destroy(&self) -> Run {
        self.run("destroy --yes").succeeds()
    }

    /// A plan finds nothing to do.
    #[track_caller]
    pub fn assert_settled(&self) {
        self.run("plan --detailed-exitcode").succeeds().writes_nothing();
    }

    pub(super) fn without_its_path(&self, text: &str) -> String {
        text.replace(self.folder.path().to_str().unwrap(), "[SITE]")
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        if source.is_file() {
            fs::copy(source, target).unwrap();
        // Somebody who tried an example has left a state in it.
        } else if entry.file_name() != ".moorage" {
            copy(&source, &target);
        }
    }
}
