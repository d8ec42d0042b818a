# last_over_time bridges a change of leader, which would otherwise start each `for` afresh.
# label_replace takes the policy's namespace back where a scrape without honor_labels renamed it.
groups:
  - name: kubedrift
    rules:
      - alert: KubedriftCriticalDrift
        expr: |-
          max by (cluster, namespace, policy) (
            label_replace(last_over_time(kubedrift_drift_findings{severity="critical"}[5m]), "namespace", "$1", "exported_namespace", "(.+)")
          ) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.policy }} has drift that gains privilege or exposure, or weakens a guard."
          description: "For the fields, their risks and their writers, run kubedrift show {{ $labels.policy }} -n {{ $labels.namespace }}"
      - alert: KubedriftDriftPersists
        expr: |-
          max by (cluster, namespace, policy) (
            label_replace(last_over_time(kubedrift_drifted[5m]), "namespace", "$1", "exported_namespace", "(.+)")
          ) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.policy }} has drifted for 15 minutes."
          description: "For the fields and their writers, run kubedrift show {{ $labels.policy }} -n {{ $labels.namespace }}"
      - alert: KubedriftCheckIncomplete
        expr: |-
          max by (cluster, namespace, policy) (
            label_replace(last_over_time(kubedrift_complete[5m]), "namespace", "$1", "exported_namespace", "(.+)")
          ) == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.policy }} has had no complete check for 30 minutes."
          description: 'Drift may go unseen. For the cause, run kubectl describe {{ if match "^cluster[.]" $labels.policy }}clusterdriftpolicy {{ reReplaceAll "^cluster[.]" "" $labels.policy }} and kubedrift show{{ else }}driftpolicy{{ end }} {{ $labels.policy }} -n {{ $labels.namespace }}'
      - alert: KubedriftCheckStale
        expr: |-
          time() - max by (cluster, namespace, policy) (
            label_replace(last_over_time(kubedrift_next_check_timestamp_seconds[5m]), "namespace", "$1", "exported_namespace", "(.+)")
          ) > 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The check of {{ $labels.namespace }}/{{ $labels.policy }} is 15 minutes overdue."
          description: "Its report is out of date. Look at the operator's log and at kubedrift_queue_depth."
      - alert: KubedriftSuspiciousHold
        expr: |-
          max by (cluster, namespace, policy) (
            label_replace(last_over_time(kubedrift_suspicious_holds[5m]), "namespace", "$1", "exported_namespace", "(.+)")
          ) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.policy }} holds a field that has no value or an unlisted writer."
          description: "For the field, run kubedrift show {{ $labels.policy }} -n {{ $labels.namespace }}"
      - alert: KubedriftEnforcementConflict
        expr: |-
          max by (cluster, namespace, policy) (
            label_replace(last_over_time(kubedrift_enforcement_conflict[5m]), "namespace", "$1", "exported_namespace", "(.+)")
          ) == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "Another writer keeps undoing a correction of {{ $labels.namespace }}/{{ $labels.policy }}."
          description: "The field is no longer corrected. For the writer, run kubedrift show {{ $labels.policy }} -n {{ $labels.namespace }}"
      - alert: KubedriftNoLeader
        expr: |-
          absent(kubedrift_leader == 1)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "No kubedrift operator has been seen to lead for 10 minutes."
          description: "The other kubedrift alerts cannot fire. Look at the operator's pods, its Lease and its scrape target."
