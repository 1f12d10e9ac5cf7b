# The variant for Istio's sidecars, which authenticate callers. tls/ is the variant for no mesh.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: artifactd
resources: [base, istio.yaml]
# Apply in the order written, so that the policies exist before the Sidecar lets calls through.
sortOptions: {order: fifo}
images:
  - name: artifactd
    newName: registry.example.com/artifactd
    newTag: 0.3.0
patches:
  # --trust-network admits whoever can connect. On loopback that is the sidecar, or nobody if there is none.
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--listen=127.0.0.1:50051"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --trust-network}
  # The sidecar must outlast the preStop sleep and the drain.
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/metadata/annotations/proxy.istio.io~1config
        value: "terminationDrainDuration: 20s"
  - target: {kind: Namespace}
    patch: |
      - {op: add, path: /metadata/labels, value: {istio-injection: enabled}}
  # Istio serves our metrics, merged with its own, on this port.
  - target: {kind: NetworkPolicy}
    patch: |
      - {op: add, path: /spec/ingress/-, value: {ports: [{port: 15020}]}}
