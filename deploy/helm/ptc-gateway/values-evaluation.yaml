# For trying the shared gateway, with no database, store or certificate. Keys reach it in plain text, and
# its records and paused runs end with the pod.
settings:
  history:
    url: memory
store:
  allowMemory: true
tls:
  allowPlaintext: true
shared:
  # So that one status page shows all traffic.
  replicas: 1
