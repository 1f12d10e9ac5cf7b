# Prometheus alert rules. Name this file under `rule_files`.
groups:
  - name: artifactd
    rules:
      # A caller's own mistakes, such as a wrong slug or token, do not count.
      - alert: ArtifactdErrors
        expr: |
          sum by (job, instance) (rate(artifactd_failures_total{reason=~"INTERNAL|STORAGE_FAILED|STORAGE_FULL"}[5m]))
            / sum by (job, instance) (rate(grpc_server_started_total{grpc_service="artifactd.v1.ArtifactService"}[5m]))
            > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of calls to {{ $labels.instance }} fail in the server or its storage. See `reason` in its log."
      - alert: ArtifactdOverloaded
        expr: sum by (job, instance) (rate(artifactd_failures_total{reason="OVERLOADED"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps turning calls away. Add workers or replicas."
      # A server is also unready while it shuts down, which by default takes far less than two minutes.
      - alert: ArtifactdUnready
        expr: artifactd_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not ready. If a root is missing or hung, the `roots` line in its log names it."
