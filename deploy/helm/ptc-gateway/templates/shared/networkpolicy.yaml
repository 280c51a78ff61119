{{- if and (eq .Values.topology "shared") .Values.shared.networkPolicy.enabled }}
{{- $policy := .Values.shared.networkPolicy }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "ptc-gateway.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "ptc-gateway.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    {{- /* A rule with an empty "from" would admit everyone, so an empty list gets no rule. */}}
    {{- with $policy.proxyFrom }}
    - ports:
        - port: {{ $.Values.ports.proxy }}
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- with $policy.adminFrom }}
    - ports:
        - port: {{ $.Values.ports.admin }}
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
  {{- with $policy.egress }}
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
