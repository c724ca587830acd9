apiVersion: v1
kind: Pod
metadata:
  name: web
  labels: {app: web}
spec:
  # No cloud controller runs here, to take this taint off.
  tolerations:
  - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
  containers:
  - name: web
    image: MIRROR/busybox:1
    args: [sh, -c, "echo hello >/index.html; echo serving; exec /bin/busybox httpd -f -p 8080 -h /"]
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports:
  - {port: 80, targetPort: 8080}
