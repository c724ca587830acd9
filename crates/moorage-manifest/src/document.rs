//! Files, and the objects in them as they were written.

use moorage_core::{Place, Problem};
use serde_json::Value;

use crate::{
    keyword::keyword,
    object::{Object, objects},
    report::Report,
    support::Shape,
    yaml,
};

/// A file's name, for messages, and its content.
#[derive(Clone)]
pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl File {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }
}

keyword! {
    Kind {
        Cluster = "Cluster",
        InstanceGroup = "InstanceGroup",
        SshCredential = "SSHCredential",
        /// Any Kubernetes object that is written beside the others, to be put into the cluster.
        Additional = "Object",
    }
}

/// The objects of a file.
pub struct Documents {
    pub documents: Vec<Document>,
    /// One for each document that is left out.
    pub warnings: Vec<Problem>,
}

/// One object, whose `spec` has not been checked.
#[derive(Clone)]
pub struct Document {
    pub kind: Kind,
    /// Safe in a path. An additional object's has its kind, group and namespace too.
    pub name: String,
    /// A cluster's own name, or the label `kops.k8s.io/cluster`. Valid as a DNS name.
    pub cluster: Option<String>,
    pub place: Place,
    /// Its source, comments included, which reads the same as a file of its own.
    pub text: String,
    json: Value,
}

impl Document {
    pub fn to_json(&self) -> Value {
        self.json.clone()
    }

    /// As kOps prints it: keys sorted, no comments, no anchors.
    pub fn to_yaml(&self) -> String {
        print(&self.json)
    }
}

/// Splits a file into its objects, which may be of several clusters.
pub fn documents(file: &File) -> Result<Documents, Vec<Problem>> {
    let report = Report::default();
    let found = objects(std::slice::from_ref(file), &report);
    let (found, warnings) = report.finish(found)?;
    Ok(Documents { documents: found.objects.into_iter().map(document).collect(), warnings })
}

fn document(object: Object<'_>) -> Document {
    let to_json = |root: &yaml::Node| Shape::of(object.kind).to_json(root);
    let json = to_json(&object.root);
    // A directive, or a last line with no end, can make a document read otherwise once cut out.
    let reads_the_same = |text: &String| {
        let file = File::new("", text.as_str());
        let parsed = yaml::parse(&file, &Report::default());
        matches!(parsed.as_deref(), Some([only]) if to_json(&only.root) == json)
    };
    Document {
        kind: object.kind,
        name: object.name.value,
        cluster: object.cluster.map(|name| name.value),
        place: object.name.place,
        text: Some(cut_out(object.source)).filter(reads_the_same).unwrap_or_else(|| print(&json)),
        json,
    }
}

/// The source with plain line ends and no document markers, so that documents can be joined anew.
fn cut_out(source: &str) -> String {
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    let lines =
        source.lines().map(|line| line.trim_start_matches('\u{feff}')).filter_map(
            |line| match line.strip_prefix("---").or_else(|| line.strip_prefix("...")) {
                Some(rest) if rest.trim().is_empty() => None,
                Some(rest) if rest.starts_with([' ', '\t']) => Some(rest.trim_start()),
                _ => Some(line).filter(|line| !line.starts_with('%')),
            },
        );
    lines.skip_while(|line| line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}

fn print(json: &Value) -> String {
    let options = serde_saphyr::ser_options! {
        compact_list_indent: true,
        folded_wrap_chars: usize::MAX,
    };
    // JSON is YAML too.
    serde_saphyr::to_string_with_options(json, options).unwrap_or_else(|_| format!("{json:#}\n"))
}
