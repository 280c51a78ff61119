global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yaml

scrape_configs:
  - job_name: ptc-gateway
    static_configs:
      - targets: ["gateway:9787"]
        # The dashboards and the rules go by the labels that Kubernetes gives a target.
        labels:
          namespace: compose
          pod: gateway
