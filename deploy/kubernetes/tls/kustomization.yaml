# The variant for no mesh: the server itself speaks TLS and checks tokens. No pod starts until both Secrets exist.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: artifactd
resources: [../base]
images:
  - name: artifactd
    newName: registry.example.com/artifactd
    newTag: 0.3.0
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--listen=[::]:50051"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-cert=/secrets/tls/tls.crt}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-key=/secrets/tls/tls.key}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --token-file=/secrets/tokens/tokens}
  # Each Secret is mounted as a whole folder, because a file mounted with subPath is never updated.
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: artifactd}
      spec:
        template:
          spec:
            containers:
              - name: artifactd
                volumeMounts:
                  - {name: tls, mountPath: /secrets/tls, readOnly: true}
                  - {name: tokens, mountPath: /secrets/tokens, readOnly: true}
            volumes:
              - {name: tls, secret: {secretName: artifactd-tls}}
              - {name: tokens, secret: {secretName: artifactd-tokens}}
  # `grpc` would tell a gateway that the port is plain text.
  - target: {kind: Service}
    patch: |
      - {op: remove, path: /spec/ports/0/appProtocol}
  - target: {kind: Namespace}
    patch: |
      - {op: add, path: /metadata/labels, value: {pod-security.kubernetes.io/enforce: restricted}}
