apiVersion: 1
providers:
  - name: ptc-gateway
    type: file
    options:
      path: /etc/grafana/dashboards
