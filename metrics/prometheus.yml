# Run with: prometheus --config.file=metrics/prometheus.yml
global:
  scrape_interval: 5s
  evaluation_interval: 30s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: rollscore
    # For a server with a token: authorization: { credentials_file: token }
    static_configs:
      # rollscore serve, and any other command with --metrics-port 9464.
      - targets: ["127.0.0.1:8377", "127.0.0.1:9464"]
