//! `moorage rolling-update cluster` and `moorage delete instance`.

use std::time::Duration;

use moorage_core::{Ledger, Problem};
use moorage_engine::Journal;
use moorage_manifest::{Kind, Share};
use moorage_rollout::{Cluster, Member, Policy, Record, Rollout, Settings, View};

use super::{Opened, summary::Summary, terminal::Terminal};
use crate::{
    Result,
    arguments::{
        Global,
        machines::{Care, DeleteInstance, RollCluster, RollingUpdate},
    },
    interrupt,
    manifests::Key,
    render::{self, Console},
};

/// What `delete instance` waits between its two steps.
const SURGE_INTERVAL: Duration = Duration::from_secs(1);

struct Request<'a> {
    opened: Opened<'a>,
    care: &'a Care,
    settings: Settings,
    groups: Vec<String>,
    /// The one machine to replace, and how.
    instance: Option<(&'a str, Policy)>,
    admin: Option<Duration>,
    console: &'a Console,
}

pub async fn cluster(
    RollingUpdate::Cluster(arguments): RollingUpdate,
    global: &Global,
    console: &Console,
) -> Result<()> {
    console.document(render::json::no_plan());
    if arguments.interactive && arguments.yes.yes && !console.has_terminal() {
        let problem = Problem::new("nothing was changed: there is no terminal to ask on");
        return Err(problem.hint("leave out --interactive").into());
    }
    let opened = Opened::named(arguments.name.cluster.as_deref(), global, console).await?;
    let settings = Settings {
        force: arguments.force,
        interactive: arguments.interactive,
        bastion_interval: arguments.bastion_interval,
        control_plane_interval: arguments.control_plane_interval,
        node_interval: arguments.node_interval,
        ..settings(&arguments.care)
    };
    let (groups, care, admin) = (select(&arguments, &opened)?, &arguments.care, arguments.admin);
    let request = Request { opened, care, settings, groups, instance: None, admin, console };
    request.run(arguments.yes.yes).await
}

pub async fn instance(
    DeleteInstance { instance, surge, care }: &DeleteInstance,
    yes: bool,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let opened = Opened::named(None, global, console).await?;
    let max_surge = Some(Share::Machines(u32::from(*surge)));
    let policy = Policy { max_surge, max_unavailable: None, drain_and_terminate: true };
    let (settings, groups) = (settings(care), Vec::new());
    let instance = Some((instance.as_str(), policy));
    Request { opened, care, settings, groups, instance, admin: None, console }.run(yes).await
}

fn settings(care: &Care) -> Settings {
    Settings {
        force: false,
        only: None,
        interactive: false,
        bastion_interval: SURGE_INTERVAL,
        control_plane_interval: SURGE_INTERVAL,
        node_interval: SURGE_INTERVAL,
        drain_timeout: care.drain_timeout,
        post_drain_delay: care.post_drain_delay,
        validation_timeout: care.validation_timeout,
        validate_count: care.validate_count,
        fail_on_drain_error: care.fail_on_drain_error,
        fail_on_validate_error: care.fail_on_validate_error,
    }
}

fn select(arguments: &RollCluster, opened: &Opened) -> Result<Vec<String>> {
    let RollCluster { instance_group: names, instance_group_roles: roles, .. } = arguments;
    for name in names {
        opened.stored.document(&Key::new(Kind::InstanceGroup, name))?;
    }
    let groups = opened.groups().iter().filter(|group| {
        (names.is_empty() || names.contains(&group.name))
            && (roles.is_empty() || roles.iter().any(|&role| *group.role == role.into()))
    });
    let groups: Vec<_> = groups.map(|group| group.name.to_string()).collect();
    if groups.is_empty() {
        let name = &opened.stored.name;
        let message = format!("--instance-group-roles leaves no group of {name} to update");
        return Err(Problem::new(message).into());
    }
    Ok(groups)
}

