{{/*
Fails with everything that the owner has yet to decide, in one message. The container includes it, so
a release that only brings the monitoring is asked nothing.
*/}}
{{- define "ptc-gateway.requirements" -}}
{{- $missing := list -}}
{{- if not .Values.image.repository -}}
{{- $missing = append $missing (list
  "An image. image.repository is required: build deploy/Dockerfile and push it to your registry."
) -}}
{{- end -}}
{{- if not (include "ptc-gateway.requirements.historyIsChosen" .) -}}
{{- $missing = append $missing (list
  "A history that outlives the pod. Set history.secretName to a Secret with a postgres:// URL,"
  "or settings.history.url to a sqlite:// path on a persistent volume in extraVolumeMounts."
  "To lose each pod's records when it ends, set settings.history.url=memory."
) -}}
{{- end -}}
{{- /* A sidecar is reached over loopback, and is replaced only together with its one client. */ -}}
{{- if eq .Values.topology "shared" -}}
{{- if not (or (include "ptc-gateway.hasStore" .) .Values.store.allowMemory) -}}
{{- $missing = append $missing (list
  "A store. Set store.secretName to a Secret with a redis:// or rediss:// URL."
  "To let paused runs that lack a container id fail when a pod is replaced, set store.allowMemory=true."
) -}}
{{- end -}}
{{- if not (or .Values.tls.secretName .Values.tls.allowPlaintext) -}}
{{- $missing = append $missing (list
  "TLS. Set tls.secretName to a kubernetes.io/tls Secret."
  "To take API keys over plain HTTP, as behind a mesh that encrypts, set tls.allowPlaintext=true."
) -}}
{{- end -}}
{{- /* No alert would tell: PtcGatewayDown knows only the targets that have answered once. */ -}}
{{- $policy := .Values.shared.networkPolicy -}}
{{- $otherPeers := without ($policy.adminFrom | default list) (dict "podSelector" dict) -}}
{{- if and .Values.monitoring.podMonitor.enabled $policy.enabled (not $otherPeers) -}}
{{- $missing = append $missing (list
  "A way in for the PodMonitor's Prometheus. Name its namespace, even if it is this one, in"
  "shared.networkPolicy.adminFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}}]"
) -}}
{{- end -}}
{{- end -}}
{{- if $missing -}}
{{- $message := "ptc-gateway needs:\n" -}}
{{- range $missing -}}
{{- $message = printf "%s\n- %s" $message (join "\n  " .) -}}
{{- end -}}
{{- if not .Chart.IsRoot -}}
{{- $message = printf "%s\n\nIn your chart's values, these go under the key %s." $message .Chart.Name -}}
{{- else if eq .Values.topology "shared" -}}
{{- $message = printf "%s\n\nThe chart's values-evaluation.yaml does without a lasting history, a store and TLS." $message -}}
{{- end -}}
{{- fail $message -}}
{{- end -}}
{{- end }}

{{/* Not empty if the history outlives the pod, or is "memory". The sources are in the order in which they win. */}}
{{- define "ptc-gateway.requirements.historyIsChosen" -}}
{{- $variable := include "ptc-gateway.extraVariable" (list . "PTC_GATEWAY__HISTORY__URL") | fromYaml -}}
{{- $url := empty $variable | ternary (dig "history" "url" "" .Values.settings) $variable.value | default "" | trim -}}
{{- if or $variable.valueFrom (and (not $variable) .Values.history.secretName) (eq $url "memory") (hasPrefix "postgres" $url) -}}
true
{{- else if hasPrefix "sqlite://" $url -}}
{{- include "ptc-gateway.requirements.outlivesPod" (list . (trimPrefix "sqlite://" $url)) -}}
{{- end -}}
{{- end }}

{{/*
From (list CHART PATH). A volume that extraVolumes lacks is taken to last: it is the parent chart's,
such as a StatefulSet's claim.
*/}}
{{- define "ptc-gateway.requirements.outlivesPod" -}}
{{- $values := (first .).Values -}}
{{- $file := printf "/%s" (last .) | clean -}}
{{- $innermost := dict "mountPath" "" -}}
{{- range $values.extraVolumeMounts -}}
{{- if and (hasPrefix (printf "%s/" (clean .mountPath)) $file) (gt (len .mountPath) (len $innermost.mountPath)) -}}
{{- $innermost = . -}}
{{- end -}}
{{- end -}}
{{- $volume := $innermost.name | default "" -}}
{{- range $values.extraVolumes -}}
{{- /* A volume with only a name is an emptyDir. */ -}}
{{- if and (eq .name $volume) (not (omit . "name" "emptyDir" "ephemeral")) -}}
{{- $volume = "" -}}
{{- end -}}
{{- end -}}
{{- $volume -}}
{{- end }}

{{- define "ptc-gateway.hasStore" -}}
{{- $variable := include "ptc-gateway.extraVariable" (list . "PTC_GATEWAY__CONTAINERS__STORE") | fromYaml -}}
{{- if or .Values.store.secretName $variable.value $variable.valueFrom }}true{{ end -}}
{{- end }}

{{/* From (list CHART NAME): that item of extraEnv, as YAML. */}}
{{- define "ptc-gateway.extraVariable" -}}
{{- range (first .).Values.extraEnv -}}
{{- if eq .name (last $) }}{{ toYaml . | nindent 0 }}{{ end -}}
{{- end -}}
{{- end }}
