apiVersion: v1
kind: Service
metadata:
  name: artifactd
spec:
  selector: {app: artifactd}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
---
# Only namespaces with this label may connect, if the cluster's network plugin enforces policies.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: artifactd
spec:
  podSelector:
    matchLabels: {app: artifactd}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {artifactd-client: "true"}
      ports: [{port: 50051}]
    - ports: [{port: 9090}] # Metrics and probes.
