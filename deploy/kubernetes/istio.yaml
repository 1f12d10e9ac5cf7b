apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata:
  name: artifactd
spec:
  selector:
    matchLabels: {app: artifactd}
  mtls: {mode: STRICT}
---
# What is not listed here is denied.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: artifactd
spec:
  selector:
    matchLabels: {app: artifactd}
  action: ALLOW
  rules:
    - from:
        - source: {principals: ["*"]}
      to:
        - operation:
            paths:
              - /artifactd.v1.ArtifactService/ReadArtifact
              - /artifactd.v1.ArtifactService/BatchReadArtifacts
              - /artifactd.v1.ArtifactService/InspectArtifact
              - /artifactd.v1.ArtifactService/ListRegistry
              - /artifactd.v1.ArtifactService/ListArtifacts
              - /artifactd.v1.ArtifactService/WatchArtifacts
              - /artifactd.v1.ArtifactService/DiffArtifacts
              - /grpc.health.v1.Health/*
              - /grpc.reflection.*
    - from:
        - source: {principals: [cluster.local/ns/docs/sa/publisher]}
      to:
        - operation:
            paths: [/artifactd.v1.ArtifactService/ExportToPath]
---
# The server listens on loopback, where no other pod can reach it. This has the sidecar forward calls there.
apiVersion: networking.istio.io/v1
kind: Sidecar
metadata:
  name: artifactd
spec:
  workloadSelector:
    labels: {app: artifactd}
  ingress:
    - port: {number: 50051, protocol: GRPC, name: grpc}
      defaultEndpoint: 127.0.0.1:50051
---
# Left alone, Istio retries every call, and a repeated export could undo a later write.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: artifactd
spec:
  hosts: [artifactd]
  http:
    - match:
        - uri: {exact: /artifactd.v1.ArtifactService/ExportToPath}
      retries: {attempts: 0}
      route:
        - destination: {host: artifactd}
    - retries: {attempts: 3, retryOn: "connect-failure,refused-stream,reset,unavailable,cancelled"}
      route:
        - destination: {host: artifactd}
