apiVersion: apps/v1
kind: Deployment
metadata:
  name: sales-report
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: sales-report
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sales-report
        app.kubernetes.io/instance: {{ .Release.Name | quote }}
    spec:
      # For the application to finish its streams. The gateway is stopped after it.
      terminationGracePeriodSeconds: 600
      initContainers:
        {{- include "ptc-gateway.sidecar" . | nindent 8 }}
      volumes:
        {{- include "ptc-gateway.volumes" . | nindent 8 }}
      containers:
        - name: app
          image: {{ .Values.image | quote }}
          env:
            {{- include "ptc-gateway.env" . | nindent 12 }}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
