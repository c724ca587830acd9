use moorage_core::Json;

use crate::catalogue::{ENTRIES, dependents};

/// An object, and every addon that it depends on.
const TABLE: &str = "\
networking.k8s.io Ingress {spec: {ingressClassName: alb}} => aws-load-balancer-controller
networking.k8s.io Ingress {metadata: {annotations: {kubernetes.io/ingress.class: alb}}} => aws-load-balancer-controller
networking.k8s.io Ingress {metadata: {finalizers: [group.ingress.k8s.aws/shop]}, spec: {ingressClassName: public}} => aws-load-balancer-controller
networking.k8s.io Ingress {spec: {ingressClassName: cilium}} => cilium
networking.k8s.io Ingress {spec: {ingressClassName: nginx}} =>
gateway.networking.k8s.io Gateway {metadata: {finalizers: [gateway.k8s.aws/alb]}} => aws-load-balancer-controller
elbv2.k8s.aws TargetGroupBinding {} => aws-load-balancer-controller
core Service {spec: {type: ClusterIP}} =>
core Service {spec: {type: LoadBalancer}} => aws-cloud-controller-manager gcp-cloud-controller-manager
core Service {spec: {type: LoadBalancer, loadBalancerClass: service.k8s.aws/nlb}} => aws-load-balancer-controller
core Service {spec: {type: LoadBalancer, loadBalancerClass: other}} =>
core Service {metadata: {annotations: {service.beta.kubernetes.io/aws-load-balancer-type: external}}} => aws-load-balancer-controller
core Service {metadata: {annotations: {external-dns.alpha.kubernetes.io/hostname: a.b}}} => external-dns
core PersistentVolume {spec: {csi: {driver: ebs.csi.aws.com}}} => aws-ebs-csi-driver
core PersistentVolume {spec: {awsElasticBlockStore: {volumeID: v}}} => aws-ebs-csi-driver
core PersistentVolume {spec: {csi: {driver: pd.csi.storage.gke.io}}} => gcp-pd-csi-driver
core PersistentVolume {spec: {nfs: {server: s}}} =>
core Pod {status: {phase: Running}} => amazon-vpc-cni calico cilium flannel
core Pod {spec: {hostNetwork: true}, status: {phase: Running}} =>
core Pod {status: {phase: Succeeded}} =>
core ServiceAccount {metadata: {annotations: {eks.amazonaws.com/role-arn: a}}} => pod-identity-webhook
core ServiceAccount {} =>
cert-manager.io Certificate {} => cert-manager
cert-manager.io ClusterIssuer {} => cert-manager
snapshot.storage.k8s.io VolumeSnapshot {} => snapshot-controller
karpenter.sh NodeClaim {} => karpenter";

#[test]
fn an_object_holds_the_addons_that_serve_it_and_no_others() {
    for row in TABLE.lines() {
        let (written, expected) = row.split_once(" =>").unwrap();
        let [group, kind, object] = written.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!()
        };
        let (group, object): (_, Json) =
            (group.replace("core", ""), serde_saphyr::from_str(object).unwrap());
        let is_held = |name: &&str| {
            dependents(name)
                .iter()
                .any(|it| it.group == group && it.kind == kind && (it.depends)(&object))
        };
        let held: Vec<_> = ENTRIES.iter().map(|entry| entry.name).filter(is_held).collect();
        assert_eq!(held.join(" "), expected.trim(), "{written}");
    }
}
