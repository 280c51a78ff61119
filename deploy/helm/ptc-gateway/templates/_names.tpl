{{/* Not .Chart.Name, which an alias changes. */}}
{{- define "ptc-gateway.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-ptc-gateway" .Release.Name) (contains "ptc-gateway" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "ptc-gateway.selectorLabels" -}}
app.kubernetes.io/name: ptc-gateway
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "ptc-gateway.labels" -}}
{{ include "ptc-gateway.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: ptc-gateway-{{ .Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "ptc-gateway.metadata" -}}
name: {{ include "ptc-gateway.fullname" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "ptc-gateway.labels" . | nindent 2 }}
{{- end }}

{{- define "ptc-gateway.scheme" -}}
{{ empty .Values.tls.secretName | ternary "http" "https" }}
{{- end }}

{{/* Where applications reach the gateway. */}}
{{- define "ptc-gateway.url" -}}
{{- $service := printf "%s.%s.svc" (include "ptc-gateway.fullname" .) .Release.Namespace -}}
{{ include "ptc-gateway.scheme" . }}://{{ eq .Values.topology "sidecar" | ternary "127.0.0.1" $service }}:{{ .Values.ports.proxy }}
{{- end }}
