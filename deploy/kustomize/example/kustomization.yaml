apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml

components:
  - ../sidecar

# Add newName for the repository that you pushed the image to.
images:
  - name: ptc-gateway
    newTag: 0.1.0

# The pod waits for the Secret ptc-gateway-history, with a postgres:// URL. To do without a lasting history:
# secretGenerator:
#   - {name: ptc-gateway-history, literals: [url=memory]}

patches:
  - path: settings.yaml
