//! `moorage validate cluster`.

use std::{collections::BTreeSet, path::Path, time::Duration};

use moorage_core::{Json, Problem};
use moorage_manifest::{InstanceGroup, Role};
use moorage_rollout::{Cluster, Failure, View};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::{Opened, role_name};
use crate::{
    Result,
    arguments::{Global, Validate, kops::Format, machines::ValidateCluster},
    commands::kops::named_cluster,
    deployment::failure,
    job::cloud_only_warning,
    render::{self, Console, table::table},
};

const WORD: &str = "cluster";
const USUAL_INTERVAL: Duration = Duration::from_secs(10);

/// Whether `validate` means a running cluster. Files at the path `cluster` are meant unless
/// something names a cluster.
pub fn is_meant(
    Validate { folder, variables, running }: &Validate,
    global: &Global,
) -> Result<bool> {
    let is_word = folder.path.as_deref().is_some_and(|path| path.as_os_str() == WORD);
    match (is_word && variables.0.is_empty(), running.is_given()) {
        (false, true) => Err(Problem::new("those arguments are for `moorage validate cluster`")
            .hint("to check files, give one PATH")
            .into()),
        (false, false) => Ok(false),
        (true, is_given) => {
            Ok(is_given || !Path::new(WORD).exists() || named_cluster(None, global)?.is_some())
        }
    }
}

pub async fn run(arguments: &ValidateCluster, global: &Global, console: &Console) -> Result<()> {
    console.document(json!({"format_version": 1, "valid": false, "failures": [], "nodes": []}));
    let opened = Opened::named(arguments.cluster.as_deref(), global, console).await?;
    console.warn(global.cloud_only.then(cloud_only_warning).as_slice());
    let cluster = opened.in_cloud(opened.ledger().await?).await?;
    let (began, wait) = (Instant::now(), arguments.wait.unwrap_or_default());
    let interval = arguments.interval.unwrap_or(USUAL_INTERVAL);
    let mut passes = 0;
    loop {
        let (view, unreachable) = look(&opened, &cluster, arguments).await?;
        let failures = intolerable(&view, arguments.max_unready_nodes.unwrap_or(0));
        let report = Report { opened: &opened, view: &view, failures, unreachable };
        let left = wait.saturating_sub(began.elapsed());
        match report.causes().as_slice() {
            [] => {
                passes += 1;
                if passes >= arguments.count.unwrap_or(1) {
                    return report.print(arguments.output, console);
                }
                sleep(interval).await;
            }
            _ if left.is_zero() => return report.print(arguments.output, console),
            causes @ [first, ..] => {
                passes = 0;
                console.inform(&match causes.len() - 1 {
                    0 => format!("not ready: {first}"),
                    more => format!("not ready: {first}; and {more} more"),
                });
                sleep(interval.min(left)).await;
            }
        }
    }
}

/// An API that is out of reach is a finding, since it may yet come up.
async fn look(
    opened: &Opened<'_>,
    cluster: &Cluster,
    arguments: &ValidateCluster,
) -> Result<(View, Option<Problem>)> {
    let mut view = cluster.machines().await?;
    if opened.global.cloud_only {
        return Ok((view, None));
    }
    let reached = opened.fleet().with_api(cluster, &arguments.route, None).await?;
    let unreachable = async { reached?.add_nodes(&mut view).await }.await.err();
    Ok((view, unreachable))
}

/// The failures, less those on workers if no more than `tolerated` of them have any.
fn intolerable(view: &View, tolerated: usize) -> Vec<Failure<'_>> {
    fn worker<'a>(failure: &Failure<'a>) -> Option<&'a str> {
        failure.group.filter(|group| group.spec.role == Role::Node)?;
        Some(&failure.member?.machine.name)
    }
    let mut failures = view.failures();
    if failures.iter().filter_map(worker).collect::<BTreeSet<_>>().len() <= tolerated {
        failures.retain(|failure| worker(failure).is_none());
    }
    failures
}

struct Report<'a> {
    opened: &'a Opened<'a>,
    view: &'a View,
    failures: Vec<Failure<'a>>,
    unreachable: Option<Problem>,
}

impl Report<'_> {
    fn causes(&self) -> Vec<&str> {
        let failures = self.failures.iter().map(|failure| failure.message.as_str());
        self.unreachable.iter().map(|why| why.message.as_str()).chain(failures).collect()
    }

    fn print(&self, format: Option<Format>, console: &Console) -> Result<()> {
        let (name, causes) = (&self.opened.stored.name, self.causes());
        let (nodes, failures) = (self.nodes(), self.failures());
        let document = json!({
            "format_version": 1,
            "valid": causes.is_empty(),
            "failures": failures,
            "nodes": nodes,
            "warnings": render::json::problems(&console.warnings()),
        });
        console.say(&match format.unwrap_or(Format::Table) {
            Format::Json => format!("{document:#}\n"),
            Format::Yaml => serde_saphyr::to_string(&document).map_err(failure)?,
            Format::Table => {
                let heading = ["NAME", "ROLE", "MACHINETYPE", "MIN", "MAX", "SUBNETS"];
                let groups = table(heading, self.opened.groups().iter().map(group_row));
                let nodes = rows(["NAME", "ROLE", "READY"], &nodes, ["name", "role", "status"]);
                let ending = match failures.is_empty() {
                    true => format!("Your cluster {name} is ready\n"),
                    false => {
                        let keys = ["type", "name", "message"];
                        let failures = rows(["KIND", "NAME", "MESSAGE"], &failures, keys);
                        format!("VALIDATION ERRORS\n{failures}")
                    }
                };
                format!("INSTANCE GROUPS\n{groups}\nNODE STATUS\n{nodes}\n{ending}")
            }
        });
        console.document(document);
        let Some(cause) = causes.first() else { return Ok(()) };
        let hint = self.unreachable.as_ref().and_then(|why| why.hint.clone());
        Err(Problem { hint, ..Problem::new(format!("{name} is not ready: {cause}")) }.into())
    }

    /// With the keys that kOps gives, as are the failures.
    fn nodes(&self) -> Vec<Json> {
        let members =
            self.view.groups.iter().flat_map(|it| it.members.iter().map(move |m| (it, m)));
        let nodes = members.filter_map(|(group, member)| {
            let node = member.node.as_ref()?;
            Some(json!({
                "name": node.name,
                "zone": member.machine.zone,
                "role": role_name(group.spec.role),
                "status": if node.is_ready { "True" } else { "False" },
                "instanceGroup": group.spec.name,
            }))
        });
        nodes.collect()
    }

    fn failures(&self) -> Vec<Json> {
        let name = &self.opened.stored.name;
        let of_api = self.unreachable.iter();
        let of_api = of_api.map(|why| json!({"type": "API", "name": name, "message": why.message}));
        let others = self.failures.iter().map(|failure| {
            json!({
                "type": failure.subject,
                "name": failure.name,
                "message": failure.message,
                "instanceGroup": failure.group.map(|group| &group.spec.name),
            })
        });
        of_api.chain(others).collect()
    }
}

fn rows(heading: [&str; 3], objects: &[Json], keys: [&str; 3]) -> String {
    let row = |object: &Json| keys.map(|key| object[key].as_str().unwrap_or_default().to_owned());
    table(heading, objects.iter().map(row))
}

fn group_row(group: &InstanceGroup) -> [String; 6] {
    [
        group.name.to_string(),
        role_name(*group.role).to_owned(),
        group.machine_type.to_string(),
        group.min_size.to_string(),
        group.max_size.to_string(),
        Vec::from_iter(group.subnets.iter().map(|subnet| subnet.as_str())).join(","),
    ]
}
