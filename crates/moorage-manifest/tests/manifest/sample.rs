//! Two small clusters, and ways to vary them.

use moorage_core::Problem;
use moorage_manifest::{File, InstanceGroup, Kind, Manifests, Shape};

#[derive(Clone)]
pub struct Sample(pub String);

pub fn aws() -> Sample {
    Sample(include_str!("samples/aws.yaml").replace("\r\n", "\n"))
}

pub fn gce() -> Sample {
    Sample(include_str!("samples/gce.yaml").replace("\r\n", "\n"))
}

impl Sample {
    #[track_caller]
    pub fn replace(self, old: &str, new: &str) -> Self {
        assert!(self.0.contains(old), "the sample has no {old:?}");
        Self(self.0.replacen(old, new, 1))
    }

    /// Adds lines to the cluster's `spec`.
    pub fn cluster(self, lines: &str) -> Self {
        self.replace("  etcdClusters:\n", &format!("{}  etcdClusters:\n", indented(lines)))
    }

    /// Adds lines to the `spec` of the group `workers`.
    pub fn workers(self, lines: &str) -> Self {
        self.replace("  role: Node\n", &format!("  role: Node\n{}", indented(lines)))
    }

    /// Adds a document.
    pub fn and(self, document: &str) -> Self {
        Self(format!("{}---\n{document}\n", self.0))
    }

    pub fn file(&self) -> File {
        File::new("cluster.yaml", self.0.as_str())
    }

    #[track_caller]
    pub fn read(&self) -> Manifests {
        Manifests::read(&[self.file()]).unwrap()
    }

    #[track_caller]
    pub fn read_workers(&self) -> InstanceGroup {
        self.read().group("workers").unwrap().clone()
    }

    #[track_caller]
    pub fn errors(&self) -> Vec<Problem> {
        Manifests::read(&[self.file()]).err().unwrap_or_else(|| panic!("accepted:\n{}", self.0))
    }

    /// There is one error, it says `words`, and it is on the line that holds `culprit`.
    #[track_caller]
    pub fn is_refused(&self, culprit: &str, words: &str) {
        let errors = self.errors();
        assert!(errors.iter().all(|error| error.hint.is_some()), "no hint: {errors:#?}");
        self.has_only(&errors, culprit, words);
    }

    #[track_caller]
    pub fn warns(&self, culprit: &str, words: &str) {
        self.has_only(&self.read().warnings, culprit, words);
    }

    #[track_caller]
    fn has_only(&self, problems: &[Problem], culprit: &str, words: &str) {
        let [problem] = problems else { panic!("wanted only {words:?}: {problems:#?}") };
        let said = format!("{} ({})", problem.message, problem.hint.as_deref().unwrap_or_default());
        assert!(said.contains(words), "{said:?} does not say {words:?}");
        let line = self.0.lines().nth(problem.place.as_ref().unwrap().line - 1).unwrap();
        assert!(line.contains(culprit), "{said:?} points at {line:?}, not {culprit:?}");
    }
}

fn indented(lines: &str) -> String {
    lines.lines().flat_map(|line| ["  ", line, "\n"]).collect()
}

/// Everything that was read, except where.
pub fn meaning(manifests: &Manifests) -> String {
    let scripts = manifests.groups.iter().flat_map(|group| &group.additional_user_data);
    let scripts: Vec<_> = scripts.map(|part| (&part.content_type, &part.content)).collect();
    let (addons, spec) =
        (&manifests.cluster.addons, Shape::of(Kind::Cluster).field("spec").unwrap());
    let blocks = spec.fields().iter().filter_map(|(name, _)| addons.settings.get(name));
    let settings: Vec<_> = blocks.filter(|block| **block != serde_json::json!({})).collect();
    let own: Vec<_> = addons.own.iter().map(|it| (&it.source, &it.values)).collect();
    let flags = manifests.cluster.components.api_server.settings.iter().map(|it| &it.value.value);
    let hidden = (scripts, settings, own, flags.collect::<Vec<_>>());
    let text = format!("{:?}", (&manifests.cluster, &manifests.groups, hidden));
    text.split("Place {").map(|part| part.split_once('}').map_or(part, |(_, rest)| rest)).collect()
}
