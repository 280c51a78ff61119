# The gateway with PostgreSQL, Prometheus and Grafana, for one machine: docker compose up --build
# None of them asks for a password, so every port is published on loopback only.
name: ptc-gateway

services:
  gateway:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    command: [serve, --config=/etc/ptc-gateway/ptc-gateway.toml]
    environment:
      # The database has no certificate, and its traffic stays on this machine.
      PTC_GATEWAY__HISTORY__URL: ${PTC_GATEWAY__HISTORY__URL:-postgres://gateway@postgres/history?sslmode=disable}
    # Compose stops it before these, so they get its last records and counts.
    depends_on:
      postgres: {condition: service_healthy}
      prometheus: {condition: service_started}
    volumes:
      # The directory: a mounted file would go stale when an editor replaces it.
      - ./gateway:/etc/ptc-gateway:ro
      # For a SQLite history, which an anonymous volume would lose at `docker compose down`.
      - gateway:/var/lib/ptc-gateway
    ports:
      - 127.0.0.1:8787:8787
      - 127.0.0.1:9787:9787
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 256m
    # Above server.drain_timeout and the waits after it, since a kill loses the records of open exchanges.
    # It exits as soon as the last one has ended.
    stop_grace_period: 61m
    restart: unless-stopped

  postgres:
    image: postgres:17.6
    environment:
      POSTGRES_USER: gateway
      POSTGRES_DB: history
      # No port is published, so only this machine can connect.
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - ./postgres/reader.sql:/docker-entrypoint-initdb.d/reader.sql:ro
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gateway, --dbname=history]
      interval: 5s
      retries: 12
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/rules.yaml:/etc/prometheus/rules.yaml:ro
      - prometheus:/prometheus
    ports:
      - 127.0.0.1:9090:9090
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/savings.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/ptc-gateway.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/ptc-gateway.yaml:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
    ports:
      - 127.0.0.1:3000:3000
    restart: unless-stopped

volumes:
  gateway:
  postgres:
  prometheus:
