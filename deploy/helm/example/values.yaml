image: sales-report:1.0.0

ptc-gateway:
  topology: sidecar
  image:
    repository: ptc-gateway
  history:
    secretName: ptc-gateway-history
  settings:
    rules:
      caller-mixed: "off"
