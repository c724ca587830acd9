//! The kinds, and GKE's use of the client, against real Kubernetes in the sandbox.

mod census;
mod entries;
mod gke;
mod objects;
mod site;

/// One test, because a cluster is slow to start and must be stopped by whoever started it.
#[tokio::test(flavor = "multi_thread")]
async fn real_kubernetes_behaves_as_the_kinds_and_the_teardown_expect() {
    let site = site::Site::start().await;

    objects::an_object_is_made_changed_and_deleted_around_the_keys_of_others(&site).await;
    objects::a_namesake_is_neither_taken_over_nor_changed_nor_deleted(&site).await;
    objects::an_immutable_config_map_says_how_to_change_it(&site).await;
    objects::a_namespace_with_a_volume_claim_is_not_deleted_unasked(&site).await;

    census::a_listing_in_protobuf_reads_as_the_object_does_in_json(&site).await;

    entries::a_flip_is_taken_back_but_a_key_of_another_needs_force(&site).await;
    entries::entries_under_one_manager_leave_each_other_alone(&site).await;
    entries::an_entry_waits_for_its_object_and_follows_a_remade_one(&site).await;
    entries::template_annotations_reach_the_pods_of_any_workload(&site).await;

    gke::the_identity_service_gets_the_scheme_that_is_declared(&site).await;
    gke::a_pool_is_deleted_only_once_its_pods_can_move(&site).await;
    gke::winding_down_removes_load_balancers_and_keeps_volumes(&site).await;
}
