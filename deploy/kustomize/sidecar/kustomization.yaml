# Adds the gateway to each Deployment, StatefulSet, DaemonSet or Job that has the annotation
# ptc-gateway/sidecar: "true". Its pods start only with a Secret ptc-gateway-history, whose key "url"
# is the setting history.url: a postgres:// URL, or "memory" for a history that ends with the pod.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - settings.yaml
  - base-url.yaml

patches:
  - path: pod.yaml
    target:
      kind: Deployment|StatefulSet|DaemonSet|Job
      annotationSelector: ptc-gateway/sidecar=true

# A patch would have to know the containers' names.
replacements:
  - source:
      kind: ConfigMap
      name: ptc-gateway-base-url
      fieldPath: data.url
    targets:
      - select:
          annotationSelector: ptc-gateway/sidecar=true
        fieldPaths:
          - spec.template.spec.containers.*.env.[name=ANTHROPIC_BASE_URL].value
        options:
          create: true
