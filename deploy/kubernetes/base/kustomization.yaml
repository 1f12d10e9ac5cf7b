# What both variants share. Do not apply it alone: with no way to check callers, the server refuses to start.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, volumes.yaml, deployment.yaml, service.yaml, scaling.yaml]
