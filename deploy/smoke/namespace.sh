# shellcheck shell=bash
# Makes a namespace that enforces Pod Security "restricted", and points kubectl at it.

namespace=ptc-gateway-smoke-$RANDOM
kubectl() { command kubectl --namespace "$namespace" "$@"; }
delete_namespace() { command kubectl delete namespace "$namespace" --wait=false >/dev/null; }

kubectl create namespace "$namespace" >/dev/null
# Enforcement looks only at pods. The warning also covers a Deployment's template.
kubectl label namespace "$namespace" pod-security.kubernetes.io/{enforce,warn}=restricted >/dev/null
