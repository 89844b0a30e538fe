apiVersion: 1
providers:
  - name: rollscore
    type: file
    folder: rollscore
    options: { path: /etc/grafana/dashboards }
