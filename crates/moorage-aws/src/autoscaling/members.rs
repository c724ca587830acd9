//! The machines of a group.
//!
//! A machine is covered by putting it on standby. The group then launches another with no change
//! to its sizes, and the old one is still the group's, so it cannot outlive it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures::future::try_join_all;
use moorage_core::{Json, KindName, Proof};
use moorage_engine::{Freshness, Machine, MachineOrder, MachineState, Muster, RollCall, Template};
use serde_json::json;

use super::{MEMBER_TAG, launch, name_in, on_group, unless_missing};
use crate::{
    catalogue,
    client::{ApiError, Client, Reply, Request, Service, found},
    rows,
};

/// A launch template's id, and one of its versions.
type Version<'a> = (&'a str, &'a str);

pub(crate) async fn muster(client: &Client, call: &RollCall<'_>) -> Result<Muster, ApiError> {
    let (arn, group) = (call.proof.id().as_str(), &call.live.body);
    let mut instances = group.items("Instances").to_vec();
    if group["WarmPoolConfiguration"].is_object() {
        let listing = on_group("DescribeWarmPool", arn);
        instances.extend_from_slice(&client.list(&listing, "Instances", Freshness::Fresh).await?);
    }

    let fields = &call.live.fields;
    let current = fields.text(launch::TEMPLATE).zip(fields.text(launch::VERSION));
    let versions: BTreeSet<_> = instances.iter().filter_map(version_of).chain(current).collect();
    let read = async |version| Ok::<_, ApiError>((version, template(client, version).await?));
    let templates = BTreeMap::from_iter(try_join_all(versions.into_iter().map(read)).await?);
    let template_at = |version: Option<Version>| templates.get(&version?)?.clone();

    let mut machines = Vec::new();
    for instance in &instances {
        machines
            .push(Machine { template: template_at(version_of(instance)), ..machine(instance)? });
    }
    if call.with_addresses {
        add_addresses(client, name_in(arn), &mut machines).await?;
    }
    let target = group.number("DesiredCapacity").and_then(|size| size.try_into().ok());
    Ok(Muster { target: target.unwrap_or(0), template: template_at(current), machines })
}

pub(crate) async fn order(
    client: &Client,
    group: &Proof,
    machine: &Machine,
    order: MachineOrder,
) -> Result<(), ApiError> {
    const SHRINKS: &str = "ShouldDecrementDesiredCapacity";
    let id = machine.id.as_str();
    match order {
        MachineOrder::Cover => {
            let request = on_group("EnterStandby", group.id().as_str());
            client.write(&request.with("InstanceIds", vec![id]).with(SHRINKS, false)).await
        }
        // Auto Scaling's own call does not take a machine of a warm pool.
        MachineOrder::End if machine.state == MachineState::Warm => {
            let request =
                Request::new(Service::Ec2, "TerminateInstances", json!({"InstanceId": [id]}));
            client.remove(&request.idempotent()).await
        }
        MachineOrder::End => {
            let parameters = json!({"InstanceId": id, SHRINKS: false});
            let request = Request::new(
                Service::AutoScaling,
                "TerminateInstanceInAutoScalingGroup",
                parameters,
            );
            unless_missing(client.write(&request).await).map(drop)
        }
    }
}

fn version_of(instance: &Json) -> Option<Version<'_>> {
    instance.text("LaunchTemplate.LaunchTemplateId").zip(instance.text("LaunchTemplate.Version"))
}

fn machine(instance: &Json) -> Result<Machine, ApiError> {
    let (id, zone) = (instance.required("InstanceId")?, instance.required("AvailabilityZone")?);
    let lifecycle = instance.required("LifecycleState")?;
    let is_covered = lifecycle.ends_with("Standby");
    let state = match lifecycle {
        _ if lifecycle.contains("Terminat") || lifecycle.starts_with("Detach") => {
            MachineState::Ending
        }
        _ if lifecycle.starts_with("Warmed:") => MachineState::Warm,
        "InService" | "Standby" => MachineState::Running,
        _ => MachineState::Starting,
    };
    Ok(Machine {
        id: id.to_owned(),
        name: id.to_owned(),
        provider_id: format!("aws:///{zone}/{id}"),
        state,
        is_covered,
        zone: zone.to_owned(),
        machine_type: instance.text("InstanceType").unwrap_or_default().to_owned(),
        ..Machine::default()
    })
}

async fn template(
    client: &Client,
    (id, version): Version<'_>,
) -> Result<Option<Arc<Template>>, ApiError> {
    let parameters = json!({"LaunchTemplateId": id, "LaunchTemplateVersion": [version]});
    let request = Request::new(Service::Ec2, "DescribeLaunchTemplateVersions", parameters);
    // A numbered version never changes, but `$Latest` moves.
    let freshness = if version.starts_with('$') { Freshness::Fresh } else { Freshness::Survey };
    let listed = found(client.list(&request, "launchTemplateVersionSet", freshness).await)?;
    let Some(version) = listed.as_deref().and_then(<[Json]>::first) else { return Ok(None) };

    let kind = catalogue::kind(&KindName::new("aws.ec2.launch_template"));
    let fields = kind.map(|kind| rows::decode(kind.model().schema(), version)).unwrap_or_default();
    let scripts = fields.text("user_data").map(|text| ("userData".to_owned(), text.to_owned()));
    let mut settings = version["launchTemplateData"].as_object().cloned().unwrap_or_default();
    settings.remove("userData");
    Ok(Some(Arc::new(Template {
        settings: settings.into(),
        scripts: BTreeMap::from_iter(scripts),
    })))
}

async fn add_addresses(
    client: &Client,
    group: &str,
    machines: &mut [Machine],
) -> Result<(), ApiError> {
    let filter = json!({"Filter": [{"Name": format!("tag:{MEMBER_TAG}"), "Value": [group]}]});
    let request = Request::new(Service::Ec2, "DescribeInstances", filter);
    let reservations = client.list(&request, "reservationSet", Freshness::Fresh).await?;
    for instance in reservations.iter().flat_map(|found| found.items("instancesSet")) {
        let id = instance.text("instanceId");
        if let Some(machine) = machines.iter_mut().find(|it| Some(it.id.as_str()) == id) {
            let internal = instance.text("privateIpAddress").or(instance.text("ipv6Address"));
            machine.internal_address = internal.map(String::from);
            machine.external_address = instance.text("ipAddress").map(String::from);
        }
    }
    Ok(())
}
