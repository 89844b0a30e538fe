# Scrapes `rollscore score --metrics-port 9464`. Run with: prometheus --config.file=metrics/prometheus.yml
global:
  scrape_interval: 5s
scrape_configs:
  - job_name: rollscore
    static_configs:
      - targets: ["127.0.0.1:9464"]
