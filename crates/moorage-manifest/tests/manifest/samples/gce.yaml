# A public cluster on GCE.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: shop.example.com
spec:
  cloudProvider: gce
  project: acme-prod
  subnets:
  - {name: shop, region: europe-west4, type: Public}
  etcdClusters:
  - name: main
    etcdMembers:
    - {name: a, instanceGroup: control}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: control
spec:
  role: Master
  subnets: [shop]
  zones: [europe-west4-a]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: workers
spec:
  zones: [europe-west4-b, europe-west4-c]
  role: Node
