//! Identities, keys and admission.
//!
//! Deleting a block here leaves its protection on, and never decrypts anything.

use moorage_core::{Json, Value, Wire};
use serde_json::json;

use super::desired;
use crate::container::{
    change::{Change, remove_json},
    pool::confidential_instance_type,
    rows::{
        block, choice, duration, flag, open_choice, optional_text, output, text_set, toggle,
        tracked_flag,
    },
    table::Rows,
};

pub(super) fn add(rows: &mut Rows) {
    identities(rows);
    secrets(rows);
    admission(rows);
}

fn identities(rows: &mut Rows) {
    rows.fixed(block(
        "master_auth",
        [
            flag("client_certificate_config.issue_client_certificate").required(),
            output("client_certificate"),
            output("client_key").secret(),
            output("cluster_ca_certificate"),
        ],
    ));
    rows.changed_by(
        desired("desiredWorkloadIdentityConfig", "workloadIdentityConfig").prerequisite(),
        [optional_text("workload_identity_config.workload_pool")],
    );
    rows.desired_block(
        "desiredIdentityServiceConfig",
        "identity_service_config",
        [flag("enabled")],
    );
    rows.desired_value(
        "desiredAuthenticatorGroupsConfig",
        optional_text("authenticator_groups_config.security_group")
            .api("authenticatorGroupsConfig")
            .wire(Wire::Custom { encode: encode_group, decode: decode_group })
            .required(),
    );
    rows.desired_block(
        "desiredAnonymousAuthenticationConfig",
        "anonymous_authentication_config",
        [choice("mode", &["ENABLED", "LIMITED"]).required()],
    );
    rows.desired_block(
        "desiredRbacBindingConfig",
        "rbac_binding_config",
        [
            tracked_flag("enable_insecure_binding_system_authenticated"),
            tracked_flag("enable_insecure_binding_system_unauthenticated"),
        ],
    );
    rows.changed_by(
        Change::method("setLegacyAbac").sends("legacyAbac.enabled", "enabled"),
        [flag("enable_legacy_abac").api("legacyAbac.enabled").default(false)],
    );
    rows.desired_block(
        "desiredWorkloadAltsConfig",
        "workload_alts_config",
        [flag("enable_alts").required()],
    );
    rows.desired_block(
        "desiredMeshCertificates",
        "mesh_certificates",
        [flag("enable_certificates").required()],
    );
}

/// Files turn groups off with `""`. The API has a flag for it.
fn encode_group(group: &Value) -> Json {
    json!({"enabled": group.as_text() != Some(""), "securityGroup": group.to_json()})
}

fn decode_group(config: &Json) -> Option<Value> {
    Value::from_json(&config["securityGroup"]).filter(|_| config["enabled"] == true)
}

fn secrets(rows: &mut Rows) {
    rows.changed_by(
        desired("desiredDatabaseEncryption", "databaseEncryption")
            .without("databaseEncryption.currentState")
            .without("databaseEncryption.decryptionKeys")
            .without("databaseEncryption.lastOperationErrors")
            .adjust(|draft, edit| {
                let has_key = edit.declared.contains_key("database_encryption.key_name");
                if draft["databaseEncryption"]["state"] == "DECRYPTED" && !has_key {
                    remove_json(draft, "databaseEncryption.keyName");
                }
            }),
        block(
            "database_encryption",
            [
                choice("state", &["DECRYPTED", "ENCRYPTED", "ALL_OBJECTS_ENCRYPTION_ENABLED"])
                    .absent_means("DECRYPTED")
                    .met_by(are_both_encrypted)
                    .required(),
                optional_text("key_name"),
            ],
        ),
    );
    for (slot, path) in [
        ("desiredSecretManagerConfig", "secret_manager_config"),
        ("desiredSecretSyncConfig", "secret_sync_config"),
    ] {
        let interval = duration("rotation_config.rotation_interval");
        rows.desired_block(
            slot,
            path,
            [flag("enabled").required(), toggle("rotation_config"), interval],
        );
    }
    let authorities = ["cluster_ca", "etcd_api_ca", "etcd_peer_ca", "aggregation_ca"];
    rows.fixed(block("user_managed_keys_config", authorities.map(optional_text)));
    rows.desired_block(
        "desiredUserManagedKeysConfig",
        "user_managed_keys_config",
        [
            text_set("service_account_signing_keys"),
            text_set("service_account_verification_keys"),
            optional_text("control_plane_disk_encryption_key"),
            optional_text("gkeops_etcd_backup_encryption_key"),
            text_set("control_plane_disk_encryption_key_versions").computed(),
        ],
    );
}

