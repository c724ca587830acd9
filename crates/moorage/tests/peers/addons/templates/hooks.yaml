{{- range $name, $events := dict "set-up" "post-install,post-upgrade" "tear-down" "pre-delete" "check" "test" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Chart.Name }}-{{ $name }}
  annotations:
    helm.sh/hook: {{ $events }}
    helm.sh/hook-delete-policy: hook-succeeded
spec:
  ttlSecondsAfterFinished: 0
  template:
    spec:
      restartPolicy: Never
      {{- with $.Values.hookPool }}
      nodeSelector: {pool: {{ . }}}
      {{- end }}
      containers:
      - name: main
        image: "none:{{ $.Values.edition | default 1 }}"
{{- end }}
