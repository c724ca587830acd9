apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.{{ .Chart.Name }}.example.com
spec:
  group: {{ .Chart.Name }}.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: {{ .Chart.Name }}, namespace: {{ .Release.Namespace }}}
