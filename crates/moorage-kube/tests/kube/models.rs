use moorage_core::{Fields, Model, Tie, Value};
use moorage_kube::{CLUSTER, CONNECTION, annotation_of, resources};

fn model(name: &str) -> &'static dyn Model {
    resources().iter().find(|(spelling, _)| *spelling == name).unwrap().1
}

fn named(name: &str) -> Fields {
    Fields::new().with("metadata.name", name)
}

fn on_service() -> Fields {
    named("lb").with("metadata.namespace", "web").with("api_version", "v1").with("kind", "Service")
}

#[test]
fn each_kind_has_our_id_and_the_one_that_the_provider_gives() {
    let on_node = named("n").with("api_version", "v1").with("kind", "Node");
    let on_deployment = on_service().with("api_version", "apps/v1").with("kind", "Deployment");
    for (name, fields, ours, providers) in [
        ("kubernetes_namespace_v1", named("web"), "core/Namespace//web", "web"),
        ("kubernetes_config_map", named("a"), "core/ConfigMap/default/a", "default/a"),
        (
            "kubernetes_service_account",
            named("a").with("metadata.namespace", "web").with(CONNECTION, "kubernetes.b"),
            "core/ServiceAccount/web/a (kubernetes.b)",
            "web/a",
        ),
        (
            "kubernetes_config_map_v1_data",
            named("a").with("field_manager", "dns"),
            "core/ConfigMap/default/a/data/dns",
            "default/a",
        ),
        (
            "kubernetes_annotations",
            on_deployment,
            "apps/Deployment/web/lb/annotations/Terraform",
            "apiVersion=apps/v1,kind=Deployment,name=lb,namespace=web",
        ),
        (
            "kubernetes_labels",
            on_node,
            "core/Node//n/labels/Terraform",
            "apiVersion=v1,kind=Node,name=n",
        ),
    ] {
        assert_eq!(model(name).identify(&fields).unwrap().as_str(), ours);
        assert_eq!(model(name).predict(&fields).text("id"), Some(providers));
    }
}

#[test]
fn an_unknown_namespace_is_not_taken_for_the_default_one() {
    let fields = on_service().with("metadata.namespace", Value::Unknown);
    for (name, model) in resources() {
        assert_eq!(model.identify(&fields), None, "{name}");
    }
}

#[test]
fn something_is_within_its_cluster_and_uses_its_namespace_and_object() {
    let fields = on_service().with(CLUSTER, "projects/p/clusters/c").with(CONNECTION, "b");
    let references = model("kubernetes_annotations").references(&fields);
    let references: Vec<_> = references.iter().map(|r| (r.id.as_str(), r.tie)).collect();
    let expected = [
        ("projects/p/clusters/c", Tie::Within),
        ("core/Namespace//web (b)", Tie::Uses),
        ("core/Service/web/lb (b)", Tie::Uses),
    ];
    assert_eq!(references, expected);
}

#[test]
fn rules_that_span_fields_name_the_field() {
    let stamp = Fields::new().with("moorage-owner", "x");
    for (name, mut fields, path) in [
        ("kubernetes_annotations", on_service(), "annotations"),
        (
            "kubernetes_namespace",
            named("a").with("metadata.annotations", stamp),
            "metadata.annotations",
        ),
    ] {
        let faults = model(name).complete(&mut fields, &Fields::new());
        assert_eq!(faults.iter().map(|fault| &*fault.path).collect::<Vec<_>>(), [path]);
    }
}

#[test]
fn an_annotation_is_found_only_on_the_object_that_it_is_for() {
    let kind = model("kubernetes_annotations").kind();
    let fields = on_service().with("annotations", Fields::new().with("type", "Internal"));
    assert_eq!(annotation_of(&kind, &fields, "core/Service/web/lb", "type"), Some("Internal"));
    assert_eq!(annotation_of(&kind, &fields, "core/Service/web/l", "type"), None);
}
