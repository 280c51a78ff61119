{{- $monitor := .Values.monitoring.podMonitor }}
{{- if $monitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "ptc-gateway.metadata" . | fromYaml | merge (dict "labels" (deepCopy $monitor.labels)) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- if $monitor.matchLabels }}
      {{- toYaml $monitor.matchLabels | nindent 6 }}
      {{- else if eq .Values.topology "sidecar" }}
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
      {{- else }}
      {{- include "ptc-gateway.selectorLabels" . | nindent 6 }}
      {{- end }}
  podMetricsEndpoints:
    - port: ptc-admin
      interval: {{ $monitor.interval }}
      {{- /* Keeps the gateway's own "app" label where a target has one too. */}}
      honorLabels: true
{{- end }}
