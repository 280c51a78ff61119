# shared:  a Deployment behind a Service, for many applications.
# sidecar: no workload. Your own chart depends on this one and includes its named templates.
topology: shared

image:
  # Required. Build deploy/Dockerfile and push it to your own registry.
  repository: ""
  # Empty for the chart's appVersion.
  tag: ""
  # sha256:..., which takes the tag's place.
  digest: ""
  pullPolicy: IfNotPresent

# Replaces the resources' name, which is the release's with "-ptc-gateway" unless it already has that.
fullnameOverride: ""

# The gateway's settings file as YAML: files/defaults.toml has every key. Changes to server.mode,
# rules, prices and apps reach running pods. Any other change replaces them.
settings:
  log:
    format: json
  # server:
  #   mode: observe
  # rules:
  #   caller-mixed: "off"    # in quotes, or YAML reads it as false
  # apps:
  #   shop: {team: commerce, mode: enforce}

# The shared topology needs secretName or allowPlaintext.
tls:
  # A kubernetes.io/tls Secret, which puts the proxy port on TLS. Renewals reach running pods.
  secretName: ""
  # A Secret whose ca.crt has the authorities for client certificates. Every client must then show one.
  clientCASecretName: ""
  # Takes API keys over plain HTTP if there is no secretName, as behind a mesh that encrypts.
  allowPlaintext: false

# The variables that the template "ptc-gateway.env" points at the gateway. A platform's client reads only its
# own: ANTHROPIC_AWS_BASE_URL, ANTHROPIC_FOUNDRY_BASE_URL or ANTHROPIC_GOOGLE_CLOUD_BASE_URL. Add the one
# for the platform in settings.upstream.url.
baseUrlVariables: [ANTHROPIC_BASE_URL]

# The shared topology needs secretName or allowMemory, also with one replica.
store:
  # The Secret that holds a redis:// or rediss:// URL, through which pods share the ledger.
  secretName: ""
  secretKey: url
  # Keeps the ledger in each pod's memory if there is no secretName. A paused run that lacks its
  # container id then fails when its pod is replaced.
  allowMemory: false

# Both topologies need secretName, or else settings.history.url: a sqlite:// path on a persistent
# volume, or "memory" for a history that ends with the pod.
history:
  # The Secret that holds a postgres:// URL.
  secretName: ""
  secretKey: url
  # How long a stopping pod waits for a database that is away. It exits as soon as all is written.
  flushSeconds: 45

# What listens to the pod's network binds this: "0.0.0.0", or "[::]" where pods have IPv6.
bindAddress: 0.0.0.0
ports:
  proxy: 8787
  admin: 9787

# The gateway reads its memory limit, and turns new requests away close to it. This one fits 3,000 open
# streams, or 1,000 beside a full limits.body_budget.
# There is no CPU limit, since throttling would stall every stream.
resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    memory: 256Mi

# On the container, so that a sidecar meets "restricted" whatever its pod says. The image names the user.
securityContext:
  runAsNonRoot: true
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]
  seccompProfile:
    type: RuntimeDefault

# More variables for the gateway, such as OTEL_EXPORTER_OTLP_ENDPOINT or HTTPS_PROXY.
extraEnv: []
# For the files that upstream.ca_file, containers.store_ca_file and sslrootcert name, or a SQLite history.
extraVolumes: []
extraVolumeMounts: []

sidecar:
  # The pod label whose value is the metrics' app label, unless settings.server.app is set.
  appLabel: app.kubernetes.io/name

shared:
  # Not used with autoscaling.
  replicas: 2
  shutdown:
    # How long a stopping pod goes on accepting, while the cluster takes it out of the Service.
    delaySeconds: 10
    # How long its exchanges may then run. It exits as soon as the last one ends.
    drainSeconds: 3600
  service:
    annotations: {}
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 6
    # Each pod's average. An amount, since a share of so small a request would scale on noise.
    targetCPU: 500m
  podDisruptionBudget:
    enabled: true
    maxUnavailable: 1
  networkPolicy:
    enabled: true
    # Who may send requests: the pods of this namespace.
    proxyFrom:
      - podSelector: {}
    # Who may read /metrics, which shows spend and tool names: the pods of this namespace. For a Prometheus:
    #   - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
    adminFrom:
      - podSelector: {}
    # Empty leaves egress open. Otherwise only DNS and these rules pass: name the API, the store,
    # the history's database and the collector.
    egress: []
  # An existing ServiceAccount, such as one that is bound to an IAM role.
  serviceAccountName: ""
  imagePullSecrets: []
  podLabels: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # Empty prefers to spread the replicas over nodes.
  topologySpreadConstraints: []

monitoring:
  # How long a stopping pod waits for Prometheus to scrape its last counts. Keep it above the scrape
  # interval, or set 0 where nothing scrapes.
  finalScrapeWaitSeconds: 35
  # This and prometheusRule need the Prometheus Operator, and labels that your Prometheus selects.
  # In the shared topology it also needs Prometheus's namespace in shared.networkPolicy.adminFrom.
  podMonitor:
    enabled: false
    labels: {}
    # A pause has about four minutes, so the alert on its deadline needs frequent samples.
    interval: 15s
    # Empty selects this chart's pods, or for a sidecar those with the release's name in
    # app.kubernetes.io/instance.
    matchLabels: {}
  # The rules and the dashboards cover every gateway: enable them in one release only.
  prometheusRule:
    enabled: false
    labels: {}
  dashboards:
    enabled: false
    # What Grafana's dashboard sidecar looks for.
    labels:
      grafana_dashboard: "1"
    annotations: {}
