# promtool test rules rules.test.yaml
#
# Each group also holds series that come close to firing, and must not.
rule_files: [rules.yaml]
evaluation_interval: 1m
group_eval_order: [ptc-gateway.records, ptc-gateway.health, ptc-gateway.cost]

tests:
  - name: a gateway stops answering
    interval: 1m
    input_series:
      - series: up{job="apps", instance="a"}
        values: 1x9 0x20
      - series: ptc_build_info{job="apps", instance="a", version="1"}
        values: 1x9 stale
      # Not a gateway.
      - series: up{job="apps", instance="b"}
        values: 0x30
      # A pod that was removed.
      - series: up{job="apps", instance="c"}
        values: 1x9 stale
      - series: ptc_build_info{job="apps", instance="c", version="1"}
        values: 1x9 stale
    alert_rule_test:
      - { alertname: PtcGatewayDown, eval_time: 14m, exp_alerts: [] }
      - alertname: PtcGatewayDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: critical, job: apps, instance: a }
            exp_annotations:
              summary: The gateway at a has not answered a scrape for 5 minutes.
              runbook: Read its log and its last exit reason. If it runs, check that Prometheus may reach the admin port.

  - name: one replica of two loses the API
    interval: 1m
    input_series:
      - series: ptc_requests_total{namespace="shop", pod="a", app="sales", route="messages", outcome="ok"}
        values: 0+90x60
      - series: ptc_requests_total{namespace="shop", pod="b", app="sales", route="messages", outcome="upstream_failed"}
        values: 0x20 10+10x39
      # The API's own errors, and clients that leave.
      - series: ptc_requests_total{namespace="lab", app="sales", route="messages", outcome="ok"}
        values: 0+10x60
      - series: ptc_requests_total{namespace="lab", app="sales", route="messages", outcome="cut"}
        values: 0x60
      # One small client that is always past a limit.
      - series: ptc_requests_total{namespace="lab", app="bulk", route="messages", outcome="rejected"}
        values: 0+1x60
      - series: ptc_requests_total{namespace="lab", app="sales", route="messages", outcome="api_error"}
        values: 0+50x60
      - series: ptc_requests_total{namespace="lab", app="sales", route="messages", outcome="cancelled"}
        values: 0+50x60
    alert_rule_test:
      - { alertname: PtcRequestsFailing, eval_time: 28m, exp_alerts: [] }
      - alertname: PtcRequestsFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: shop, app: sales }
            exp_annotations:
              summary: "10% of Messages requests from sales fail at the gateway or on the way to the API."
              runbook: See "Failures by outcome" on the Health dashboard. For rejected, check [limits]; for upstream_failed and cut, DNS, egress and the API's status.

  - name: refusals jump
    interval: 1m
    input_series:
      - series: ptc_requests_total{namespace="shop", app="sales", route="messages", outcome="ok"}
        values: 0+80x240
      - series: ptc_requests_total{namespace="shop", app="sales", route="messages", outcome="refused"}
        values: 0x180 20+20x59
      # So busy that the refusals of sales are under 2% of all requests.
      - series: ptc_requests_total{namespace="shop", app="search", route="messages", outcome="ok"}
        values: 0+9000x240
      # Always at 20%.
      - series: ptc_requests_total{namespace="lab", app="sales", route="messages", outcome="ok"}
        values: 0+80x240
      - series: ptc_requests_total{namespace="lab", app="sales", route="messages", outcome="refused"}
        values: 0+20x240
      # From none to 1%.
      - series: ptc_requests_total{namespace="mild", app="sales", route="messages", outcome="ok"}
        values: 0+99x240
      - series: ptc_requests_total{namespace="mild", app="sales", route="messages", outcome="refused"}
        values: 0x180 1+1x59
    alert_rule_test:
      - { alertname: PtcRefusalsJumped, eval_time: 185m, exp_alerts: [] }
      - alertname: PtcRefusalsJumped
        eval_time: 200m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, app: sales }
            exp_annotations:
              summary: The gateway refuses 20% of Messages requests from sales, far more than usual.
              runbook: Find the rule under "Refusals by app" on the Health dashboard, and its pointer in the log line "refused a request". Fix or roll back the client. If the rule is wrong, set it to warn.

  - name: a new gateway refuses from the start
    interval: 1m
    input_series:
      - series: ptc_requests_total{job="new", app="sales", route="messages", outcome="ok"}
        values: 0+50x30
      - series: ptc_requests_total{job="new", app="sales", route="messages", outcome="refused"}
        values: 0+50x30
    alert_rule_test:
      - alertname: PtcRefusalsJumped
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, job: new, app: sales }
            exp_annotations:
              summary: The gateway refuses 50% of Messages requests from sales, far more than usual.
              runbook: Find the rule under "Refusals by app" on the Health dashboard, and its pointer in the log line "refused a request". Fix or roll back the client. If the rule is wrong, set it to warn.

  - name: the API contradicts a rule once
    interval: 1m
    input_series:
      - series: ptc_rule_disagreements_total{app="sales", job="g", rule="strict-tool"}
        values: 0x10 1x70
      - series: ptc_rule_disagreements_total{app="sales", job="g", rule="forced-tool"}
        values: 0x80
    alert_rule_test:
      - { alertname: PtcRuleDisagreesWithApi, eval_time: 10m, exp_alerts: [] }
      - alertname: PtcRuleDisagreesWithApi
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, job: g, rule: strict-tool, app: sales }
            exp_annotations:
              summary: The API accepted a request from sales that the rule strict-tool expects it to refuse.
              runbook: Keep this rule at warn, and report it with the request id from the log line that has api_disagrees.
      - { alertname: PtcRuleDisagreesWithApi, eval_time: 75m, exp_alerts: [] }

  - name: one unforeseen refusal
    interval: 1m
    input_series:
      - series: ptc_unforeseen_refusals_total{app="sales", job="g"}
        values: 0x10 1x70
    alert_rule_test:
      - { alertname: PtcUnforeseenRefusals, eval_time: 10m, exp_alerts: [] }
      - alertname: PtcUnforeseenRefusals
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: info, job: g, app: sales }
            exp_annotations:
              summary: The API refused a request from sales over tools, and no rule foresaw it.
              runbook: Take the request id from the log line "no rule foresaw it", and read the API's message in the client's log. A rule may be missing.
      - { alertname: PtcUnforeseenRefusals, eval_time: 75m, exp_alerts: [] }

  - name: an app's first request is an unforeseen refusal
    interval: 1m
    input_series:
      - series: ptc_unforeseen_refusals_total{app="sales", job="g"}
        values: _x10 1x70
    alert_rule_test:
      - { alertname: PtcUnforeseenRefusals, eval_time: 9m, exp_alerts: [] }
      - alertname: PtcUnforeseenRefusals
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: info, job: g, app: sales }
            exp_annotations:
              summary: The API refused a request from sales over tools, and no rule foresaw it.
              runbook: Take the request id from the log line "no rule foresaw it", and read the API's message in the client's log. A rule may be missing.
      - { alertname: PtcUnforeseenRefusals, eval_time: 75m, exp_alerts: [] }

  - name: a pause nears its deadline, and then ends
    interval: 1m
    input_series:
      - series: ptc_pending_deadline_seconds{app="sales", cause="no_results", job="g", pod="a"}
        values: 225 165 105 45 stale
      - series: ptc_pending_deadline_seconds{app="sales", cause="no_results", job="g", pod="b"}
        values: 200x20
    alert_rule_test:
      - { alertname: PtcDeadlineNear, eval_time: 2m, exp_alerts: [] }
      - alertname: PtcDeadlineNear
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, job: g, app: sales, cause: no_results }
            exp_annotations:
              summary: Paused code in sales came within 45s of its deadline (no_results).
              runbook: The status page lists the paused runs and their tools. For no_results, give the slow tool a timeout, unless the log shows a 413 or 503 for that app. For refused, read the refusal in the log. For not_accepted, check the API and the retries.
      - { alertname: PtcDeadlineNear, eval_time: 10m, exp_alerts: [] }

  - name: one call times out
    interval: 1m
    input_series:
      - series: ptc_call_timeouts_total{app="sales", tool="query", job="g", pod="a"}
        values: 0x10 1x70
      # A restart is no timeout.
      - series: ptc_call_timeouts_total{app="sales", tool="query", job="g", pod="b"}
        values: 7x4 0x75
    alert_rule_test:
      - { alertname: PtcCallsTimingOut, eval_time: 10m, exp_alerts: [] }
      - alertname: PtcCallsTimingOut
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, job: g, app: sales, tool: query }
            exp_annotations:
              summary: Code in sales gave up on calls to query with a TimeoutError in the last 15 minutes.
              runbook: See the tool under "Wait for results" on the Health dashboard. Make it faster, split it into start and poll, or let the model call it directly.
      - { alertname: PtcCallsTimingOut, eval_time: 30m, exp_alerts: [] }

  - name: calls keep going unanswered
    interval: 1m
    input_series:
      - series: ptc_calls_overdue_total{app="sales", cause="refused", namespace="shop"}
        values: 0x10 1+1x49
      # One pause with many calls.
      - series: ptc_calls_overdue_total{app="sales", cause="refused", namespace="lab"}
        values: 0x30 40x29
    alert_rule_test:
      - { alertname: PtcCallsAbandoned, eval_time: 30m, exp_alerts: [] }
      - alertname: PtcCallsAbandoned
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, app: sales, cause: refused }
            exp_annotations:
              summary: Pending calls in sales keep passing their deadline (refused).
              runbook: Find the tool under "Overdue calls by app" on the Health dashboard. For refused, read the refusal in the log. For no_results, look for slow tools, clients that stop, and replicas that share traffic without containers.store.

  - name: two replicas of three lose the store
    interval: 1m
    input_series:
      - series: ptc_store_up{job="g", pod="a"}
        values: 1x9 0x9 1x9
      - series: ptc_store_up{job="g", pod="b"}
        values: 1x9 0x9 1x9
      # A blip.
      - series: ptc_store_up{job="g", pod="c"}
        values: 1 1 0 1x26
    alert_rule_test:
      - { alertname: PtcStoreDown, eval_time: 2m, exp_alerts: [] }
      - alertname: PtcStoreDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: warning, job: g }
            exp_annotations:
              summary: "Replicas that cannot reach the shared store: 2."
              runbook: Check Valkey or Redis, its password and the network policy. Traffic flows, but results that need another replica's pause for their repair get a 503. They reconnect by themselves.
      - { alertname: PtcStoreDown, eval_time: 21m, exp_alerts: [] }

  - name: the store is slow for two jobs, and one of them expects that
    interval: 1m
    input_series:
      - series: ptc_store_latency_seconds_bucket{job="g", le="0.05"}
        values: 0+100x10 1050+50x30
      - series: ptc_store_latency_seconds_bucket{job="g", le="0.1"}
        values: 0+100x41
      - series: ptc_store_latency_seconds_bucket{job="g", le="+Inf"}
        values: 0+100x41
      - series: ptc_store_timeout_seconds{job="g"}
        values: 0.05x41
      - series: ptc_store_latency_seconds_bucket{job="distant", le="0.05"}
        values: 0x41
      - series: ptc_store_latency_seconds_bucket{job="distant", le="0.1"}
        values: 0+100x41
      - series: ptc_store_latency_seconds_bucket{job="distant", le="+Inf"}
        values: 0+100x41
      - series: ptc_store_timeout_seconds{job="distant"}
        values: 0.25x41
    alert_rule_test:
      - { alertname: PtcStoreSlow, eval_time: 15m, exp_alerts: [] }
      - alertname: PtcStoreSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, job: g }
            exp_annotations:
              summary: Over a tenth of the round trips to the shared store take longer than containers.store_timeout.
              runbook: Check the store's load and its distance. Repairs and counts still hold, but PTC traffic waits for the whole of containers.store_timeout. If the distance is meant, raise that.

  - name: a burst of streams fills a replica's memory
    interval: 1m
    input_series:
      - series: ptc_shed_requests_total{job="g", pod="a"}
        values: 0x9 400x29
    alert_rule_test:
      - { alertname: PtcSheddingRequests, eval_time: 9m, exp_alerts: [] }
      - alertname: PtcSheddingRequests
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning, job: g }
            exp_annotations:
              summary: The gateway has turned requests away for lack of memory.
              runbook: It is close to limits.memory. Open streams go on, and clients retry the 503. Add replicas, or raise the memory limit.
      - { alertname: PtcSheddingRequests, eval_time: 30m, exp_alerts: [] }

  - name: the history's database is away until a queue is full
    interval: 1m
    input_series:
      - series: ptc_history_up{job="g", pod="a"}
        values: 1 0 1x7 0x9 1x29
      - series: ptc_history_dropped_records_total{job="g", pod="a"}
        values: 0x14 100+100x4 500x29
    alert_rule_test:
      - { alertname: PtcHistoryDown, eval_time: 2m, exp_alerts: [] }
      - alertname: PtcHistoryDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: warning, job: g }
            exp_annotations:
              summary: "Replicas that cannot write the history: 1."
              runbook: Read the cause in the log line "cannot write the history". Traffic flows, and records wait in memory until history.queue is full. They are written once the database answers.
      - { alertname: PtcHistoryDropping, eval_time: 13m, exp_alerts: [] }
      - alertname: PtcHistoryDropping
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: critical, job: g }
            exp_annotations:
              summary: The gateway has dropped records that the history's database did not take.
              runbook: Reports lack the cost of these records, and say so. See "History writes" on the Health dashboard. Fix the database, and raise history.queue or history.flush_timeout to bridge a longer outage.
      - { alertname: PtcHistoryDropping, eval_time: 40m, exp_alerts: [] }

  - name: a bad settings file
    interval: 1m
    input_series:
      - series: ptc_settings_rejected{job="g"}
        values: 0x10 1x60 0x10
    alert_rule_test:
      - { alertname: PtcSettingsRejected, eval_time: 10m, exp_alerts: [] }
      - alertname: PtcSettingsRejected
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, job: g }
            exp_annotations:
              summary: The gateway has rejected its changed settings file.
              runbook: Fix the mistakes in the log line "kept the old settings". Until then, a gateway that restarts will not come up.
      - { alertname: PtcSettingsRejected, eval_time: 75m, exp_alerts: [] }

  - name: certificates that are not renewed
    interval: 1m
    input_series:
      # A year long: it passes 14 days after 10 minutes.
      - series: ptc_tls_certificate_expiry_seconds{job="year"}
        values: 1210200-60x40
      - series: ptc_tls_certificate_lifetime_seconds{job="year"}
        values: 31536000x40
      # An hour long: it passes 12 minutes after 10, and is renewed late.
      - series: ptc_tls_certificate_expiry_seconds{job="hour"}
        values: 1320-60x20 3600-60x19
      - series: ptc_tls_certificate_lifetime_seconds{job="hour"}
        values: 3600x40
      # A day long, and renewed with a third left.
      - series: ptc_tls_certificate_expiry_seconds{job="day"}
        values: 30000-60x20 86400-60x19
      - series: ptc_tls_certificate_lifetime_seconds{job="day"}
        values: 86400x40
    alert_rule_test:
      - { alertname: PtcCertificateExpiring, eval_time: 15m, exp_alerts: [] }
      - alertname: PtcCertificateExpiring
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, job: year }
            exp_annotations:
              summary: The gateway's TLS certificate has 13d 23h 50m 0s left.
              runbook: Renew it. The gateway picks up the new files by itself. Once it has expired, no client connects and no gateway starts.
          - exp_labels: { severity: critical, job: hour }
            exp_annotations:
              summary: The gateway's TLS certificate has 2m 0s left.
              runbook: Renew it. The gateway picks up the new files by itself. Once it has expired, no client connects and no gateway starts.
      - alertname: PtcCertificateExpiring
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: critical, job: year }
            exp_annotations:
              summary: The gateway's TLS certificate has 13d 23h 40m 0s left.
              runbook: Renew it. The gateway picks up the new files by itself. Once it has expired, no client connects and no gateway starts.

  - name: a bad renewal
    interval: 1m
    input_series:
      - series: ptc_tls_files_rejected{job="g"}
        values: 0x10 1x20 0x10
    alert_rule_test:
      - { alertname: PtcTlsFilesRejected, eval_time: 14m, exp_alerts: [] }
      - alertname: PtcTlsFilesRejected
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, job: g }
            exp_annotations:
              summary: The gateway has rejected its changed TLS files.
              runbook: Fix the cause in the log line "kept the old TLS files". Until then it serves the old certificate, and a gateway that restarts may not come up.
      - { alertname: PtcTlsFilesRejected, eval_time: 35m, exp_alerts: [] }

  - name: one replica of two cannot refresh its AWS credentials
    interval: 1m
    input_series:
      - series: ptc_aws_credentials_refresh_failing{job="g", pod="a"}
        values: 0x10 1x20 0x10
      - series: ptc_aws_credentials_refresh_failing{job="g", pod="b"}
        values: 0x17 1x2 0x20
    alert_rule_test:
      - { alertname: PtcAwsCredentialsNotRefreshed, eval_time: 14m, exp_alerts: [] }
      - alertname: PtcAwsCredentialsNotRefreshed
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: critical, job: g }
            exp_annotations:
              summary: "Replicas that cannot refresh their AWS credentials: 1."
              runbook: Read the cause in the log line "kept the old AWS credentials". Requests get a 502 once ptc_aws_credentials_expiry_seconds runs out.
      - { alertname: PtcAwsCredentialsNotRefreshed, eval_time: 35m, exp_alerts: [] }

  - name: one request that names an app without its key
    interval: 1m
    input_series:
      - series: ptc_ignored_app_claims_total{job="g", app="shop"}
        values: _x10 1x80
    alert_rule_test:
      - { alertname: PtcAppClaimsIgnored, eval_time: 9m, exp_alerts: [] }
      - alertname: PtcAppClaimsIgnored
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, job: g, app: shop }
            exp_annotations:
              summary: A request named the app shop without one of its keys or certificates.
              runbook: It was billed and judged as another app. Take the fingerprint from the log line "a request named an app". After a rotation, add it to the app's keys.
      - { alertname: PtcAppClaimsIgnored, eval_time: 80m, exp_alerts: [] }

  - name: the guard stops a trial, whose share is then set to 0
    interval: 1m
    input_series:
      - series: ptc_trial_stopped{job="g", app="shop", trial="ptc-1"}
        values: 0x10 1x10 0x10
    alert_rule_test:
      - { alertname: PtcTrialStopped, eval_time: 9m, exp_alerts: [] }
      - alertname: PtcTrialStopped
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, job: g, app: shop, trial: ptc-1 }
            exp_annotations:
              summary: The guard has stopped the trial ptc-1 of shop.
              runbook: No new conversation joins it. `ptc-gateway report` gives the cause. Set its share to 0, and fix the client before a trial under a new name.
      - { alertname: PtcTrialStopped, eval_time: 25m, exp_alerts: [] }

  - name: the bodies of an app with a trial find no room for a moment
    interval: 1m
    input_series:
      - series: ptc_trial_unavailable_total{job="g", app="shop"}
        values: 0x10 3x20
    alert_rule_test:
      - { alertname: PtcTrialUnavailable, eval_time: 9m, exp_alerts: [] }
      - alertname: PtcTrialUnavailable
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: critical, job: g, app: shop }
            exp_annotations:
              summary: Requests of shop got a 503, since they may be in a trial and could not be read in time.
              runbook: Clients retry them. Raise limits.body_budget and the memory for it, or add replicas.
      - { alertname: PtcTrialUnavailable, eval_time: 20m, exp_alerts: [] }

  - name: one panic
    interval: 1m
    input_series:
      - series: ptc_uninspected_total{job="g", reason="panic"}
        values: 0x10 1x70
      - series: ptc_uninspected_total{job="g", reason="request_malformed"}
        values: 0+1x80
    alert_rule_test:
      - { alertname: PtcInspectionPanicked, eval_time: 10m, exp_alerts: [] }
      - alertname: PtcInspectionPanicked
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, job: g }
            exp_annotations:
              summary: The gateway panicked while reading an exchange, and passed it on unread.
              runbook: This is a bug in the gateway. Report it with the panic's line from the log.
      - { alertname: PtcInspectionPanicked, eval_time: 75m, exp_alerts: [] }

  - name: PTC costs an app more than it saves
    interval: 1m
    input_series:
      - series: ptc_estimated_avoided_high_usd_total{app="support", model="m"}
        values: 0+1x180
      - series: ptc_estimated_overhead_usd_total{app="support", model="m"}
        values: 0+2x180
      - series: ptc_estimated_responses_total{app="support", model="m"}
        values: 0+5x180
      # Loses on one model, and gains more on another.
      - series: ptc_estimated_avoided_high_usd_total{app="sales", model="m"}
        values: 0+1x180
      - series: ptc_estimated_overhead_usd_total{app="sales", model="m"}
        values: 0+2x180
      - series: ptc_estimated_responses_total{app="sales", model="m"}
        values: 0+5x180
      - series: ptc_estimated_avoided_high_usd_total{app="sales", model="n"}
        values: 0+9x180
      - series: ptc_estimated_overhead_usd_total{app="sales", model="n"}
        values: 0+2x180
      - series: ptc_estimated_responses_total{app="sales", model="n"}
        values: 0+5x180
      # Loses by the central figure, but not over its whole range.
      - series: ptc_estimated_avoided_usd_total{app="unsure", model="m"}
        values: 0+1x180
      - series: ptc_estimated_avoided_high_usd_total{app="unsure", model="m"}
        values: 0+3x180
      - series: ptc_estimated_overhead_usd_total{app="unsure", model="m"}
        values: 0+2x180
      - series: ptc_estimated_responses_total{app="unsure", model="m"}
        values: 0+5x180
      # Too few responses to tell.
      - series: ptc_estimated_avoided_high_usd_total{app="trial", model="m"}
        values: 0x180
      - series: ptc_estimated_overhead_usd_total{app="trial", model="m"}
        values: 0+1x20 20x159
      - series: ptc_estimated_responses_total{app="trial", model="m"}
        values: 0+1x20 20x159
    alert_rule_test:
      - { alertname: PtcEstimatedNetSavingNegative, eval_time: 60m, exp_alerts: [] }
      - alertname: PtcEstimatedNetSavingNegative
        eval_time: 120m
        exp_alerts:
          - exp_labels: { severity: info, app: support }
            exp_annotations:
              summary: By the estimate, PTC has cost support more than it saved over 6 hours.
              runbook: See "Estimated losing tools" on the Savings dashboard. Let the model call tools with small results directly.

  - name: cache misses rise after three hours
    interval: 1m
    input_series:
      # Hits fall from 92% to 47% of the input, in an app that had no miss before.
      - series: ptc_billed_usd_total{app="sales", model="m"}
        values: 0+1x180 184+4x59
      - series: ptc_estimated_cache_miss_usd_total{app="sales", cause="system_changed"}
        values: _x181 3+3x59
      # From 30% to 50%.
      - series: ptc_billed_usd_total{app="worse", model="m"}
        values: 0+10x240
      - series: ptc_estimated_cache_miss_usd_total{app="worse", cause="expired"}
        values: 0+3x180 545+5x59
      # From 30% to 35%.
      - series: ptc_billed_usd_total{app="steady", model="m"}
        values: 0+10x240
      - series: ptc_estimated_cache_miss_usd_total{app="steady", cause="expired"}
        values: 0+3x180 543.5+3.5x59
      # The same rise as the first, on very little traffic.
      - series: ptc_billed_usd_total{app="quiet", model="m"}
        values: 0+0.0001x180 0.0184+0.0004x59
      - series: ptc_estimated_cache_miss_usd_total{app="quiet", cause="system_changed"}
        values: _x181 0.0003+0.0003x59
    alert_rule_test:
      - { alertname: PtcCacheMissesRising, eval_time: 190m, exp_alerts: [] }
      - alertname: PtcCacheMissesRising
        eval_time: 230m
        exp_alerts:
          - exp_labels: { severity: warning, app: sales }
            exp_annotations:
              summary: Cache misses have risen to 75% of the bill of sales.
              runbook: See "Estimated cost of cache misses" on the Savings dashboard for the cause, and `ptc-gateway plan` for its place. Look for a release that changed the tools or the system prompt, or that dropped cache_control.
          - exp_labels: { severity: warning, app: worse }
            exp_annotations:
              summary: Cache misses have risen to 50% of the bill of worse.
              runbook: See "Estimated cost of cache misses" on the Savings dashboard for the cause, and `ptc-gateway plan` for its place. Look for a release that changed the tools or the system prompt, or that dropped cache_control.

  - name: one response of an unknown model
    interval: 1m
    input_series:
      - series: ptc_unpriced_responses_total{job="g"}
        values: 0x10 1x70
    alert_rule_test:
      - { alertname: PtcUnpricedTraffic, eval_time: 10m, exp_alerts: [] }
      - alertname: PtcUnpricedTraffic
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: info, job: g }
            exp_annotations:
              summary: A model without prices is in use, so every dollar figure leaves it out.
              runbook: Find it under "Models without prices" on the Savings dashboard, and give it an alias or prices in the settings. `ptc-gateway report` prints the lines to paste, and `ptc-gateway history reprice` applies them to earlier usage.
      - { alertname: PtcUnpricedTraffic, eval_time: 75m, exp_alerts: [] }

  - name: the recorded net is summed over replicas and through a restart, and can be negative
    interval: 1m
    input_series:
      - series: ptc_estimated_avoided_tokens_total{app="a", model="m", pod="a"}
        values: 600+60x7 60+60x2
      - series: ptc_estimated_overhead_tokens_total{app="a", model="m", pod="a"}
        values: 0+120x10
      - series: ptc_estimated_avoided_tokens_total{app="a", model="m", pod="b"}
        values: 0x10
      - series: ptc_estimated_overhead_tokens_total{app="a", model="m", pod="b"}
        values: 0+120x10
    promql_expr_test:
      - expr: round(namespace_app_model:ptc_estimated_net_tokens:rate5m, 0.001)
        eval_time: 10m
        exp_samples:
          - labels: '{app="a", model="m"}'
            value: -3
