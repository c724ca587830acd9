//! Types that public modules declare and seldom use. Files may hold one with `count = 0`; an
//! instance of one is an error that says what to do instead.

use std::sync::LazyLock;

use moorage_core::{Field, Fields, Invalid, KindName, Marking, Model, ResourceId, Schema, Type};

use crate::rows::text;

/// By Terraform type.
pub(crate) static MODELS: &[(&str, &dyn Model)] = &[
    ("google_compute_shared_vpc_host_project", &HOST_PROJECT),
    ("google_kms_crypto_key_iam_binding", &KEY_BINDING),
    ("google_service_networking_connection", &SERVICE_CONNECTION),
];

/// Whether files may name this Terraform type only with no instances.
pub fn is_declined(type_name: &str) -> bool {
    MODELS.iter().any(|(name, _)| *name == type_name)
}

static HOST_PROJECT: Declined = Declined {
    kind: "gcp.compute.shared_vpc_host_project",
    what: "make a project a Shared VPC host",
    instead: "run `gcloud compute shared-vpc enable`, and leave this resource out",
    schema: LazyLock::new(|| schema(&["project"], &[])),
};

static KEY_BINDING: Declined = Declined {
    kind: "gcp.kms.crypto_key_iam_binding",
    what: "write a whole binding, which would revoke the grants of others",
    instead: "declare a `google_kms_crypto_key_iam_member` for each member",
    schema: LazyLock::new(|| schema(&["crypto_key_id", "role"], &["members"])),
};

static SERVICE_CONNECTION: Declined = Declined {
    kind: "gcp.servicenetworking.connection",
    what: "peer a network with Google's services",
    instead: "run `gcloud services vpc-peerings connect`, and leave this resource out",
    schema: LazyLock::new(|| schema(&["network", "service"], &["reserved_peering_ranges"])),
};

struct Declined {
    kind: &'static str,
    what: &'static str,
    instead: &'static str,
    schema: LazyLock<Schema>,
}

fn schema(texts: &[&str], lists: &[&str]) -> Schema {
    let lists = lists.iter().map(|path| Field::new(path, Type::text_set()));
    Schema::new(texts.iter().copied().map(text).chain(lists).map(Field::local).collect())
}

impl Model for Declined {
    fn kind(&self) -> KindName {
        KindName::new(self.kind)
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn marking(&self) -> Marking {
        Marking::Unmarked
    }

    fn complete(&self, _: &mut Fields, _: &Fields) -> Vec<Invalid> {
        let message = format!("cannot be acted on: moorage does not {}", self.what);
        let first = self.schema.rows().iter().take(1);
        first.map(|row| Invalid::new(&row.path, &message).hint(self.instead)).collect()
    }

    fn identify(&self, _: &Fields) -> Option<ResourceId> {
        None
    }
}
