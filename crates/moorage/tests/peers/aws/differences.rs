//! Where we make more or fewer of something than kOps does, and why.

use std::ops::RangeInclusive;

use super::manifest::Manifest;

/// How many more of a Terraform type we make than kOps's `theirs`.
pub fn explained(manifest: &Manifest, name: &str, theirs: i64) -> RangeInclusive<i64> {
    let spec = manifest.spec();
    let has_dns = spec["topology"]["dns"]["type"] != "None";
    let has_balancer = spec["api"]["loadBalancer"].is_object();
    let addons_have_roles = spec["iam"]["useServiceAccountExternalPermissions"] == true;
    let more = match name {
        // kOps's fixtures are given a public key on the command line, which no manifest holds.
        "key_pair" => -theirs,
        // A bastion is no Kubernetes node, so there is nothing to drain before it ends.
        "autoscaling_lifecycle_hook" if theirs > 0 => {
            -(manifest.groups().filter(|group| group["role"] == "Bastion").count() as i64)
        }
        // No route to `::/0` where no subnet has IPv6.
        "route" if !manifest.has_ipv6() => -1,
        // kOps leaves the internal name to dns-controller; ours points at the members' fixed
        // addresses from the start. We write AAAA records only where there is IPv6.
        "route53_record" if has_dns => match (has_balancer, manifest.has_ipv6()) {
            (false, false) => 1,
            (true, false) => 0,
            (_, true) => 2,
        },
        // So there is no dns-controller, and no role for it.
        "iam_role" | "iam_role_policy" if has_dns && addons_have_roles => -1,
        // A role to which kOps grants only what its own node bootstrap needs has no policy.
        "iam_role_policy" => return -1..=0,
        // Without DNS, kOps's nodes join through the API's balancer. Ours use the fixed addresses.
        "lb_listener" | "lb_target_group" if !has_dns => -1,
        // Nodes may send the control plane the ICMP that finds a path's MTU. A balancer's rules are
        // fewer, as it carries neither the join service nor health checks on other ports.
        "security_group_rule" => return -3..=3,
        _ => 0,
    };
    more..=more
}
