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

render_shared() { helm template smoke "$chart" --set image.repository=ptc-gateway "$@"; }
render_helm_sidecar() { helm template smoke "$work/example" "$@"; }
render_kustomize_sidecar() { kustomize build "$deploy/kustomize/example"; }
