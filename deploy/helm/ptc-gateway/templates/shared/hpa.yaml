{{- if and (eq .Values.topology "shared") .Values.shared.autoscaling.enabled }}
{{- $autoscaling := .Values.shared.autoscaling }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "ptc-gateway.metadata" . | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "ptc-gateway.fullname" . }}
  minReplicas: {{ $autoscaling.minReplicas }}
  maxReplicas: {{ $autoscaling.maxReplicas }}
  metrics:
    - type: ContainerResource
      containerResource:
        container: ptc-gateway
        name: cpu
        target:
          type: AverageValue
          averageValue: {{ $autoscaling.targetCPU | quote }}
{{- end }}