/// GKE answers with either of its two encrypted states, depending on the cluster's storage.
fn are_both_encrypted(declared: &Value, live: &Value) -> bool {
    let states = ["ENCRYPTED", "ALL_OBJECTS_ENCRYPTION_ENABLED"];
    [declared, live]
        .iter()
        .all(|state| state.as_text().is_some_and(|state| states.contains(&state)))
}

/// `""` alone is how a file allows no list at all.
fn check_allowlist(path: &Value) -> Option<String> {
    let path = path.as_text()?;
    let is_valid = path.is_empty() || path.starts_with("gke://") || path.starts_with("gs://");
    (!is_valid).then(|| "must start with gke:// or gs://".to_owned())
}

fn admission(rows: &mut Rows) {
    rows.fixed(block(
        "confidential_nodes",
        [flag("enabled").required(), confidential_instance_type()],
    ));
    rows.changed_by(
        desired("desiredShieldedNodes", "shieldedNodes"),
        [flag("enable_shielded_nodes").api("shieldedNodes.enabled").default(true)],
    );
    rows.changed_by(
        // The two rows are the old and the new way to say one thing, and the new one wins.
        desired("desiredBinaryAuthorization", "binaryAuthorization").declared_only(),
        block(
            "binary_authorization",
            [
                flag("enabled"),
                choice("evaluation_mode", &["DISABLED", "PROJECT_SINGLETON_POLICY_ENFORCE"]),
            ],
        ),
    );
    let scanning = &[
        "VULNERABILITY_MODE_UNSPECIFIED",
        "VULNERABILITY_DISABLED",
        "VULNERABILITY_BASIC",
        "VULNERABILITY_ENTERPRISE",
    ];
    rows.desired_block(
        "desiredSecurityPostureConfig",
        "security_posture_config",
        [
            open_choice("mode", &["MODE_UNSPECIFIED", "DISABLED", "BASIC", "ENTERPRISE"]),
            open_choice("vulnerability_mode", scanning),
        ],
    );
    let audits = &["MODE_UNSPECIFIED", "DISABLED", "BASIC", "BASELINE", "RESTRICTED"];
    let scans = &["WORKLOAD_VULNERABILITY_MODE_UNSPECIFIED", "DISABLED", "BASIC"];
    rows.desired_block(
        "desiredProtectConfig",
        "protect_config",
        [
            open_choice("workload_config.audit_mode", audits).required(),
            open_choice("workload_vulnerability_mode", scans),
        ],
    );
    rows.changed_by(
        desired("desiredPrivilegedAdmissionConfig", "autopilot.privilegedAdmissionConfig"),
        [text_set("autopilot_privileged_admission")
            .api("autopilot.privilegedAdmissionConfig.allowlistPaths")
            .check(check_allowlist)],
    );
    rows.changed_by(
        desired("desiredAutopilotWorkloadPolicyConfig", "autopilot.workloadPolicyConfig"),
        [flag("allow_net_admin").under("", "autopilot.workloadPolicyConfig").resets()],
    );
    rows.desired_block_at(
        "desiredAutopilotClusterPolicyConfig",
        "autopilot_cluster_policy_config",
        "autopilot.clusterPolicyConfig",
        [
            "no_standard_node_pools",
            "no_system_impersonation",
            "no_system_mutation",
            "no_unsafe_webhooks",
        ]
        .map(flag),
    );
}
