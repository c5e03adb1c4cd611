# Prometheus rules for Fenceline. docs/reference/alerts.md has an entry for each.
#
# Every node shows the same plans, so each rule combines the nodes into one alert. Where one Prometheus
# watches several installations, give their targets an "installation" label.
groups:
  - name: fenceline-nodes
    rules:
      - alert: FencelineNoQuorum
        expr: max by (installation) (fenceline_quorum) == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: No Fenceline node can reach etcd, so nothing can fail over
          runbook: docs/reference/alerts.md#fencelinenoquorum

      - alert: FencelineNodeCutOff
        expr: |
          max by (installation, node_name) (fenceline_quorum) == 0
          and on (installation) max by (installation) (fenceline_quorum) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Node {{ $labels.node_name }} is running but cannot reach etcd, although other nodes can
          runbook: docs/reference/alerts.md#fencelinenodecutoff

      - alert: FencelineStoreFilling
        expr: |
          max by (installation) (fenceline_store_quota_used_ratio) >= 0.6
          or max by (installation) (fenceline_store_uncompacted) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: etcd is filling up, and nothing can fail over once it is full
          runbook: docs/reference/alerts.md#fencelinestorefilling

      - alert: FencelinePeerDown
        expr: |
          max by (installation, node_name) (fenceline_node_up) == 0
          and on (installation) max by (installation) (fenceline_quorum) == 1
          unless on (installation, node_name) fenceline_quorum
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Node {{ $labels.node_name }} has stopped sending heartbeats; the other nodes have quorum
          runbook: docs/reference/alerts.md#fencelinepeerdown

      - alert: FencelineNoLeader
        expr: |
          max by (installation) (fenceline_has_leader) == 0
          and on (installation) max by (installation) (fenceline_quorum) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: etcd has quorum but no Fenceline node is the leader, so nothing can fail over
          runbook: docs/reference/alerts.md#fencelinenoleader

      - alert: FencelineAbsent
        expr: absent(fenceline_quorum)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Fenceline node is being scraped, so no other alert can fire
          runbook: docs/reference/alerts.md#fencelineabsent

  - name: fenceline-self-fencing
    rules:
      - alert: FencelineSelfFenceCountdown
        expr: |
          min by (installation, site) (
            fenceline_self_fence_remaining_seconds > 0
            and on (job, instance) fenceline_view_age_seconds > 10
          )
        labels: {severity: critical}
        annotations:
          summary: Site {{ $labels.site }} cannot reach etcd, and will fence itself (stop its primaries) in {{ $value | humanizeDuration }}
          runbook: docs/reference/alerts.md#fencelineselffencecountdown

      - alert: FencelineSelfFenced
        expr: count by (installation, site) (fenceline_self_fence_remaining_seconds == 0)
        labels: {severity: critical}
        annotations:
          summary: Site {{ $labels.site }} has lost etcd and is stopping, or has stopped, the primary of {{ $value }} plan(s)
          runbook: docs/reference/alerts.md#fencelineselffenced

      - alert: FencelineDeadmanFailing
        expr: sum by (installation, plan) (increase(fenceline_deadman_renewals_failed_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The dead-man switch of {{ $labels.plan }} did not confirm a renewal
          runbook: docs/reference/alerts.md#fencelinedeadmanfailing

  - name: fenceline-plans
    rules:
      - alert: FencelineSiteDown
        expr: |
          count by (installation, site) (
            max by (installation, plan, site) (fenceline_attention{code="SITE_DOWN"})
          )
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Site {{ $labels.site }} must be fenced for {{ $value }} plan(s), but none of its fence devices answers
          runbook: docs/reference/alerts.md#fencelinesitedown

      - alert: FencelineFenceFailed
        expr: max by (installation, plan, site) (fenceline_attention{code=~"FENCE_FAILED|SHARED_DEVICE"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Site {{ $labels.site }} is reachable, but fencing it for {{ $labels.plan }} failed
          runbook: docs/reference/alerts.md#fencelinefencefailed

      - alert: FencelineFailoverStuck
        expr: max by (installation, plan) (fenceline_plan_state{state=~"FENCING|BLOCKED|PROMOTING"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The failover of {{ $labels.plan }} is stuck, and the workload is probably not serving
          runbook: docs/reference/alerts.md#fencelinefailoverstuck

      - alert: FencelineOwnerDown
        expr: max by (installation, plan, site) (fenceline_attention{code=~"OWNER_DOWN|OWNER_STOPPED"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The primary of {{ $labels.plan }} at {{ $labels.site }} is down or stopped, and no failover has started
          runbook: docs/reference/alerts.md#fencelineownerdown

      - alert: FencelineNeedsConsent
        expr: max by (installation, plan) (fenceline_attention{code=~"UNKNOWN_LOSS|QUORUM_UNREAD|NOT_IN_SYNC"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A failover of {{ $labels.plan }} could lose writes, so it is waiting for an operator's decision
          runbook: docs/reference/alerts.md#fencelineneedsconsent

      - alert: FencelineCommitsBlocked
        expr: max by (installation, plan, site) (fenceline_attention{code="COMMITS_BLOCKED"})
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: Commits of {{ $labels.plan }} at {{ $labels.site }} are waiting for a synchronous standby
          runbook: docs/reference/alerts.md#fencelinecommitsblocked

      - alert: FencelineNotInSync
        expr: max by (installation, plan) (fenceline_attention{code=~"NONE_IN_SYNC|TOO_FEW_IN_SYNC"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Too few standbys of {{ $labels.plan }} are in sync, and with none a failover could lose writes
          runbook: docs/reference/alerts.md#fencelinenotinsync

      - alert: FencelineReplicationFailing
        expr: max by (installation, plan, site) (fenceline_attention{code="REPLICATION_FAILING"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Fenceline cannot read, set or maintain the replication of {{ $labels.plan }} at {{ $labels.site }}
          runbook: docs/reference/alerts.md#fencelinereplicationfailing

      - alert: FencelineRouteFailing
        expr: max by (installation, plan) (fenceline_attention{code="ROUTE_FAILING"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A route of {{ $labels.plan }} cannot be read or changed, so clients may not reach the primary
          runbook: docs/reference/alerts.md#fencelineroutefailing

      - alert: FencelineStartGateFailing
        expr: max by (installation, plan, site) (fenceline_attention{code="START_GATE_FAILING"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The start gate of {{ $labels.plan }} at {{ $labels.site }} is not working
          runbook: docs/reference/alerts.md#fencelinestartgatefailing

      - alert: FencelineJournalUnwritable
        expr: min by (installation, node_name) (fenceline_journal_writable) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Node {{ $labels.node_name }} cannot write its journal, so none of its sites can be promoted
          runbook: docs/reference/alerts.md#fencelinejournalunwritable

      - alert: FencelineDrift
        expr: max by (installation, plan, site) (fenceline_attention{code="DRIFT"})
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: Risk of split brain - site {{ $labels.site }} is not the primary of {{ $labels.plan }}, but is not fenced
          runbook: docs/reference/alerts.md#fencelinedrift

      - alert: FencelineShieldDown
        expr: max by (installation, plan, site) (fenceline_attention{code="SHIELD_DOWN"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A shield that {{ $labels.plan }} needs at {{ $labels.site }} is not up, so another site's stale writes can reach the primary
          runbook: docs/reference/alerts.md#fencelineshielddown

      - alert: FencelineShieldStuck
        expr: max by (installation, plan, site) (fenceline_attention{code="SHIELD_STUCK"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A shield of {{ $labels.plan }} at {{ $labels.site }} cannot be lowered, and still blocks another site's traffic
          runbook: docs/reference/alerts.md#fencelineshieldstuck

      - alert: FencelineMiswired
        expr: max by (installation, plan, site) (fenceline_attention{code="MISWIRED"})
        labels: {severity: critical}
        annotations:
          summary: The power fence of {{ $labels.plan }} at {{ $labels.site }} appears to control the wrong host
          runbook: docs/reference/alerts.md#fencelinemiswired

      - alert: FencelineDebtOld
        expr: |
          count by (installation, site) (
            max by (installation, plan, site) (fenceline_debt_age_seconds) > 4 * 3600
          )
        labels: {severity: warning}
        annotations:
          summary: Site {{ $labels.site }} has still not been proven fenced after four hours, for {{ $value }} plan(s)
          runbook: docs/reference/alerts.md#fencelinedebtold

      # The codes left out have an alert of their own, or are an operator's choice.
      - alert: FencelineCannotFailOver
        expr: |
          max by (installation, plan) (fenceline_can_fail_over) == 0
          unless on (installation, plan) fenceline_cannot_fail_over{
            code=~"NODE_SILENT|OWES_FENCE|DRIFT|MISWIRED|BUSY|WRONG_STATE|FROZEN|HALTED|OBSERVING|PREPARING"
          }
          unless on (installation, plan) fenceline_attention{code="NONE_IN_SYNC"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: If its primary failed now, {{ $labels.plan }} could not fail over
          runbook: docs/reference/alerts.md#fencelinecannotfailover

      - alert: FencelineStoreLost
        expr: |
          max by (installation) (fenceline_plans{state="FROZEN"})
          + max by (installation) (fenceline_plans_lost) > 0
        labels: {severity: critical}
        annotations:
          summary: etcd has lost data, so Fenceline does not know the primary of {{ $value }} plan(s)
          runbook: docs/reference/alerts.md#fencelinestorelost

      - alert: FencelinePlanHalted
        expr: max by (installation, plan) (fenceline_attention{code="HALTED"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Fenceline has stopped working on {{ $labels.plan }} after an error, so it cannot fail over
          runbook: docs/reference/alerts.md#fencelineplanhalted

  - name: fenceline-upkeep
    rules:
      - alert: FencelineGitStale
        expr: max by (installation) (fenceline_source_stale_seconds) > 15 * 60
        labels: {severity: warning}
        annotations:
          summary: For {{ $value | humanizeDuration }}, Git has been unreachable or its newest commit has not been accepted
          runbook: docs/reference/alerts.md#fencelinegitstale

      - alert: FencelineChangeWaiting
        expr: |
          max by (installation, plan) (
            fenceline_attention{code=~"HELD|NEEDS_APPROVAL|ORPHANED"}
            or fenceline_plan_state{state="PENDING"}
          )
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A change to {{ $labels.plan }} in Git has not been applied for an hour
          runbook: docs/reference/alerts.md#fencelinechangewaiting

      - alert: FencelineNotificationsFailing
        expr: |
          sum by (installation, receiver) (increase(fenceline_notifications_dropped_total[15m])) > 0
          or max by (installation, receiver) (fenceline_notifications_failing_seconds) > 10 * 60
        labels: {severity: warning}
        annotations:
          summary: Notifications are not reaching the {{ $labels.receiver }} receiver
          runbook: docs/reference/alerts.md#fencelinenotificationsfailing

      - alert: FencelineCertificateExpiring
        expr: min by (installation, node_name, use) (fenceline_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: The certificate {{ $labels.use }} of node {{ $labels.node_name }} expires within 14 days, or has expired
          runbook: docs/reference/alerts.md#fencelinecertificateexpiring

      - alert: FencelineTokenExpiring
        expr: min by (installation, token) (fenceline_token_expiry_timestamp_seconds) - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: The token {{ $labels.token }} expires within 14 days, or has just expired
          runbook: docs/reference/alerts.md#fencelinetokenexpiring

      - alert: FencelineDrillFailed
        expr: max by (installation, plan) (fenceline_attention{code=~"DRILL_FAILED|DRILL_COPY_LEFT"})
        labels: {severity: warning}
        annotations:
          summary: The last drill of {{ $labels.plan }} failed, or its copy cannot be removed
          runbook: docs/reference/alerts.md#fencelinedrillfailed

      - alert: FencelineDrillOverdue
        expr: max by (installation, plan) (fenceline_attention{code="DRILL_OVERDUE"})
        labels: {severity: warning}
        annotations:
          summary: No drill of {{ $labels.plan }} has passed within its schedule
          runbook: docs/reference/alerts.md#fencelinedrilloverdue
