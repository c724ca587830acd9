//! Identities, and the roles that they are granted.

mod grant;
mod member;
mod policy;
mod service_account;

pub(crate) use service_account::use_of_account;

use crate::kind::Kind;

/// By Terraform type.
pub(crate) static KINDS: &[(&str, &dyn Kind)] = &[
    ("google_compute_subnetwork_iam_member", &member::Member(policy::Holder::Subnetwork)),
    ("google_project_iam_member", &member::Member(policy::Holder::Project)),
    ("google_service_account", &service_account::ServiceAccount),
];
