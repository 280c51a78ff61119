{{/*
One table and those below it, from (list PATH TABLE). toToml would write every number of a values
file as a float, which the gateway refuses for a count.
*/}}
{{- define "ptc-gateway.settings.toml" -}}
{{- $path := first . -}}
{{- range $key, $value := last . -}}
{{- $dotted := append $path (regexMatch "^[\\w-]+$" $key | ternary $key (toJson $key)) -}}
{{- if kindIs "map" $value -}}
{{- include "ptc-gateway.settings.toml" (list $dotted $value) -}}
{{- else if not (kindIs "invalid" $value) -}}
{{ join "." $dotted }} = {{ toJson $value }}
{{ end -}}
{{- end -}}
{{- end }}

{{/*
Compares the keys with the gateway's own defaults. A running gateway would keep its old settings, so
a misspelling could go unnoticed until the next pod failed to start.
*/}}
{{- define "ptc-gateway.settings.validate" -}}
{{- $defaults := .Files.Get "files/defaults.toml" | fromToml -}}
{{- $setElsewhere := dict
  "server.listen" "ports.proxy"
  "server.admin_listen" "ports.admin"
  "server.shutdown_delay" "shared.shutdown.delaySeconds"
  "server.drain_timeout" "shared.shutdown.drainSeconds"
  "server.final_scrape_wait" "monitoring.finalScrapeWaitSeconds"
  "server.tls_cert_file" "tls.secretName"
  "server.tls_key_file" "tls.secretName"
  "server.tls_client_ca_file" "tls.clientCASecretName"
  "history.flush_timeout" "history.flushSeconds"
  "containers.store" "store.secretName, which keeps the password out of a ConfigMap"
-}}
{{- if dig "history" "url" "" .Values.settings | toString | trim | hasPrefix "postgres" -}}
{{- fail "settings.history.url would put a password in a ConfigMap: use history.secretName" -}}
{{- end -}}
{{- range $section, $table := omit .Values.settings "prices" "apps" -}}
{{- include "ptc-gateway.settings.validateTable" (list $section $table (get $defaults $section) $setElsewhere) -}}
{{- end -}}
{{- $tls := .Values.tls -}}
{{- $owners := dict -}}
{{- range $name, $app := .Values.settings.apps -}}
{{- include "ptc-gateway.settings.validateTable" (list (printf "apps.%s.rules" $name) $app.rules $defaults.rules dict) -}}
{{- range concat ($app.keys | default list) ($app.certificates | default list) | uniq -}}
{{- if hasKey $owners . -}}
{{- fail (printf "settings.apps: %s is listed for both %s and %s" . (get $owners .) $name) -}}
{{- end -}}
{{- $_ := set $owners . $name -}}
{{- end -}}
{{- if and (eq (dig "trial" "to" "" $app) "programmatic") (not (dig "trial" "accept_data_retention" false $app)) -}}
{{- fail (printf "settings.apps.%s.trial needs accept_data_retention: PTC is outside zero data retention" $name) -}}
{{- end -}}
{{- if and $app.certificates (not $tls.clientCASecretName) -}}
{{- fail (printf "settings.apps.%s.certificates needs tls.clientCASecretName" $name) -}}
{{- end -}}
{{- end -}}
{{- if and $tls.clientCASecretName (not $tls.secretName) -}}
{{- fail "tls.clientCASecretName needs tls.secretName" -}}
{{- end -}}
{{- if and (.Values.settings.upstream).sigv4_region (eq .Values.topology "shared") (not $tls.clientCASecretName) -}}
{{- fail "settings.upstream.sigv4_region would let any client use the gateway's AWS credentials: set tls.clientCASecretName" -}}
{{- end -}}
{{- if and (.Values.settings.upstream).sigv4_region (not .Values.settings.upstream.url) -}}
{{- fail "settings.upstream.sigv4_region needs settings.upstream.url" -}}
{{- end -}}
{{- end }}

{{/* From (list PATH TABLE DEFAULTS SET_ELSEWHERE). */}}
{{- define "ptc-gateway.settings.validateTable" -}}
{{- $path := first . -}}
{{- $known := index . 2 | default dict -}}
{{- $setElsewhere := last . -}}
{{- range $key, $value := index . 1 -}}
{{- $name := printf "%s.%s" $path $key -}}
{{- if not (hasKey $known $key) -}}
{{- fail (printf "settings.%s is not a setting" $name) -}}
{{- else if hasKey $setElsewhere $name -}}
{{- fail (printf "settings.%s is the chart's to set: use %s" $name (get $setElsewhere $name)) -}}
{{- else if and (hasSuffix "rules" $path) (eq (toString $value) "repair") (ne (get $known $key) "repair") -}}
{{- fail (printf "settings.%s has no repair: expected off, warn or deny" $name) -}}
{{- end -}}
{{- end -}}
{{- end }}

{{/* Covers only what the gateway does not reload, so that only such a change replaces the pods. */}}
{{- define "ptc-gateway.settings.startupChecksum" -}}
{{- $startup := omit .Values.settings "rules" "prices" "apps" -}}
{{- $_ := set $startup "server" (omit ($startup.server | default dict) "mode") -}}
{{- include "ptc-gateway.settings.toml" (list list $startup) | sha256sum -}}
{{- end }}
