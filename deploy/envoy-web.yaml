# HTTP/JSON and gRPC-Web for the read-only RPCs. From the repository's root:
#
#   artifactd serve --token-file tokens
#   envoy -c deploy/envoy-web.yaml
#
# The server needs --token-file, or whoever reaches Envoy would count as Envoy's own user. A web page
# gains nothing here: hosts are named, routes are exact, and there is no CORS. It listens on loopback:
# add TLS, and your host's name, before you open it to a network.
static_resources:
  listeners:
    - name: artifactd-web
      address:
        socket_address: {address: 127.0.0.1, port_value: 50080}
      # The transcoder holds a whole request or reply in this buffer.
      per_connection_buffer_limit_bytes: 134217728
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: artifactd_web
                preserve_external_request_id: true
                http_filters:
                  - name: envoy.filters.http.grpc_web
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.grpc_web.v3.GrpcWeb
                  - name: envoy.filters.http.grpc_json_transcoder
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.grpc_json_transcoder.v3.GrpcJsonTranscoder
                      proto_descriptor: stubs/python/artifactd/v1/descriptors.binpb
                      services: [artifactd.v1.ArtifactService]
                      auto_mapping: true # POST to /artifactd.v1.ArtifactService/METHOD
                      convert_grpc_status: true # An error becomes JSON, with its reason.
                      print_options:
                        preserve_proto_field_names: true
                        always_print_primitive_fields: true
                        stream_newline_delimited: true
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                route_config:
                  virtual_hosts:
                    - name: artifactd
                      # Any other name is refused, as a page that rebinds its own name to us would send.
                      domains: ["127.0.0.1:50080", "localhost:50080"]
                      routes:
                        - match: {path: /artifactd.v1.ArtifactService/ReadArtifact}
                          route: &artifactd {cluster: artifactd, timeout: 60s}
                        - match: {path: /artifactd.v1.ArtifactService/BatchReadArtifacts}
                          route: *artifactd
                        - match: {path: /artifactd.v1.ArtifactService/InspectArtifact}
                          route: *artifactd
                        - match: {path: /artifactd.v1.ArtifactService/ListRegistry}
                          route: *artifactd
                        - match: {path: /artifactd.v1.ArtifactService/ListArtifacts}
                          route: *artifactd
                        - match: {path: /artifactd.v1.ArtifactService/DiffArtifacts}
                          route: *artifactd
                        - match: {path: /artifactd.v1.ArtifactService/WatchArtifacts}
                          route: {cluster: artifactd, timeout: 0s}
  clusters:
    - name: artifactd
      type: STRICT_DNS
      connect_timeout: 1s
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config:
            http2_protocol_options: {}
      circuit_breakers:
        thresholds:
          - max_requests: 10000 # Each open watch is one, and the default is 1,024.
      load_assignment:
        cluster_name: artifactd
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 50051}}}
