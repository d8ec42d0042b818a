rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: critical drift fires at once and resolves, and lesser drift never fires
    interval: 1m
    input_series:
      - series: 'kubedrift_drift_findings{namespace="kubedrift",exported_namespace="shop",policy="web",severity="critical"}'
        values: 0 0 2x3 0x5
      - series: 'kubedrift_drift_findings{namespace="shop",policy="lesser",severity="high"}'
        values: 5x12
    alert_rule_test:
      - { alertname: KubedriftCriticalDrift, eval_time: 1m, exp_alerts: [] }
      - alertname: KubedriftCriticalDrift
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: shop, policy: web }
            exp_annotations:
              summary: "shop/web has drift that gains privilege or exposure, or weakens a guard."
              description: "For the fields, their risks and their writers, run kubedrift show web -n shop"
      - { alertname: KubedriftCriticalDrift, eval_time: 6m, exp_alerts: [] }
  - name: drift that lasts fires and resolves, and brief drift never fires
    interval: 1m
    input_series:
      - series: 'kubedrift_drifted{namespace="shop",policy="web"}'
        values: 1x20 0x10
      - series: 'kubedrift_drifted{namespace="shop",policy="brief"}'
        values: 1x10 0x20
    alert_rule_test:
      - { alertname: KubedriftDriftPersists, eval_time: 14m, exp_alerts: [] }
      - alertname: KubedriftDriftPersists
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, policy: web }
            exp_annotations:
              summary: "shop/web has drifted for 15 minutes."
              description: "For the fields and their writers, run kubedrift show web -n shop"
      - { alertname: KubedriftDriftPersists, eval_time: 21m, exp_alerts: [] }
  - name: a change of leader does not start the wait afresh
    interval: 1m
    input_series:
      - series: 'kubedrift_drifted{namespace="shop",policy="web",pod="a"}'
        values: 1x8 stale
      - series: 'kubedrift_drifted{namespace="shop",policy="web",pod="b"}'
        values: _x11 1x20
    alert_rule_test:
      - alertname: KubedriftDriftPersists
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, policy: web }
            exp_annotations:
              summary: "shop/web has drifted for 15 minutes."
              description: "For the fields and their writers, run kubedrift show web -n shop"
  - name: the alert names the policy's namespace, not the operator's
    interval: 1m
    input_series:
      - series: 'kubedrift_drifted{namespace="kubedrift",exported_namespace="shop",policy="web"}'
        values: 1x20
    alert_rule_test:
      - alertname: KubedriftDriftPersists
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, policy: web }
            exp_annotations:
              summary: "shop/web has drifted for 15 minutes."
              description: "For the fields and their writers, run kubedrift show web -n shop"
  - name: an incomplete namespace of a ClusterDriftPolicy names that policy and the report
    interval: 1m
    input_series:
      - series: 'kubedrift_complete{namespace="shop",policy="cluster.all"}'
        values: 0x40
    alert_rule_test:
      - alertname: KubedriftCheckIncomplete
        eval_time: 31m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, policy: cluster.all }
            exp_annotations:
              summary: "shop/cluster.all has had no complete check for 30 minutes."
              description: "Drift may go unseen. For the cause, run kubectl describe clusterdriftpolicy all and kubedrift show cluster.all -n shop"
  - name: a deleted or suspended policy stops firing
    interval: 1m
    input_series:
      - series: 'kubedrift_drifted{namespace="shop",policy="web"}'
        values: 1x20 stale
    alert_rule_test:
      - { alertname: KubedriftDriftPersists, eval_time: 26m, exp_alerts: [] }
  - name: an incomplete check fires when it lasts
    interval: 1m
    input_series:
      - series: 'kubedrift_complete{namespace="shop",policy="web"}'
        values: 0x40
      - series: 'kubedrift_complete{namespace="shop",policy="recovers"}'
        values: 0x20 1x20
    alert_rule_test:
      - { alertname: KubedriftCheckIncomplete, eval_time: 29m, exp_alerts: [] }
      - alertname: KubedriftCheckIncomplete
        eval_time: 31m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, policy: web }
            exp_annotations:
              summary: "shop/web has had no complete check for 30 minutes."
              description: "Drift may go unseen. For the cause, run kubectl describe driftpolicy web -n shop"
  - name: stale follows the due time, whatever the interval or schedule
    interval: 1m
    input_series:
      - series: 'kubedrift_next_check_timestamp_seconds{namespace="shop",policy="web"}'
        values: 60x180
      - series: 'kubedrift_next_check_timestamp_seconds{namespace="shop",policy="weekly"}'
        values: 604800x180
      - series: 'kubedrift_next_check_timestamp_seconds{namespace="shop",policy="minutely"}'
        values: 60+60x180
    alert_rule_test:
      - { alertname: KubedriftCheckStale, eval_time: 15m, exp_alerts: [] }
      - alertname: KubedriftCheckStale
        eval_time: 3h
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, policy: web }
            exp_annotations:
              summary: "The check of shop/web is 15 minutes overdue."
              description: "Its report is out of date. Look at the operator's log and at kubedrift_queue_depth."
  - name: a suspicious hold fires
    interval: 1m
    input_series:
      - series: 'kubedrift_suspicious_holds{namespace="shop",policy="web"}'
        values: 2x20
      - series: 'kubedrift_suspicious_holds{namespace="shop",policy="sound"}'
        values: 0x20
    alert_rule_test:
      - { alertname: KubedriftSuspiciousHold, eval_time: 14m, exp_alerts: [] }
      - alertname: KubedriftSuspiciousHold
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, policy: web }
            exp_annotations:
              summary: "shop/web holds a field that has no value or an unlisted writer."
              description: "For the field, run kubedrift show web -n shop"
  - name: a conflict fires and resolves
    interval: 1m
    input_series:
      - series: 'kubedrift_enforcement_conflict{namespace="shop",policy="web"}'
        values: 0 0 1x5 0x5
    alert_rule_test:
      - { alertname: KubedriftEnforcementConflict, eval_time: 1m, exp_alerts: [] }
      - alertname: KubedriftEnforcementConflict
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, policy: web }
            exp_annotations:
              summary: "Another writer keeps undoing a correction of shop/web."
              description: "The field is no longer corrected. For the writer, run kubedrift show web -n shop"
      - { alertname: KubedriftEnforcementConflict, eval_time: 9m, exp_alerts: [] }
  - name: standbys alone are no leader
    interval: 1m
    input_series:
      - series: 'kubedrift_leader{pod="a"}'
        values: 1x15 stale
      - series: 'kubedrift_leader{pod="b"}'
        values: 0x40
    alert_rule_test:
      - { alertname: KubedriftNoLeader, eval_time: 20m, exp_alerts: [] }
      - alertname: KubedriftNoLeader
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "No kubedrift operator has been seen to lead for 10 minutes."
              description: "The other kubedrift alerts cannot fire. Look at the operator's pods, its Lease and its scrape target."
