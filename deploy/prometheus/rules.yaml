# Recording rules and alerts for ptc-gateway. The dashboards need none of them.
#
# Replicas are summed, since pods come and go. Where the scrape sets no `namespace`, grouping by it
# does nothing. Baselines of a day read the recorded sums, not every pod's counters.
#
# An app's series appear with its first request, and `increase` misses what a series counts before its
# first scrape. So an alert on single events has a second term, for series that are new.
groups:
  - name: ptc-gateway.records
    rules:
      - record: namespace_job_outcome:ptc_requests:rate5m
        expr: sum by (namespace, job, outcome) (rate(ptc_requests_total{route="messages"}[5m]))

      - record: namespace_job_app_outcome:ptc_requests:rate5m
        expr: sum by (namespace, job, app, outcome) (rate(ptc_requests_total{route="messages"}[5m]))

      - record: namespace_job:ptc_own_time_seconds:p99_rate5m
        expr: histogram_quantile(0.99, sum by (namespace, job, le) (rate(ptc_own_time_seconds_bucket[5m])))

      - record: namespace_app_model:ptc_billed_usd:rate5m
        expr: sum by (namespace, app, model) (rate(ptc_billed_usd_total[5m]))

      - record: namespace_app:ptc_billed_input_tokens:rate5m
        expr: sum by (namespace, app) (rate(ptc_billed_tokens_total{class!="output"}[5m]))

      - record: namespace_app:ptc_billed_cache_read_tokens:rate5m
        expr: sum by (namespace, app) (rate(ptc_billed_tokens_total{class="cache_read"}[5m]))

      - record: namespace_app:ptc_estimated_cache_miss_usd:rate5m
        expr: sum by (namespace, app) (rate(ptc_estimated_cache_miss_usd_total[5m]))

      # The net figures can be negative.
      - record: namespace_app_model:ptc_estimated_net_usd:rate5m
        expr: |
          sum by (namespace, app, model) (rate(ptc_estimated_avoided_usd_total[5m]))
          - sum by (namespace, app, model) (rate(ptc_estimated_overhead_usd_total[5m]))

      - record: namespace_app_model:ptc_estimated_net_tokens:rate5m
        expr: |
          sum by (namespace, app, model) (rate(ptc_estimated_avoided_tokens_total[5m]))
          - sum by (namespace, app, model) (rate(ptc_estimated_overhead_tokens_total[5m]))

      - record: namespace_app_model:ptc_estimated_net_usd_low:rate5m
        expr: |
          sum by (namespace, app, model) (rate(ptc_estimated_avoided_low_usd_total[5m]))
          - sum by (namespace, app, model) (rate(ptc_estimated_overhead_high_usd_total[5m]))

      - record: namespace_app_model:ptc_estimated_net_usd_high:rate5m
        expr: |
          sum by (namespace, app, model) (rate(ptc_estimated_avoided_high_usd_total[5m]))
          - sum by (namespace, app, model) (rate(ptc_estimated_overhead_usd_total[5m]))

  - name: ptc-gateway.health
    rules:
      # A gateway is any target that has shown ptc_build_info, whatever its job is called.
      - alert: PtcGatewayDown
        expr: up == 0 and on (job, instance) last_over_time(ptc_build_info[1d])
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The gateway at {{ $labels.instance }} has not answered a scrape for 5 minutes.
          runbook: Read its log and its last exit reason. If it runs, check that Prometheus may reach the admin port.

      # The API's own error responses are left out: they would happen without the gateway too. The
      # second term keeps one small client that is past a limit from paging anyone.
      - alert: PtcRequestsFailing
        expr: |
          sum by (namespace, job, app) (namespace_job_app_outcome:ptc_requests:rate5m{outcome=~"rejected|upstream_failed|cut|internal_error"})
          / sum by (namespace, job, app) (namespace_job_app_outcome:ptc_requests:rate5m) > 0.05
          and on (namespace, job)
          sum by (namespace, job) (namespace_job_outcome:ptc_requests:rate5m{outcome=~"rejected|upstream_failed|cut|internal_error"})
          / sum by (namespace, job) (namespace_job_outcome:ptc_requests:rate5m) > 0.05
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value | humanizePercentage }} of Messages requests from {{ $labels.app }} fail at the gateway or on the way to the API."
          runbook: See "Failures by outcome" on the Health dashboard. For rejected, check [limits]; for upstream_failed and cut, DNS, egress and the API's status.

      # `unless`, so that it also fires for an app too new to have a baseline.
      - alert: PtcRefusalsJumped
        expr: |
          (
            sum by (namespace, job, app) (namespace_job_app_outcome:ptc_requests:rate5m{outcome="refused"})
            / sum by (namespace, job, app) (namespace_job_app_outcome:ptc_requests:rate5m) > 0.02
          )
          unless (
            sum by (namespace, job, app) (namespace_job_app_outcome:ptc_requests:rate5m{outcome="refused"})
            / sum by (namespace, job, app) (namespace_job_app_outcome:ptc_requests:rate5m)
            <= 3 * sum by (namespace, job, app) (sum_over_time(namespace_job_app_outcome:ptc_requests:rate5m{outcome="refused"}[1d] offset 1h))
            / sum by (namespace, job, app) (sum_over_time(namespace_job_app_outcome:ptc_requests:rate5m[1d] offset 1h))
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The gateway refuses {{ $value | humanizePercentage }} of Messages requests from {{ $labels.app }}, far more than usual.
          runbook: Find the rule under "Refusals by app" on the Health dashboard, and its pointer in the log line "refused a request". Fix or roll back the client. If the rule is wrong, set it to warn.

      - alert: PtcRuleDisagreesWithApi
        expr: |
          sum by (namespace, job, app, rule) (increase(ptc_rule_disagreements_total[1h])) > 0
          or sum by (namespace, job, app, rule) (
            ptc_rule_disagreements_total > 0 unless last_over_time(ptc_rule_disagreements_total[1d] offset 1h)
          )
        labels:
          severity: warning
        annotations:
          summary: The API accepted a request from {{ $labels.app }} that the rule {{ $labels.rule }} expects it to refuse.
          runbook: Keep this rule at warn, and report it with the request id from the log line that has api_disagrees.

      - alert: PtcUnforeseenRefusals
        expr: |
          sum by (namespace, job, app) (increase(ptc_unforeseen_refusals_total[1h])) > 0
          or sum by (namespace, job, app) (
            ptc_unforeseen_refusals_total > 0 unless last_over_time(ptc_unforeseen_refusals_total[1d] offset 1h)
          )
        labels:
          severity: info
        annotations:
          summary: The API refused a request from {{ $labels.app }} over tools, and no rule foresaw it.
          runbook: Take the request id from the log line "no rule foresaw it", and read the API's message in the client's log. A rule may be missing.

      # The gauge is gone as soon as the pause is, so look back, or the alert would end unseen.
      - alert: PtcDeadlineNear
        expr: min by (namespace, job, app, cause) (min_over_time(ptc_pending_deadline_seconds[5m])) < 60
        labels:
          severity: warning
        annotations:
          summary: Paused code in {{ $labels.app }} came within {{ $value | humanizeDuration }} of its deadline ({{ $labels.cause }}).
          runbook: The status page lists the paused runs and their tools. For no_results, give the slow tool a timeout, unless the log shows a 413 or 503 for that app. For refused, read the refusal in the log. For not_accepted, check the API and the retries.

      - alert: PtcCallsTimingOut
        expr: |
          sum by (namespace, job, app, tool) (increase(ptc_call_timeouts_total[15m])) > 0
          or sum by (namespace, job, app, tool) (
            ptc_call_timeouts_total > 0 unless last_over_time(ptc_call_timeouts_total[1d] offset 15m)
          )
        labels:
          severity: warning
        annotations:
          summary: Code in {{ $labels.app }} gave up on calls to {{ $labels.tool }} with a TimeoutError in the last 15 minutes.
          runbook: See the tool under "Wait for results" on the Health dashboard. Make it faster, split it into start and poll, or let the model call it directly.

      # A few are users who walked away. One pause can hold many calls, hence `for` as well.
      - alert: PtcCallsAbandoned
        expr: sum by (namespace, job, app, cause) (increase(ptc_calls_overdue_total[15m])) > 5
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: Pending calls in {{ $labels.app }} keep passing their deadline ({{ $labels.cause }}).
          runbook: Find the tool under "Overdue calls by app" on the Health dashboard. For refused, read the refusal in the log. For no_results, look for slow tools, clients that stop, and replicas that share traffic without containers.store.

      - alert: PtcStoreDown
        expr: count by (namespace, job) (ptc_store_up == 0)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Replicas that cannot reach the shared store: {{ $value }}."
          runbook: Check Valkey or Redis, its password and the network policy. Traffic flows, but results that need another replica's pause for their repair get a 503. They reconnect by themselves.

      - alert: PtcStoreSlow
        expr: |
          histogram_quantile(0.9, sum by (namespace, job, le) (rate(ptc_store_latency_seconds_bucket[5m])))
          > min by (namespace, job) (ptc_store_timeout_seconds)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Over a tenth of the round trips to the shared store take longer than containers.store_timeout.
          runbook: Check the store's load and its distance. Repairs and counts still hold, but PTC traffic waits for the whole of containers.store_timeout. If the distance is meant, raise that.

      - alert: PtcSheddingRequests
        expr: sum by (namespace, job) (increase(ptc_shed_requests_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: The gateway has turned requests away for lack of memory.
          runbook: It is close to limits.memory. Open streams go on, and clients retry the 503. Add replicas, or raise the memory limit.

      - alert: PtcHistoryDown
        expr: count by (namespace, job) (ptc_history_up == 0)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Replicas that cannot write the history: {{ $value }}."
          runbook: Read the cause in the log line "cannot write the history". Traffic flows, and records wait in memory until history.queue is full. They are written once the database answers.

      - alert: PtcHistoryDropping
        expr: sum by (namespace, job) (increase(ptc_history_dropped_records_total[15m])) > 0
        labels:
          severity: critical
        annotations:
          summary: The gateway has dropped records that the history's database did not take.
          runbook: Reports lack the cost of these records, and say so. See "History writes" on the Health dashboard. Fix the database, and raise history.queue or history.flush_timeout to bridge a longer outage.

      - alert: PtcSettingsRejected
        expr: max by (namespace, job) (ptc_settings_rejected) > 0
        labels:
          severity: warning
        annotations:
          summary: The gateway has rejected its changed settings file.
          runbook: Fix the mistakes in the log line "kept the old settings". Until then, a gateway that restarts will not come up.

      # cert-manager renews with a third of the lifetime left, so a short-lived certificate stays quiet.
      - alert: PtcCertificateExpiring
        expr: |
          min by (namespace, job) (
            ptc_tls_certificate_expiry_seconds < clamp_max(ptc_tls_certificate_lifetime_seconds / 5, 14 * 86400)
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The gateway's TLS certificate has {{ $value | humanizeDuration }} left.
          runbook: Renew it. The gateway picks up the new files by itself. Once it has expired, no client connects and no gateway starts.

      - alert: PtcTlsFilesRejected
        expr: max by (namespace, job) (ptc_tls_files_rejected) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The gateway has rejected its changed TLS files.
          runbook: Fix the cause in the log line "kept the old TLS files". Until then it serves the old certificate, and a gateway that restarts may not come up.

      - alert: PtcAwsCredentialsNotRefreshed
        expr: count by (namespace, job) (ptc_aws_credentials_refresh_failing == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Replicas that cannot refresh their AWS credentials: {{ $value }}."
          runbook: Read the cause in the log line "kept the old AWS credentials". Requests get a 502 once ptc_aws_credentials_expiry_seconds runs out.

      - alert: PtcAppClaimsIgnored
        expr: |
          sum by (namespace, job, app) (increase(ptc_ignored_app_claims_total[1h])) > 0
          or sum by (namespace, job, app) (
            ptc_ignored_app_claims_total > 0 unless last_over_time(ptc_ignored_app_claims_total[1d] offset 1h)
          )
        labels:
          severity: warning
        annotations:
          summary: A request named the app {{ $labels.app }} without one of its keys or certificates.
          runbook: It was billed and judged as another app. Take the fingerprint from the log line "a request named an app". After a rotation, add it to the app's keys.

      - alert: PtcTrialStopped
        expr: max by (namespace, job, app, trial) (ptc_trial_stopped) > 0
        labels:
          severity: warning
        annotations:
          summary: The guard has stopped the trial {{ $labels.trial }} of {{ $labels.app }}.
          runbook: No new conversation joins it. `ptc-gateway report` gives the cause. Set its share to 0, and fix the client before a trial under a new name.

      - alert: PtcTrialUnavailable
        expr: sum by (namespace, job, app) (increase(ptc_trial_unavailable_total[5m])) > 0
        labels:
          severity: critical
        annotations:
          summary: Requests of {{ $labels.app }} got a 503, since they may be in a trial and could not be read in time.
          runbook: Clients retry them. Raise limits.body_budget and the memory for it, or add replicas.

      - alert: PtcInspectionPanicked
        expr: sum by (namespace, job) (increase(ptc_uninspected_total{reason="panic"}[1h])) > 0
        labels:
          severity: warning
        annotations:
          summary: The gateway panicked while reading an exchange, and passed it on unread.
          runbook: This is a bug in the gateway. Report it with the panic's line from the log.

  - name: ptc-gateway.cost
    rules:
      # The whole range must be below zero. 100 responses in 6 hours, so that a few small conversations do not fire it.
      - alert: PtcEstimatedNetSavingNegative
        expr: |
          sum by (namespace, app) (sum_over_time(namespace_app_model:ptc_estimated_net_usd_high:rate5m[6h])) < 0
          and sum by (namespace, app) (increase(ptc_estimated_responses_total[6h])) >= 100
        for: 1h
        labels:
          severity: info
        annotations:
          summary: By the estimate, PTC has cost {{ $labels.app }} more than it saved over 6 hours.
          runbook: See "Estimated losing tools" on the Savings dashboard. Let the model call tools with small results directly.

      # Ten points over the day before, in which an app with no misses has no series. They must cost 10 cents an hour.
      - alert: PtcCacheMissesRising
        expr: |
          sum_over_time(namespace_app:ptc_estimated_cache_miss_usd:rate5m[30m])
          / sum by (namespace, app) (sum_over_time(namespace_app_model:ptc_billed_usd:rate5m[30m]))
          > 0.1 + (
            sum_over_time(namespace_app:ptc_estimated_cache_miss_usd:rate5m[1d] offset 1h)
            / sum by (namespace, app) (sum_over_time(namespace_app_model:ptc_billed_usd:rate5m[1d] offset 1h))
            or 0 * sum by (namespace, app) (sum_over_time(namespace_app_model:ptc_billed_usd:rate5m[1d] offset 1h))
          )
          and 3600 * avg_over_time(namespace_app:ptc_estimated_cache_miss_usd:rate5m[30m]) >= 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Cache misses have risen to {{ $value | humanizePercentage }} of the bill of {{ $labels.app }}.
          runbook: See "Estimated cost of cache misses" on the Savings dashboard for the cause, and `ptc-gateway plan` for its place. Look for a release that changed the tools or the system prompt, or that dropped cache_control.

      # This counter has no labels and starts at zero, so the first such response shows.
      - alert: PtcUnpricedTraffic
        expr: sum by (namespace, job) (increase(ptc_unpriced_responses_total[1h])) > 0
        labels:
          severity: info
        annotations:
          summary: A model without prices is in use, so every dollar figure leaves it out.
          runbook: Find it under "Models without prices" on the Savings dashboard, and give it an alias or prices in the settings. `ptc-gateway report` prints the lines to paste, and `ptc-gateway history reprice` applies them to earlier usage.
