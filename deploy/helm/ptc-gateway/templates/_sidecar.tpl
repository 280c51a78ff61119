{{/*
What a chart that depends on this one includes in its own pod. Each template gives items of a list:

  initContainers: {{- include "ptc-gateway.sidecar" . | nindent 8 }}
  volumes: {{- include "ptc-gateway.volumes" . | nindent 8 }}
  containers:
    - env: {{- include "ptc-gateway.env" . | nindent 12 }}

Under an alias, pass .Subcharts.ALIAS in place of the dot. With the shared topology the first two
are empty and the third names the Service, so one value moves an application between the two.
*/}}

{{- define "ptc-gateway.sidecar" -}}
{{- with index .Subcharts "ptc-gateway" | default . -}}
{{- if eq .Values.topology "sidecar" -}}
- {{ include "ptc-gateway.container" . | indent 2 | trim }}
{{- end }}
{{- end }}
{{- end }}

{{- define "ptc-gateway.volumes" -}}
{{- with index .Subcharts "ptc-gateway" | default . -}}
{{- if eq .Values.topology "sidecar" -}}
{{ include "ptc-gateway.container.volumes" . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "ptc-gateway.env" -}}
{{- $chart := index .Subcharts "ptc-gateway" | default . -}}
{{- $env := list -}}
{{- range $chart.Values.baseUrlVariables -}}
{{- $env = append $env (dict "name" . "value" (include "ptc-gateway.url" $chart)) -}}
{{- end -}}
{{ toYaml $env }}
{{- end }}
