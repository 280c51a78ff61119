# Values that turn on every branch of the chart, for deploy/check and deploy/smoke/admit.
image:
  repository: ptc-gateway
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
bindAddress: "[::]"
tls:
  secretName: gateway-tls
  clientCASecretName: client-authorities
baseUrlVariables: [ANTHROPIC_BASE_URL, ANTHROPIC_AWS_BASE_URL]
store:
  secretName: valkey
history:
  secretName: postgres
settings:
  server: {mode: observe, app: 'a "quoted" name', threads: 2}
  upstream:
    url: https://aws-external-anthropic.us-east-1.api.aws
    sigv4_region: us-east-1
    ca_file: /etc/authorities/ca.crt
  rules: {caller-mixed: "off", caller-null: repair}
  limits: {body_budget: 128MiB}
  savings: {calibration_share: 0.01}
  history: {keep: 400d, max_size: 50GiB}
  apps:
    shop.example:
      team: commerce
      trial: {name: ptc-1, to: programmatic, tools: [query], share: 0.1, accept_data_retention: true}
      mode: enforce
      rules: {strict-tool: warn}
      keys: [9b346041bc9a4957]
      certificates: [shop.commerce.svc]
  prices:
    models:
      claude-opus-5-5: {input: 3.6, output: 18, context_window: 2000000}
      claude-haiku-5-5: {long_input: {above: 200000}}
extraEnv:
  - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector:4318"}
extraVolumes:
  - {name: authorities, configMap: {name: authorities}}
extraVolumeMounts:
  - {name: authorities, mountPath: /etc/authorities}
shared:
  service:
    annotations: {team: platform}
  autoscaling: {enabled: true}
  networkPolicy:
    adminFrom:
      - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
    egress:
      - ports: [{port: 443}]
  serviceAccountName: signer
  imagePullSecrets: [{name: registry}]
  podLabels: {team: platform}
  podAnnotations: {team: platform}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: [{key: spot, operator: Exists}]
  topologySpreadConstraints:
    - topologyKey: topology.kubernetes.io/zone
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector: {matchLabels: {team: platform}}
monitoring:
  podMonitor: {enabled: true, labels: {release: prometheus}}
  prometheusRule: {enabled: true, labels: {release: prometheus}}
  dashboards: {enabled: true, annotations: {grafana_folder: PTC}}
