apiVersion: v2
name: ptc-gateway
description: A reverse proxy for the Anthropic Messages API, as a sidecar or as a shared Deployment
type: application
version: 0.1.0
appVersion: "0.1.0"
# Native sidecars are on by default from 1.29.
kubeVersion: ">=1.29.0-0"
keywords: [anthropic, claude, proxy, tool-calling]
