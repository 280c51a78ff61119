apiVersion: v2
name: example
description: An application's own chart, with the gateway as its sidecar
version: 0.1.0
dependencies:
  - name: ptc-gateway
    version: 0.1.0
    repository: file://../ptc-gateway
