//! Identities, and the roles that they are granted.

mod grant;
mod member;
mod policy;
mod service_account;
mod service_agent;

pub(crate) use service_account::{email as account_email, use_of_account};

use crate::kind::Kind;

/// Only kOps manifests declare it.
pub(crate) static BUCKET_MEMBER: &dyn Kind = &member::Member(policy::Holder::Bucket);

/// By Terraform type.
pub(crate) static KINDS: &[(&str, &dyn Kind)] = &[
    ("google_compute_subnetwork_iam_member", &member::Member(policy::Holder::Subnetwork)),
    ("google_kms_crypto_key_iam_member", &member::Member(policy::Holder::Key)),
    ("google_project_iam_member", &member::Member(policy::Holder::Project)),
    ("google_project_service_identity", &service_agent::ServiceAgent),
    ("google_service_account", &service_account::ServiceAccount),
    ("google_service_account_iam_member", &member::Member(policy::Holder::Account)),
];
