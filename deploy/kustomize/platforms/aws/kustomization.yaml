# Points AnthropicAWS at the sidecar. List it after the component "sidecar".
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

replacements:
  - source:
      kind: ConfigMap
      name: ptc-gateway-base-url
      fieldPath: data.url
    targets:
      - select:
          annotationSelector: ptc-gateway/sidecar=true
        fieldPaths:
          - spec.template.spec.containers.*.env.[name=ANTHROPIC_AWS_BASE_URL].value
        options:
          create: true
