# One job in one namespace is one installation. Every selector matches any job in the same words, so
# that replacing them narrows the rules to one. A rule that has a threshold ends with it.
groups:
  - name: podsum
    rules:
      # The two minutes bridge a rebalance, in which no worker holds the episode.
      - alert: PodsumUploadsLate
        expr: |
          max by (namespace, job) (
            max_over_time(podsum_oldest_episode_seconds{job=~".+", lane="upload"}[2m])
          ) > 900
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: An upload has waited {{ $value | humanizeDuration }} for its summary.
          runbook_url: docs/runbook.md#podsumuploadslate

      # Workers report the backlog, so without them nothing else can fire. A worker has this series
      # for its own roles, once its models are loaded.
      - alert: PodsumNoWorker
        expr: |
          absent(podsum_jobs_in_flight{job=~".+", role="stage"})
          or absent(podsum_jobs_in_flight{job=~".+", role="summarize"})
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: No {{ $labels.role }} worker is running, or none is scraped.
          runbook_url: docs/runbook.md#podsumnoworker

      # With the brokers out of reach, a worker has an empty backlog and nothing to retry.
      - alert: PodsumKafkaUnreachable
        expr: sum by (namespace, job) (podsum_kafka_unreachable{job=~".+"}) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Kafka does not answer {{ $value }} of the workers.
          runbook_url: docs/runbook.md#podsumkafkaunreachable

      - alert: PodsumWorkPaused
        expr: |
          sum by (namespace, job, cause) (
            increase(podsum_retries_total{job=~".+", cause=~"kafka|s3|model_unavailable"}[5m])
            unless on (namespace, job)
            increase(podsum_episodes_total{job=~".+", status="ready"}[5m]) > 0
          ) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Workers keep retrying ({{ $labels.cause }}), and no episode finishes.
          runbook_url: docs/runbook.md#podsumworkpaused

      - alert: PodsumFailureRatioHigh
        expr: |
          (sum by (namespace, job) (increase(podsum_episodes_total{job=~".+", status="failed"}[30m])) >= 5)
          / sum by (namespace, job) (increase(podsum_episodes_total{job=~".+", status!="deleted"}[30m]))
          > 0.1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value | humanizePercentage }} of episodes failed in the last 30 minutes."
          runbook_url: docs/runbook.md#podsumfailureratiohigh

      # increase() misses what happened before the first scrape, so a young process gives its total.
      - alert: PodsumDeadLetters
        expr: |
          sum by (namespace, job, reason) (
            (
              podsum_dead_letters_total{job=~".+"}
              and on (job, instance) time() - process_start_time_seconds{job=~".+"} < 900
            )
            or increase(podsum_dead_letters_total{job=~".+"}[15m])
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: There are new dead letters ({{ $labels.reason }}).
          runbook_url: docs/runbook.md#podsumdeadletters

      # A stalled worker is restarted within minutes, so this looks back and does not wait.
      - alert: PodsumWorkerStalled
        expr: max_over_time(podsum_stalled_seconds{job=~".+"}[15m]) > 120
        labels:
          severity: warning
        annotations:
          summary: The consumer of {{ $labels.instance }} stood still for {{ $value | humanizeDuration }}.
          runbook_url: docs/runbook.md#podsumworkerstalled

      # A worker that keeps coming back resets the waits of the alerts above.
      - alert: PodsumWorkerRestarting
        expr: |
          (
            changes(process_start_time_seconds{job=~".+"}[30m])
            and on (job, instance) count_over_time(podsum_stalled_seconds{job=~".+"}[30m])
          ) >= 3
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} restarted {{ $value }} times in 30 minutes."
          runbook_url: docs/runbook.md#podsumworkerrestarting

      # Some catalogues always fall back, as for other languages, so the last hour is compared with
      # the day before it. With no summaries in that day, the usual share is taken as 0.
      - alert: PodsumFallbacksRising
        expr: |
          (sum by (namespace, job, kind) (increase(podsum_fallbacks_total{job=~".+"}[1h])) >= 5)
          / ignoring (kind) group_left ()
          sum by (namespace, job) (increase(podsum_summary_words_count{job=~".+"}[1h]))
          - (
            sum by (namespace, job, kind) (increase(podsum_fallbacks_total{job=~".+"}[1d] offset 1h))
            / ignoring (kind) group_left ()
            (sum by (namespace, job) (increase(podsum_summary_words_count{job=~".+"}[1d] offset 1h)) > 0)
            or 0 * sum by (namespace, job, kind) (podsum_fallbacks_total{job=~".+"})
          ) > 0.2
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A further {{ $value | humanizePercentage }} of summaries fall back ({{ $labels.kind }}).
          runbook_url: docs/runbook.md#podsumfallbacksrising
