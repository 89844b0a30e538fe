groups:
  - name: rollscore
    rules:
      - alert: RollscoreGroupsFlat
        expr: |
          sum by (run, task) (rate(rollscore_groups_finished_total{spread!="varied"}[30m]))
          / sum by (run, task) (rate(rollscore_groups_finished_total[30m])) > 0.9
          and sum by (run, task) (increase(rollscore_groups_finished_total[30m])) >= 50
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the groups of {{ $labels.task }} in {{ $labels.run }} give no gradient"

      - alert: RollscoreTermStuck
        expr: |
          sum by (run, task, function) (increase(rollscore_score_changes_total[30m])) == 0
          and sum by (run, task, function) (increase(rollscore_scores_total{outcome=~"correct|incorrect|shaped"}[30m])) >= 500
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.function }} gives every rollout of {{ $labels.task }} in {{ $labels.run }} the same value"

      - alert: RollscoreUnscored
        expr: |
          sum by (run, task) (rate(rollscore_rollouts_emitted_total{status="unscored"}[10m]))
          / sum by (run, task) (rate(rollscore_rollouts_emitted_total[10m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the rollouts of {{ $labels.task }} in {{ $labels.run }} are unscored"

      # It clears after an hour, so that a run that has ended does not alert for good.
      - alert: RollscoreInputStalled
        expr: |
          sum by (run) (rate(rollscore_rollouts_received_total[15m])) == 0
          and sum by (run) (rate(rollscore_rollouts_received_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Nothing has been scored for {{ $labels.run }} in 15 minutes"

      - alert: RollscoreWorkersRestarting
        expr: sum by (instance, reason) (increase(rollscore_worker_restarts_total[10m])) > 5
        labels: { severity: warning }
        annotations:
          summary: "Workers on {{ $labels.instance }} keep being replaced ({{ $labels.reason }})"
