# shellcheck shell=bash
# Prints each way to deploy as manifests. The caller sets $deploy, and $work to an empty directory.
: "${deploy:?}" "${work:?}"

# Helm reports every symlink in a chart, each time.
helm() {
  { command helm "$@" 2>&1 >&3 | sed '/found symbolic link in path/d' >&2; } 3>&1
}

# The chart as users get it, with the files behind its symlinks, in a copy of the example.
cp -R "$deploy/helm/example" "$work/example"
rm -rf "$work/example/charts"
helm package "$deploy/helm/ptc-gateway" --destination "$work/example/charts" >/dev/null
chart=$(echo "$work"/example/charts/*.tgz)
evaluation=$deploy/helm/ptc-gateway/values-evaluation.yaml

render_chart() { helm template smoke "$chart" --set image.repository=ptc-gateway "$@"; }
render_shared() { render_chart --values "$evaluation" "$@"; }
render_every_option() { render_chart --values "$deploy/smoke/every-option.yaml" "$@"; }
render_helm_sidecar() { helm template smoke "$work/example" "$@"; }
render_helm_dependency() {
  render_helm_sidecar --set ptc-gateway.topology=shared,ptc-gateway.store.allowMemory=true,ptc-gateway.tls.allowPlaintext=true "$@"
}
render_kustomize_sidecar() { kustomize build "$deploy/kustomize/example"; }
