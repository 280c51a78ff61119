-- Grafana's role. When the gateway makes its views, it lets this role read them, and nothing else.
CREATE ROLE ptc_reader LOGIN;
