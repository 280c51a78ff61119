{{- $dashboards := .Values.monitoring.dashboards }}
{{- if $dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
{{- $name := printf "%s-%s" (include "ptc-gateway.fullname" $) (base $path | trimSuffix ".json") }}
{{- $own := dict "name" $name "labels" (deepCopy $dashboards.labels) "annotations" $dashboards.annotations }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ptc-gateway.metadata" $ | fromYaml | merge $own | toYaml | nindent 2 }}
data:
  {{- /* Grafana's sidecar writes every ConfigMap's keys into one directory. */}}
  ptc-gateway-{{ base $path }}: |
    {{- $.Files.Get $path | trim | nindent 4 }}
{{- end }}
{{- end }}
