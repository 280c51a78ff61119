# Not generated: a hash in its name would replace the pods on a change that the gateway can reload.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ptc-gateway
data:
  ptc-gateway.toml: |
    log.format = "json"
