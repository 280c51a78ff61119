apiVersion: 1
datasources:
  - name: Prometheus
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      # The scrape interval, from which Grafana derives $__rate_interval.
      timeInterval: 15s
  - name: History
    uid: ptc-history
    type: grafana-postgresql-datasource
    url: postgres:5432
    user: ptc_reader
    jsonData:
      database: history
      sslmode: disable
      postgresVersion: 1500
