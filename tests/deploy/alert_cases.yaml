# For `promtool test rules`. Each instance is named for its trouble, and each series has one sample a minute.
rule_files: [../../deploy/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - series: grpc_server_started_total{instance="failing", grpc_service="artifactd.v1.ArtifactService"}
        values: 0+1000x20
      - series: artifactd_failures_total{instance="failing", reason="STORAGE_FAILED"}
        values: 0+20x20
      - series: grpc_server_started_total{instance="healthy", grpc_service="artifactd.v1.ArtifactService"}
        values: 0+1000x20
      - series: artifactd_failures_total{instance="healthy", reason="INTERNAL"}
        values: 0+5x20
      - series: artifactd_failures_total{instance="healthy", reason="ARTIFACT_NOT_FOUND"}
        values: 0+500x20
      - series: artifactd_ready{instance="healthy"}
        values: 1+0x20
      - series: artifactd_failures_total{instance="overloaded", reason="OVERLOADED"}
        values: 0+5x20
      - series: artifactd_failures_total{instance="one-burst", reason="OVERLOADED"}
        values: 0+0x12 500+0x7
      - series: artifactd_ready{instance="unready"}
        values: 1+0x11 0+0x8
      - series: artifactd_ready{instance="stopping"}
        values: 1+0x14 0
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ArtifactdErrors", instance="failing"}', value: 1}
          - {labels: '{alertname="ArtifactdOverloaded", instance="overloaded"}', value: 1}
          - {labels: '{alertname="ArtifactdUnready", instance="unready"}', value: 1}
