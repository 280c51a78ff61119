apiVersion: v1
kind: ConfigMap
metadata:
  name: ptc-gateway
data:
  ptc-gateway.toml: |
    log.format = "json"
    rules.caller-mixed = "off"
