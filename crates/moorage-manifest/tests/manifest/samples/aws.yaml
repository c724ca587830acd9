# A private cluster on AWS.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: web.example.com
spec:
  cloudProvider: aws
  api:
    loadBalancer:
      type: Public
  sshAccess: [198.51.100.7/32]
  networkCIDR: 10.60.0.0/16
  subnets:
  - {name: inner, zone: eu-west-1a, type: Private, cidr: 10.60.64.0/18}
  - {name: outer, zone: eu-west-1a, type: Utility, cidr: 10.60.0.0/21}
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
  subnets: [inner]
---
# The machines that do the work.
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: workers
  labels:
    kops.k8s.io/cluster: web.example.com
spec:
  role: Node
