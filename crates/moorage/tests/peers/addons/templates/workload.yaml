apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Chart.Name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Chart.Name }}
rules:
- {apiGroups: [""], resources: [services], verbs: [get, list, watch]}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Chart.Name }}
spec:
  selector: {app: {{ .Chart.Name }}}
  ports:
  - port: 443
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Chart.Name }}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector:
    matchLabels: {app: {{ .Chart.Name }}}
  template:
    metadata:
      labels: {app: {{ .Chart.Name }}}
    spec:
      serviceAccountName: {{ .Chart.Name }}
      {{- with .Values.pool }}
      nodeSelector: {pool: {{ . }}}
      {{- end }}
      terminationGracePeriodSeconds: 0
      containers:
      - name: main
        image: "none:{{ .Values.edition | default 1 }}"
        ports:
        - containerPort: 443
        resources:
          # The server respells this, and fills in much else.
          requests: {cpu: 1000m}
