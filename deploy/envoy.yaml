# Envoy in front of two replicas. It listens on loopback: add TLS before you open it to a network.
static_resources:
  listeners:
    - name: artifactd
      address:
        socket_address: {address: 127.0.0.1, port_value: 50050}
      # A call can be retried only while its request fits in this buffer.
      per_connection_buffer_limit_bytes: 9437184
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: artifactd
                preserve_external_request_id: true
                http_filters:
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                route_config:
                  virtual_hosts:
                    - name: artifactd
                      domains: ["*"]
                      routes:
                        - match:
                            safe_regex:
                              regex: /artifactd\.v1\.ArtifactService/((Read|BatchRead|Inspect|List|Watch|Diff)Artifacts?|ListRegistry)
                          route:
                            cluster: artifactd
                            timeout: 0s # The caller's deadline governs, and a watch has none.
                            retry_policy:
                              # A replica that is stopping answers a call it has not begun with `cancelled`.
                              retry_on: connect-failure,refused-stream,reset,unavailable,cancelled
                              num_retries: 3
                              host_selection_retry_max_attempts: 5
                              retry_host_predicate:
                                - name: envoy.retry_host_predicates.previous_hosts
                                  typed_config:
                                    "@type": type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
                        # ExportToPath, health and reflection. A repeated export could undo a later write.
                        - match: {prefix: /}
                          route: {cluster: artifactd, timeout: 0s}
  clusters:
    - name: artifactd
      type: STRICT_DNS
      lb_policy: ROUND_ROBIN
      connect_timeout: 1s
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config:
            http2_protocol_options: {}
      circuit_breakers:
        thresholds:
          - max_retries: 256 # The default of 3 would drop calls when a replica goes.
            max_requests: 10000 # Each open watch is one, and the default is 1,024.
            max_pending_requests: 10000
      health_checks:
        - grpc_health_check: {service_name: artifactd.v1.ArtifactService}
          interval: 1s
          no_traffic_interval: 1s
          timeout: 2s
          unhealthy_threshold: 2
          healthy_threshold: 1
      load_assignment:
        cluster_name: artifactd
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 50051}}}
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 50052}}}
