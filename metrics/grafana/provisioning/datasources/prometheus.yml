apiVersion: 1
datasources:
  - name: Prometheus
    uid: rollscore-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    isDefault: true
    # The scrape interval, from which Grafana works out $__rate_interval.
    jsonData: { timeInterval: 5s }
