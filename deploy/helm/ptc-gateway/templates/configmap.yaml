{{- include "ptc-gateway.settings.validate" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ptc-gateway.metadata" . | nindent 2 }}
data:
  ptc-gateway.toml: |
    # From the value `settings`. This line stays, because a reload refuses an empty file.
    {{- include "ptc-gateway.settings.toml" (list list .Values.settings) | trim | nindent 4 }}
