{{- include "ptc-gateway.settings.validate" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ptc-gateway.metadata" . | nindent 2 }}
data:
  ptc-gateway.toml: |
    {{- include "ptc-gateway.settings.toml" (list list .Values.settings) | trim | nindent 4 }}
