{{- if eq .Values.topology "shared" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "ptc-gateway.metadata" . | nindent 2 }}
  {{- with .Values.shared.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    {{- include "ptc-gateway.selectorLabels" . | nindent 4 }}
  {{- /* Without a store, a call's results must reach the replica that saw its pause. */}}
  sessionAffinity: {{ include "ptc-gateway.hasStore" . | empty | ternary "ClientIP" "None" }}
  ports:
    - name: {{ include "ptc-gateway.scheme" . }}
      port: {{ .Values.ports.proxy }}
      targetPort: http
      appProtocol: {{ include "ptc-gateway.scheme" . }}
{{- end }}
