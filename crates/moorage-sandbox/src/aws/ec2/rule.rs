//! The actions on the rules of security groups.

use serde_json::{Value, json};

use super::kind::{Kind, share_vpc};
use super::listing::Listing;
use super::permission::{Direction, PEERS, RULE_ID, Rule};
use super::security_group::GROUP;
use super::{planted, tagging};
use crate::aws::call::{Call, pick};
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

/// Rules are kept inside their groups, so nothing is stored under this kind.
pub static RULE: Kind = Kind {
    name: "aws.ec2.security_group_rule",
    noun: "security-group-rule",
    prefix: "sgr",
    id: RULE_ID,
    not_found: "InvalidSecurityGroupRuleId.NotFound",
    complete: |_, _, _| {},
};

const LISTING: Listing = Listing {
    ids: "SecurityGroupRuleIds",
    list: "SecurityGroupRules",
    page_sizes: 5..=1000,
    filters: &[("group-id", "GroupId"), ("security-group-rule-id", RULE_ID)],
};

pub fn listed(cloud: &Cloud, call: &Call) -> Vec<Value> {
    let groups = GROUP.listed(cloud, call);
    groups.iter().flat_map(|group| described(call, group, &Rule::all_of(group))).collect()
}

fn described(call: &Call, group: &Value, rules: &[Rule]) -> Vec<Value> {
    rules.iter().map(|rule| rule.describe(call, group.text(GROUP.id))).collect()
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    LISTING.of(&RULE, call, listed(cloud, call))
}

fn requested(call: &Call, direction: Direction) -> Result<Vec<Rule>> {
    let mut permissions = call.input.items("IpPermissions").to_vec();
    if call.input.has("IpProtocol") {
        let mut short_form = call.pick(&["IpProtocol", "FromPort", "ToPort"]);
        short_form.push("IpRanges", call.pick(&["CidrIp"]));
        permissions.push(short_form);
    }
    let rules = permissions.iter().map(|permission| Rule::requested(direction, permission));
    Ok(rules.collect::<Result<Vec<_>>>()?.concat())
}

pub fn authorize(cloud: &mut Cloud, call: &Call, direction: Direction) -> Result<Value> {
    let group = GROUP.named(cloud, call)?;
    let mut rules = requested(call, direction)?;
    require(!rules.is_empty(), "MissingParameter", "The request must contain a permission")?;
    tagging::check_specifications(&call.input, &[RULE.noun])?;
    let tags = tagging::specified(&call.input, RULE.noun)?;
    for (index, rule) in rules.iter().enumerate() {
        let is_repeated = rules[..index].iter().any(|other| other.allows_the_same(rule));
        let message = "The same permission must not appear multiple times";
        require(!is_repeated, "InvalidParameterValue", message)?;
    }
    for rule in &mut rules {
        rule.peer.set(RULE_ID, RULE.new_id());
        rule.peer.set_items("Tags", tags.clone());
        add(cloud, call, group.text(GROUP.id), rule)?;
    }
    Ok(json!({ "Return": true, "SecurityGroupRules": described(call, &group, &rules) }))
}

fn add(cloud: &mut Cloud, call: &Call, id: &str, rule: &Rule) -> Result<()> {
    let group = GROUP.find(cloud, call, id)?;
    if let Some(peer) =
        rule.peer.given("GroupId").filter(|_| rule.peer["UserId"] == group["OwnerId"])
    {
        let peer = GROUP.find(cloud, call, peer)?;
        let is_near = share_vpc(&group, &peer)
            || planted::are_peered(cloud, call, group.text("VpcId"), peer.text("VpcId"));
        let message = "You have specified two resources that belong to different networks.";
        require(is_near, GROUP.not_found, message)?;
    }
    let is_new = !Rule::all_of(&group).iter().any(|other| other.allows_the_same(rule));
    let message = format!("the specified rule \"{rule}\" already exists");
    require(is_new, "InvalidPermission.Duplicate", message)?;
    GROUP.edit(cloud, call, id, |group| rule.add_to(group));
    Ok(())
}

pub fn revoke(cloud: &mut Cloud, call: &Call, direction: Direction) -> Result<Value> {
    let group = GROUP.named(cloud, call)?;
    let mut present = Rule::all_of(&group);
    present.retain(|rule| rule.direction == direction);
    let mut revoked = Vec::new();
    for id in call.input.texts("SecurityGroupRuleIds") {
        revoked.push(by_id(&present, id)?);
    }
    for wanted in requested(call, direction)? {
        let found = present.iter().find(|rule| rule.allows_the_same(&wanted));
        revoked.push(found.cloned().ok_or_else(|| {
            let message = "The specified rule does not exist in this security group.";
            ApiError::new("InvalidPermission.NotFound", message)
        })?);
    }
    let message = "Either 'ipPermissions' or 'securityGroupRuleIds' should be provided.";
    require(!revoked.is_empty(), "MissingParameter", message)?;
    GROUP.edit(cloud, call, group.text(GROUP.id), |group| {
        revoked.iter().for_each(|rule| rule.remove_from(group));
    });
    Ok(json!({ "Return": true, "RevokedSecurityGroupRules": described(call, &group, &revoked) }))
}

fn by_id(rules: &[Rule], id: &str) -> Result<Rule> {
    rules.iter().find(|rule| rule.id() == id).cloned().ok_or_else(|| RULE.missing(id))
}

pub fn modify(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let group = GROUP.named(cloud, call)?;
    for update in call.input.items("SecurityGroupRules") {
        let old = by_id(&Rule::all_of(&group), update.text(RULE_ID))?;
        let wanted = &update["SecurityGroupRule"];
        let mut permission = pick(wanted, &["IpProtocol", "FromPort", "ToPort"]);
        for (list, key, name) in PEERS {
            let message = "A rule cannot be given another type of peer.";
            require(wanted.has(name) == old.peer.has(key), "InvalidParameterValue", message)?;
            if wanted.has(name) {
                let mut peer = pick(&old.peer, &[RULE_ID, "Tags"]);
                peer.fill_all(&json!({ key: wanted[name], "Description": wanted["Description"] }));
                permission.push(list, peer);
            }
        }
        GROUP.edit(cloud, call, group.text(GROUP.id), |group| old.remove_from(group));
        for new in Rule::requested(old.direction, &permission)? {
            add(cloud, call, group.text(GROUP.id), &new)?;
        }
    }
    Ok(json!({ "Return": true }))
}

/// Changes the part of a rule that holds its tags.
pub fn edit(
    cloud: &mut Cloud,
    call: &Call,
    id: &str,
    change: impl Fn(&mut Value) -> Result<()>,
) -> Result<()> {
    for group in GROUP.listed(cloud, call) {
        if let Ok(mut rule) = by_id(&Rule::all_of(&group), id) {
            change(&mut rule.peer)?;
            GROUP.edit(cloud, call, group.text(GROUP.id), |group| {
                rule.remove_from(group);
                rule.add_to(group);
            });
            return Ok(());
        }
    }
    Err(RULE.missing(id))
}
