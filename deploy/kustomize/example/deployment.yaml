apiVersion: apps/v1
kind: Deployment
metadata:
  name: sales-report
  annotations:
    ptc-gateway/sidecar: "true"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: sales-report
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sales-report
    spec:
      containers:
        - name: app
          image: sales-report:1.0.0
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
