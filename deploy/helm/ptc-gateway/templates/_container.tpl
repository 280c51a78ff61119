{{/* The gateway's container, in either topology. deploy/kustomize/sidecar must say the same. */}}
{{- define "ptc-gateway.container" -}}
{{- $isSidecar := eq .Values.topology "sidecar" -}}
{{- $image := .Values.image -}}
{{- include "ptc-gateway.requirements" . -}}
name: ptc-gateway
{{- if $image.digest }}
image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
{{- else }}
image: {{ printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- if $isSidecar }}
restartPolicy: Always
{{- end }}
args:
  - serve
  - --config=/etc/ptc-gateway/ptc-gateway.toml
  - --listen={{ $isSidecar | ternary "127.0.0.1" .Values.bindAddress }}:{{ .Values.ports.proxy }}
  {{- /* Probes dial the pod's address, so this port cannot stay on loopback. */}}
  - --admin-listen={{ .Values.bindAddress }}:{{ .Values.ports.admin }}
env:
  {{- /* A variable and not an annotation, since a sidecar does not own its pod's metadata. */}}
  - name: STARTUP_SETTINGS_SHA256
    value: {{ include "ptc-gateway.settings.startupChecksum" . | quote }}
  {{- if not $isSidecar }}
  - name: PTC_GATEWAY__SERVER__SHUTDOWN_DELAY
    value: {{ int .Values.shared.shutdown.delaySeconds }}s
  - name: PTC_GATEWAY__SERVER__DRAIN_TIMEOUT
    value: {{ int .Values.shared.shutdown.drainSeconds }}s
  {{- else if not (dig "server" "app" "" .Values.settings) }}
  - name: PTC_GATEWAY__SERVER__APP
    valueFrom:
      fieldRef:
        fieldPath: metadata.labels['{{ .Values.sidecar.appLabel }}']
  {{- end }}
  - name: PTC_GATEWAY__SERVER__FINAL_SCRAPE_WAIT
    value: {{ int .Values.monitoring.finalScrapeWaitSeconds }}s
  - name: PTC_GATEWAY__HISTORY__FLUSH_TIMEOUT
    value: {{ int .Values.history.flushSeconds }}s
  {{- if .Values.history.secretName }}
  - name: PTC_GATEWAY__HISTORY__URL
    valueFrom:
      secretKeyRef:
        name: {{ .Values.history.secretName | quote }}
        key: {{ .Values.history.secretKey | quote }}
  {{- end }}
  {{- if .Values.store.secretName }}
  - name: PTC_GATEWAY__CONTAINERS__STORE
    valueFrom:
      secretKeyRef:
        name: {{ .Values.store.secretName | quote }}
        key: {{ .Values.store.secretKey | quote }}
  {{- end }}
  {{- if .Values.tls.secretName }}
  - name: PTC_GATEWAY__SERVER__TLS_CERT_FILE
    value: /etc/ptc-gateway-tls/tls.crt
  - name: PTC_GATEWAY__SERVER__TLS_KEY_FILE
    value: /etc/ptc-gateway-tls/tls.key
  {{- end }}
  {{- if .Values.tls.clientCASecretName }}
  - name: PTC_GATEWAY__SERVER__TLS_CLIENT_CA_FILE
    value: /etc/ptc-gateway-client-ca/ca.crt
  {{- end }}
  {{- with .Values.extraEnv }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
ports:
  {{- if not $isSidecar }}
  - name: http
    containerPort: {{ .Values.ports.proxy }}
  {{- end }}
  - name: ptc-admin
    containerPort: {{ .Values.ports.admin }}
{{- /* Kubernetes holds the application back until this passes. */}}
startupProbe:
  httpGet: {path: /readyz, port: ptc-admin}
  periodSeconds: 1
  failureThreshold: 60
readinessProbe:
  httpGet: {path: /readyz, port: ptc-admin}
  periodSeconds: 5
  timeoutSeconds: 3
{{- /* Patient, since a restart cuts every open stream. */}}
livenessProbe:
  httpGet: {path: /healthz, port: ptc-admin}
  timeoutSeconds: 5
  failureThreshold: 6
{{- /* A mistake in the settings then shows in `kubectl describe pod`. */}}
terminationMessagePolicy: FallbackToLogsOnError
resources:
  {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
volumeMounts:
  {{- /* The whole directory: a subPath never sees a change. */}}
  - name: ptc-gateway-settings
    mountPath: /etc/ptc-gateway
    readOnly: true
  {{- /*
  Left uncovered, the image's volume would be a writable directory that ends with the container, and an
  empty Secret would put the history there. Covered, the gateway stops and names history.url. An
  emptyDir would do as well, but would hold up `kubectl drain`.
  */}}
  {{- $mountPaths := list }}
  {{- range .Values.extraVolumeMounts }}
  {{- $mountPaths = append $mountPaths (clean .mountPath) }}
  {{- end }}
  {{- if not (has "/var/lib/ptc-gateway" $mountPaths) }}
  - name: ptc-gateway-settings
    mountPath: /var/lib/ptc-gateway
    readOnly: true
  {{- end }}
  {{- if .Values.tls.secretName }}
  - name: ptc-gateway-tls
    mountPath: /etc/ptc-gateway-tls
    readOnly: true
  {{- end }}
  {{- if .Values.tls.clientCASecretName }}
  - name: ptc-gateway-client-ca
    mountPath: /etc/ptc-gateway-client-ca
    readOnly: true
  {{- end }}
  {{- with .Values.extraVolumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "ptc-gateway.container.volumes" -}}
- name: ptc-gateway-settings
  configMap:
    name: {{ include "ptc-gateway.fullname" . }}
{{- with .Values.tls.secretName }}
- name: ptc-gateway-tls
  secret:
    secretName: {{ quote . }}
{{- end }}
{{- with .Values.tls.clientCASecretName }}
- name: ptc-gateway-client-ca
  secret:
    secretName: {{ quote . }}
    {{- /* An authority's Secret may hold its private key too. */}}
    items:
      - {key: ca.crt, path: ca.crt}
{{- end }}
{{- with .Values.extraVolumes }}
{{ toYaml . }}
{{- end }}
{{- end }}
