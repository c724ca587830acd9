//! What each field of a Kubernetes component becomes, read from the tables in `components/`.

use std::sync::LazyLock;

use crate::Target;

/// The fields of one component, by their path within its block.
pub(crate) struct Table {
    /// Its block in a `Cluster`.
    pub block: &'static str,
    pub rows: Vec<Row>,
}

pub(crate) struct Row {
    pub field: &'static str,
    pub effect: Effect,
}

pub(crate) enum Effect {
    /// `--flag`, `.configuration.path` or `container.path`; a form; and perhaps `31..`.
    Sets { target: Target, form: Form, since_minor: u32 },
    /// `also`: the field is read elsewhere, to the effect that the note gives.
    Elsewhere(&'static str),
    /// `none` and a reason, or `gone` or `fixed` for the two usual ones.
    Nothing(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// No word: text on one line, a boolean, a count, or a list or map of such text.
    Plain,
    /// `signed`: a number that may be negative.
    Signed,
    /// `decimal`: an amount, which is passed on without a unit.
    Decimal,
    Duration,
    Quantity,
    Image,
    /// `file`: an absolute path, which the component reads.
    File,
    /// `files`: a list of them, each a flag of its own.
    Files,
    /// `log`: a path that it writes, or `-`.
    Log,
    /// `each`: a list, each entry a flag of its own.
    Each,
    /// `gates`: a map of booleans.
    Gates,
    /// `words`: `a,b` as a list.
    Words,
    /// `thresholds`: `a<1,b<2` as a map.
    Thresholds,
    /// `assignments`: `a=1,b=2` as a map.
    Assignments,
    /// `variables`: a container's environment.
    Variables,
    /// `a|b`: one of these.
    Choice(&'static str),
}

macro_rules! table {
    ($block:literal, $($file:literal),+) => {
        LazyLock::new(|| {
            Table::parse($block, &[$(include_str!(concat!("components/", $file, ".txt"))),+])
        })
    };
}

pub(crate) static API_SERVER: LazyLock<Table> = table!("kubeAPIServer", "kube-apiserver");
pub(crate) static CONTROLLER_MANAGER: LazyLock<Table> =
    table!("kubeControllerManager", "controller", "kube-controller-manager");
pub(crate) static SCHEDULER: LazyLock<Table> =
    table!("kubeScheduler", "controller", "kube-scheduler");
pub(crate) static KUBELET: LazyLock<Table> = table!("kubelet", "kubelet");
pub(crate) static PROXY: LazyLock<Table> = table!("kubeProxy", "kube-proxy");

impl Table {
    pub fn all() -> [&'static Self; 5] {
        [&API_SERVER, &CONTROLLER_MANAGER, &SCHEDULER, &KUBELET, &PROXY]
    }

    fn parse(block: &'static str, files: &[&'static str]) -> Self {
        let lines = files.iter().flat_map(|text| text.lines());
        let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
        let mut rows: Vec<_> = lines.map(row).collect();
        rows.sort_by_key(|row| row.field);
        Self { block, rows }
    }
}

fn first_word(text: &'static str) -> (&'static str, &'static str) {
    text.split_once(' ').map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn row(line: &'static str) -> Row {
    let (field, rest) = first_word(line);
    let effect = match first_word(rest) {
        ("gone", _) => Effect::Nothing("Kubernetes no longer has it"),
        ("fixed", _) => Effect::Nothing("moorage decides it"),
        ("none", reason) => Effect::Nothing(reason),
        ("also", note) => Effect::Elsewhere(note),
        (word, rest) => {
            let target = (word.strip_prefix("--").map(Target::Flag))
                .or(word.strip_prefix('.').map(Target::Configuration))
                .or(word.strip_prefix("container.").map(Target::Container))
                .unwrap_or_else(|| panic!("the row for {field} has an unknown target"));
            let (word, since) = first_word(rest);
            let since_minor = since.trim_end_matches('.').parse().unwrap_or(0);
            Effect::Sets { target, form: form(word), since_minor }
        }
    };
    Row { field, effect }
}

fn form(word: &'static str) -> Form {
    match word {
        "" => Form::Plain,
        "signed" => Form::Signed,
        "decimal" => Form::Decimal,
        "duration" => Form::Duration,
        "quantity" => Form::Quantity,
        "image" => Form::Image,
        "file" => Form::File,
        "files" => Form::Files,
        "log" => Form::Log,
        "each" => Form::Each,
        "gates" => Form::Gates,
        "words" => Form::Words,
        "thresholds" => Form::Thresholds,
        "assignments" => Form::Assignments,
        "variables" => Form::Variables,
        choices if choices.contains('|') => Form::Choice(choices),
        _ => panic!("{word} is not a form"),
    }
}
