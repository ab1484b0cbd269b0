# For `promtool test rules`. In a series, `0+2x3` is 0 2 4 6, `5x2` is 5 5 5, and `_` is a gap.
rule_files: [../../helm/podsum/files/alerts.yaml]
tests:
  - name: an idle installation raises nothing, although every ratio is 0 / 0
    interval: 1m
    input_series:
      - {series: 'podsum_jobs_in_flight{job="p", instance="a", role="stage"}', values: 0x120}
      - {series: 'podsum_jobs_in_flight{job="p", instance="a", role="summarize"}', values: 0x120}
      - {series: 'podsum_oldest_episode_seconds{job="p", instance="a", lane="upload"}', values: 0x120}
      - {series: 'podsum_kafka_unreachable{job="p", instance="a"}', values: 0x120}
      - {series: 'podsum_retries_total{job="p", instance="a", cause="s3"}', values: 40x120}
      - {series: 'podsum_episodes_total{job="p", instance="a", status="failed"}', values: 9x120}
      - {series: 'podsum_episodes_total{job="p", instance="a", status="ready"}', values: 9x120}
      - {series: 'podsum_dead_letters_total{job="p", instance="a", reason="bad_audio"}', values: 9x120}
      - {series: 'podsum_stalled_seconds{job="p", instance="a"}', values: 2x120}
      - {series: 'process_start_time_seconds{job="p", instance="a"}', values: -3600x120}
      - {series: 'podsum_fallbacks_total{job="p", instance="a", kind="noted"}', values: 9x120}
      - {series: 'podsum_summary_words_count{job="p", instance="a"}', values: 9x120}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS[2h])', eval_time: 2h, exp_samples: []}

  - name: a late upload fires across a rebalance, and ends when the upload does
    interval: 1m
    input_series:
      - series: podsum_oldest_episode_seconds{job="p", instance="a", lane="upload"}
        values: 0+60x18 0x30
      - series: podsum_oldest_episode_seconds{job="p", instance="b", lane="upload"}
        values: 0x19 1200+60x5 0x20
    alert_rule_test:
      - {alertname: PodsumUploadsLate, eval_time: 15m, exp_alerts: []}
      - alertname: PodsumUploadsLate
        eval_time: 22m
        exp_alerts:
          - exp_labels: {job: p, severity: critical}
            exp_annotations:
              summary: An upload has waited 22m 0s for its summary.
              runbook_url: docs/runbook.md#podsumuploadslate
      - {alertname: PodsumUploadsLate, eval_time: 30m, exp_alerts: []}

  - name: old backfill is not late, and the ages of two workers do not add up
    interval: 1m
    input_series:
      - {series: 'podsum_oldest_episode_seconds{job="p", instance="a", lane="backfill"}', values: 86400x30}
      - {series: 'podsum_oldest_episode_seconds{job="p", instance="a", lane="upload"}', values: 600x30}
      - {series: 'podsum_oldest_episode_seconds{job="p", instance="b", lane="upload"}', values: 600x30}
    alert_rule_test:
      - {alertname: PodsumUploadsLate, eval_time: 30m, exp_alerts: []}

  - name: a role without workers fires, and a replaced worker does not
    interval: 1m
    input_series:
      - {series: 'podsum_jobs_in_flight{job="p", instance="a", role="stage"}', values: 0x4 stale}
      - {series: 'podsum_jobs_in_flight{job="p", instance="b", role="stage"}', values: _x12 0x8 stale}
      - {series: 'podsum_jobs_in_flight{job="p", instance="c", role="summarize"}', values: 0x9 stale}
    alert_rule_test:
      - {alertname: PodsumNoWorker, eval_time: 19m, exp_alerts: []}
      - alertname: PodsumNoWorker
        eval_time: 20m
        exp_alerts:
          - &no-summarizer
            exp_labels: {role: summarize, severity: critical}
            exp_annotations:
              summary: No summarize worker is running, or none is scraped.
              runbook_url: docs/runbook.md#podsumnoworker
      - alertname: PodsumNoWorker
        eval_time: 31m
        exp_alerts:
          - *no-summarizer
          - exp_labels: {role: stage, severity: critical}
            exp_annotations:
              summary: No stage worker is running, or none is scraped.
              runbook_url: docs/runbook.md#podsumnoworker

  - name: a lost broker fires, and a broker's restart does not
    interval: 1m
    input_series:
      - {series: 'podsum_kafka_unreachable{job="p", instance="a"}', values: 0 1 1 1 0x5 1x10}
      - {series: 'podsum_kafka_unreachable{job="p", instance="b"}', values: 0x20}
    alert_rule_test:
      - {alertname: PodsumKafkaUnreachable, eval_time: 3m, exp_alerts: []}
      - alertname: PodsumKafkaUnreachable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: p, severity: critical}
            exp_annotations:
              summary: Kafka does not answer 1 of the workers.
              runbook_url: docs/runbook.md#podsumkafkaunreachable

  - name: retries fire once nothing finishes, but not those for someone else's server
    interval: 1m
    input_series:
      - {series: 'podsum_retries_total{job="p", instance="a", cause="s3"}', values: 0+3x40}
      - {series: 'podsum_retries_total{job="p", instance="a", cause="download"}', values: 0+3x40}
      - {series: 'podsum_episodes_total{job="p", instance="b", status="ready"}', values: 0+1x20 20x20}
    alert_rule_test:
      - {alertname: PodsumWorkPaused, eval_time: 20m, exp_alerts: []}
      - alertname: PodsumWorkPaused
        eval_time: 36m
        exp_alerts:
          - exp_labels: {job: p, cause: s3, severity: critical}
            exp_annotations:
              summary: Workers keep retrying (s3), and no episode finishes.
              runbook_url: docs/runbook.md#podsumworkpaused

  - name: failures are a share of one installation's episodes, without its deletions
    interval: 1m
    input_series:
      - {series: 'podsum_episodes_total{job="p", instance="a", status="failed"}', values: 0+1x40}
      - {series: 'podsum_episodes_total{job="p", instance="a", status="deleted"}', values: 0+99x40}
      - {series: 'podsum_episodes_total{job="p", instance="b", status="ready"}', values: 0+3x40}
      - {series: 'podsum_episodes_total{job="other", instance="c", status="ready"}', values: 0+99x40}
    alert_rule_test:
      - alertname: PodsumFailureRatioHigh
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: p, severity: critical}
            exp_annotations:
              summary: 25% of episodes failed in the last 30 minutes.
              runbook_url: docs/runbook.md#podsumfailureratiohigh

  - name: neither a few failures on a quiet night nor a small share on a busy day fires
    interval: 1m
    input_series:
      - {series: 'podsum_episodes_total{job="quiet", status="failed"}', values: 0x19 2x20}
      - {series: 'podsum_episodes_total{job="quiet", status="ready"}', values: 0x40}
      - {series: 'podsum_episodes_total{job="busy", status="failed"}', values: 0+3x40}
      - {series: 'podsum_episodes_total{job="busy", status="ready"}', values: 0+70x40}
    alert_rule_test:
      - {alertname: PodsumFailureRatioHigh, eval_time: 40m, exp_alerts: []}

  - name: the first dead letter fires, for a quarter of an hour
    interval: 1m
    input_series:
      - {series: 'podsum_dead_letters_total{job="p", instance="a", reason="bad_audio"}', values: 0x19 1x20}
      - {series: 'podsum_dead_letters_total{job="p", instance="a", reason="bad_frames"}', values: 0x40}
      - {series: 'process_start_time_seconds{job="p", instance="a"}', values: 0x40}
    alert_rule_test:
      - {alertname: PodsumDeadLetters, eval_time: 10m, exp_alerts: []}
      - alertname: PodsumDeadLetters
        eval_time: 20m
        exp_alerts: &dead-letters
          - exp_labels: {job: p, reason: bad_audio, severity: warning}
            exp_annotations:
              summary: There are new dead letters (bad_audio).
              runbook_url: docs/runbook.md#podsumdeadletters
      - {alertname: PodsumDeadLetters, eval_time: 36m, exp_alerts: []}

  - name: a dead letter from before a worker's first scrape fires
    interval: 1m
    input_series:
      - {series: 'podsum_dead_letters_total{job="p", instance="a", reason="bad_audio"}', values: _ 1x20}
      - {series: 'process_start_time_seconds{job="p", instance="a"}', values: _ 10x20}
    alert_rule_test:
      - {alertname: PodsumDeadLetters, eval_time: 2m, exp_alerts: *dead-letters}
      - {alertname: PodsumDeadLetters, eval_time: 16m, exp_alerts: []}

  - name: a stall fires although the worker is then restarted, and a rebalance does not
    interval: 1m
    input_series:
      - {series: 'podsum_stalled_seconds{job="p", instance="a"}', values: 2 62 122 180 _ 0x20}
      - {series: 'podsum_stalled_seconds{job="p", instance="b"}', values: 2 62 2x20}
    alert_rule_test:
      - alertname: PodsumWorkerStalled
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: p, instance: a, severity: warning}
            exp_annotations:
              summary: The consumer of a stood still for 3m 0s.
              runbook_url: docs/runbook.md#podsumworkerstalled
      - {alertname: PodsumWorkerStalled, eval_time: 20m, exp_alerts: []}

  - name: a worker's third restart fires, and another program's does not
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="p", instance="a"}', values: 0x4 300x4 600x4 900x4 stale}
      - {series: 'podsum_stalled_seconds{job="p", instance="a"}', values: 0x19 stale}
      - {series: 'process_start_time_seconds{job="grafana", instance="g"}', values: 0+60x25}
    alert_rule_test:
      - {alertname: PodsumWorkerRestarting, eval_time: 14m, exp_alerts: []}
      - alertname: PodsumWorkerRestarting
        eval_time: 22m
        exp_alerts:
          - exp_labels: {job: p, instance: a, severity: warning}
            exp_annotations:
              summary: a restarted 3 times in 30 minutes.
              runbook_url: docs/runbook.md#podsumworkerrestarting

  - name: fallbacks fire when they rise, and not where they are usual or few
    interval: 1m
    input_series:
      - {series: 'podsum_summary_words_count{job="p"}', values: 0+10x240}
      - {series: 'podsum_fallbacks_total{job="p", kind="extractive"}', values: 0+1x180 186+6x59}
      - {series: 'podsum_summary_words_count{job="bilingual"}', values: 0+10x240}
      - {series: 'podsum_fallbacks_total{job="bilingual", kind="extractive"}', values: 0+6x240}
      - {series: 'podsum_summary_words_count{job="quiet"}', values: 0x199 2x40}
      - {series: 'podsum_fallbacks_total{job="quiet", kind="extractive"}', values: 0x199 2x40}
    alert_rule_test:
      - {alertname: PodsumFallbacksRising, eval_time: 3h, exp_alerts: []}
      - alertname: PodsumFallbacksRising
        eval_time: 4h
        exp_alerts: &fallbacks
          - exp_labels: {job: p, kind: extractive, severity: warning}
            exp_annotations:
              summary: A further 50% of summaries fall back (extractive).
              runbook_url: docs/runbook.md#podsumfallbacksrising

  - name: fallbacks fire after an idle day, which has no usual share
    interval: 1m
    input_series:
      - {series: 'podsum_summary_words_count{job="p"}', values: 0x120 2+2x30}
      - {series: 'podsum_fallbacks_total{job="p", kind="extractive"}', values: 0x120 1+1x30}
    alert_rule_test:
      - {alertname: PodsumFallbacksRising, eval_time: 150m, exp_alerts: *fallbacks}
