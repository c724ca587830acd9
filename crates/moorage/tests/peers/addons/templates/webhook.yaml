{{- $authority := genCA "webhook" 1 }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Chart.Name }}-tls
stringData:
  ca.key: {{ $authority.Key | quote }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ .Chart.Name }}
webhooks:
- name: services.{{ .Chart.Name }}.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  timeoutSeconds: 1
  clientConfig:
    caBundle: {{ $authority.Cert | b64enc }}
    service: {name: {{ .Chart.Name }}, namespace: {{ .Release.Namespace }}}
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: default}
  rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [services]}
