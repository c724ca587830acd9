apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: berths.harbour.example
spec:
  group: harbour.example
  scope: Cluster
  names: {kind: Berth, plural: berths}
---
apiVersion: v1
kind: List
items:
- apiVersion: harbour.example/v1
  kind: Berth
  metadata:
    name: north
    namespace: dropped
    labels: &labels
      app: harbour
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
    labels:
      <<: *labels
      part: settings
  data:
    script: |
      echo é
---
# Runs before the rest.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-5"
spec:
  template:
    spec:
      volumes:
      - name: key
        secret:
          defaultMode: 0400
status: {}
