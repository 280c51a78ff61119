# Only the source of a replacement. It is left out of the output.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ptc-gateway-base-url
  annotations:
    config.kubernetes.io/local-config: "true"
data:
  url: http://127.0.0.1:8787
