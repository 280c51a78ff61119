{{- $rule := .Values.monitoring.prometheusRule }}
{{- if $rule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "ptc-gateway.metadata" . | fromYaml | merge (dict "labels" (deepCopy $rule.labels)) | toYaml | nindent 2 }}
spec:
  {{- .Files.Get "files/rules.yaml" | trim | nindent 2 }}
{{- end }}
