{{- if and (eq .Values.topology "shared") .Values.shared.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "ptc-gateway.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.shared.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "ptc-gateway.selectorLabels" . | nindent 6 }}
{{- end }}
