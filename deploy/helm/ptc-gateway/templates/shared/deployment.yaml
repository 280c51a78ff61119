{{- if eq .Values.topology "shared" }}
{{- $shared := .Values.shared }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "ptc-gateway.metadata" . | nindent 2 }}
spec:
  {{- if not $shared.autoscaling.enabled }}
  replicas: {{ $shared.replicas }}
  {{- end }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- include "ptc-gateway.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "ptc-gateway.selectorLabels" . | fromYaml) $shared.podLabels | toYaml | nindent 8 }}
      {{- with $shared.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      {{- $afterDrain := add .Values.history.flushSeconds .Values.monitoring.finalScrapeWaitSeconds }}
      {{- /* The rest is for the last spans to be sent. */}}
      terminationGracePeriodSeconds: {{ add $shared.shutdown.delaySeconds $shared.shutdown.drainSeconds $afterDrain 10 }}
      containers:
        - {{ include "ptc-gateway.container" . | indent 10 | trim }}
      volumes:
        {{- include "ptc-gateway.container.volumes" . | nindent 8 }}
      {{- range $key, $value := pick $shared "serviceAccountName" "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not $shared.topologySpreadConstraints }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "ptc-gateway.selectorLabels" . | nindent 14 }}
      {{- end }}
{{- end }}
