# For a scrape job named mrbridge.
groups:
  - name: mrbridge
    rules:
      - alert: MrbridgeDaemonDown
        expr: up{job="mrbridge"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The daemon does not answer. Jobs go on, but nobody records them. Run "mrbridge daemon status".
      - alert: MrbridgeKafkaUnreachable
        expr: mrbridge_kafka_connected == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The daemon cannot reach Kafka, and bridge jobs fail without it. Start the broker.
      - alert: MrbridgeRelaysMissing
        expr: mrbridge_relays_missing > 0 and mrbridge_kafka_connected == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} workers have no relay that reports. The dashboard names those that have stopped."
      - alert: MrbridgeJobsFailing
        expr: >-
          sum(increase(mrbridge_jobs_total{state="failed"}[1h])) > 3
          and sum(increase(mrbridge_jobs_total{state="failed"}[1h])) > 0.5 * sum(increase(mrbridge_jobs_total[1h]))
        labels: { severity: warning }
        annotations:
          summary: Most jobs of the last hour have failed. Run "mrbridge job list --state failed".
      - alert: MrbridgeOutputLost
        expr: increase(mrbridge_fallbacks_total{reason="lost_output"}[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: A job started again on Hadoop's shuffle since its map output was lost. Check the disks and retention.
