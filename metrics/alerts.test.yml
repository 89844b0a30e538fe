# promtool test rules metrics/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: only a task with many groups, nearly all flat, alerts
    interval: 1m
    input_series:
      - { series: 'rollscore_groups_finished_total{run="a",task="hard",spread="flat_wrong"}', values: 0+19x60 }
      - { series: 'rollscore_groups_finished_total{run="a",task="hard",spread="varied"}', values: 0+1x60 }
      - { series: 'rollscore_groups_finished_total{run="a",task="fine",spread="flat_correct"}', values: 0+10x60 }
      - { series: 'rollscore_groups_finished_total{run="a",task="fine",spread="varied"}', values: 0+10x60 }
      - { series: 'rollscore_groups_finished_total{run="a",task="rare",spread="flat_wrong"}', values: 0+1x60 }
    alert_rule_test:
      - { eval_time: 5m, alertname: RollscoreGroupsFlat }
      - eval_time: 45m
        alertname: RollscoreGroupsFlat
        exp_alerts:
          - exp_labels: { severity: warning, run: a, task: hard }
            exp_annotations: { summary: 95% of the groups of hard in a give no gradient }

  - name: a term is stuck only while it is being called
    interval: 1m
    input_series:
      - { series: 'rollscore_score_changes_total{run="a",task="t",function="format"}', values: 7+0x60 }
      - { series: 'rollscore_scores_total{run="a",task="t",function="format",outcome="incorrect"}', values: 0+100x60 }
      - { series: 'rollscore_score_changes_total{run="a",task="t",function="math"}', values: 0+1x60 }
      - { series: 'rollscore_scores_total{run="a",task="t",function="math",outcome="correct"}', values: 0+100x60 }
      - { series: 'rollscore_score_changes_total{run="a",task="t",function="judge"}', values: 0+0x60 }
      - { series: 'rollscore_scores_total{run="a",task="t",function="judge",outcome="skipped"}', values: 0+100x60 }
    alert_rule_test:
      - eval_time: 45m
        alertname: RollscoreTermStuck
        exp_alerts:
          - exp_labels: { severity: warning, run: a, task: t, function: format }
            exp_annotations: { summary: format gives every rollout of t in a the same value }

  - name: the unscored share is summed over nodes
    interval: 1m
    input_series:
      - { series: 'rollscore_rollouts_emitted_total{instance="1",run="a",task="t",status="unscored"}', values: 0+10x30 }
      - { series: 'rollscore_rollouts_emitted_total{instance="2",run="a",task="t",status="scored"}', values: 0+90x30 }
      - { series: 'rollscore_rollouts_emitted_total{instance="1",run="b",task="t",status="unscored"}', values: 0+1x30 }
      - { series: 'rollscore_rollouts_emitted_total{instance="2",run="b",task="t",status="scored"}', values: 0+99x30 }
    alert_rule_test:
      - eval_time: 20m
        alertname: RollscoreUnscored
        exp_alerts:
          - exp_labels: { severity: critical, run: a, task: t }
            exp_annotations: { summary: 10% of the rollouts of t in a are unscored }

  - name: a stall alerts after a pause longer than a step, and clears once the run is long over
    interval: 1m
    input_series:
      - { series: 'rollscore_rollouts_received_total{run="a",task="t"}', values: 0+100x20 2000+0x100 }
      - { series: 'rollscore_rollouts_received_total{run="b",task="t"}', values: 0+100x120 }
    alert_rule_test:
      - { eval_time: 30m, alertname: RollscoreInputStalled }
      - eval_time: 40m
        alertname: RollscoreInputStalled
        exp_alerts:
          - exp_labels: { severity: warning, run: a }
            exp_annotations: { summary: Nothing has been scored for a in 15 minutes }
      - { eval_time: 100m, alertname: RollscoreInputStalled }

  - name: one restart is no alert, and one a minute is
    interval: 1m
    input_series:
      - { series: 'rollscore_worker_restarts_total{instance="node",reason="timeout"}', values: 0+1x20 }
      - { series: 'rollscore_worker_restarts_total{instance="node",reason="crashed"}', values: 0+0x10 1+0x10 }
    alert_rule_test:
      - eval_time: 15m
        alertname: RollscoreWorkersRestarting
        exp_alerts:
          - exp_labels: { severity: warning, instance: node, reason: timeout }
            exp_annotations: { summary: Workers on node keep being replaced (timeout) }
