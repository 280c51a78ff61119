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

patches:
  - path: settings.yaml