impl Request<'_> {
    async fn run(mut self, yes: bool) -> Result<()> {
        if !yes {
            let ledger = self.opened.ledger().await?;
            return self.carry_out(ledger, None).await;
        }
        let (deployment, console) = (self.opened.stored.deployment.clone(), self.console);
        let stop = interrupt::watch()?;
        let lock = Journal::open(&deployment.store, Some(deployment.venue.realm), "rolling-update");
        let journal = stop.run_until_cancelled(lock).await.ok_or_else(interrupt::problem)??;
        let ledger = journal.state().ledger.clone();
        let stopped = async {
            tokio::select! {
                () = stop.cancelled() => "interrupted",
                () = journal.lost() => "stopped, since another run took the lock",
            }
        };
        let result = self.carry_out(ledger, Some(std::pin::pin!(stopped))).await;
        console.warn(journal.close().await.err().as_slice());
        result
    }

    /// Without `stopped`, it only shows what it would do.
    async fn carry_out(
        &mut self,
        ledger: Ledger,
        stopped: Option<std::pin::Pin<&mut dyn Future<Output = &'static str>>>,
    ) -> Result<()> {
        let console = self.console;
        moorage_kops::adopted::refuse(&ledger, "rolling-update cluster")?;
        let (cluster, view, unreachable) = self.survey(ledger).await?;
        if let Some((name, _)) = self.instance {
            self.single_out(name, &view)?;
        }
        let record = Record::read(&self.opened.stored.deployment.store).await?;
        let rollout = Rollout::new(&view, &self.groups, record, self.settings.clone())?;
        let only = self.settings.only.as_deref();
        let summary = Summary::of(&self.opened, &view, &self.groups, rollout.record(), only).await;
        console.say(&summary.text());
        let report = |changes| {
            let mut document = render::json::no_plan();
            (document["groups"], document["changes"]) = (summary.groups(), changes);
            document["warnings"] = render::json::problems(&console.warnings());
            console.document(document);
        };

        let has_work = rollout.has_work();
        if let Some(why) = unreachable {
            if has_work && stopped.is_some() {
                let message = format!("nothing was changed: {}", why.message);
                let hint = "--cloudonly replaces machines without draining or validating";
                return Err(Problem::new(message).hint(hint).into());
            }
            console.warn(&[Problem::new(format!("nodes were not looked at: {}", why.message))]);
        }
        if has_work {
            self.warn_of_risks(&view, rollout.record());
        }
        let Some(stopped) = stopped else {
            report(summary.changes(|group, _| group.spec.policy.drain_and_terminate));
            if has_work {
                console.inform("Nothing was changed. Add --yes to go ahead.");
            } else {
                console.say("\nNo rolling update is needed.\n");
            }
            return Ok(());
        };

        let terminal = Terminal::new(console);
        let outcome = tokio::select! {
            outcome = rollout.run(&cluster, &terminal) => outcome,
            why = stopped => Err(Problem::new(why).hint("run the same command again to go on")),
        };
        let ended = terminal.ended.take();
        report(summary.changes(|_, id| ended.iter().any(|other| other == id)));
        outcome?;
        console.say(&match ended.len() {
            0 if !has_work => "\nNo rolling update is needed.\n".to_owned(),
            1 => "\n1 machine was replaced.\n".to_owned(),
            count => format!("\n{count} machines were replaced.\n"),
        });
        Ok(())
    }

    /// Also says why there are no nodes in the view, if they were wanted.
    async fn survey(&self, ledger: Ledger) -> Result<(Cluster, View, Option<Problem>)> {
        let mut cluster = self.opened.in_cloud(ledger).await?;
        if let Some((_, policy)) = self.instance {
            cluster = cluster.with_policy(policy);
        }
        let mut view = cluster.machines().await?;
        if view.groups.iter().all(|group| group.target.is_none()) {
            let message = format!("{} has no group in the cloud", self.opened.stored.name);
            return Err(Problem::new(message).hint("run `moorage update cluster --yes`").into());
        }
        if self.is_cloud_only() {
            return Ok((cluster, view, None));
        }
        let reached = self.opened.fleet().with_api(&cluster, &self.care.route, self.admin).await?;
        let cluster = reached.unwrap_or_else(|why| cluster.without_api(why));
        let unreachable = cluster.add_nodes(&mut view).await.err();
        Ok((cluster, view, unreachable))
    }

    fn single_out(&mut self, name: &str, view: &View) -> Result<()> {
        let is_named = |Member { machine, node, .. }: &&Member| {
            !machine.id.is_empty()
                && (machine.name == name
                    || machine.id == name
                    || node.as_ref().is_some_and(|node| node.name == name))
        };
        let mut groups = view.groups.iter();
        let found = groups.find_map(|group| Some((group, group.members.iter().find(is_named)?)));
        let Some((group, member)) = found else {
            let message = format!("no group of {} has a machine {name}", self.opened.stored.name);
            return Err(Problem::new(message).hint("`moorage get instances` lists them").into());
        };
        self.groups = vec![group.spec.name.clone()];
        self.settings.only = Some(member.machine.id.clone());
        Ok(())
    }

    fn warn_of_risks(&self, view: &View, record: &Record) {
        let warn = |message: String| self.console.warn(&[Problem::new(message)]);
        if self.is_cloud_only() {
            warn(
                "--cloudonly: no node is drained, and only the cloud is asked what is ready".into(),
            );
        }
        for group in view.groups.iter().filter(|group| self.groups.contains(&group.spec.name)) {
            let (spec, name) = (&group.spec, &group.spec.name);
            if self.instance.is_none() && !group.members.iter().any(|it| record.is_due(group, it)) {
                continue;
            }
            let size = |etcd| view.groups.iter().filter(|it| it.spec.etcd.contains(etcd)).count();
            if !spec.policy.drain_and_terminate {
                warn(format!("no machine of {name} is ended: its drainAndTerminate is false"));
            } else if spec.etcd.iter().any(|etcd| size(etcd) < 3) {
                warn(format!(
                    "the API is down while {name} is replaced: etcd has no member to spare"
                ));
            }
        }
    }

    fn is_cloud_only(&self) -> bool {
        self.care.cloudonly || self.opened.global.cloud_only
    }
}
