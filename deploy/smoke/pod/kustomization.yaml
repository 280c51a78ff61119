# Puts the stand-in for the API and the test's application into a pod that has the gateway.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

configMapGenerator:
  - name: smoke-app
    files: [app.mjs]

patches:
  - path: containers.yaml
    target: {kind: Deployment}
