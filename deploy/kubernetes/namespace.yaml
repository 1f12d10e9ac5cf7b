apiVersion: v1
kind: Namespace
metadata:
  name: artifactd
  labels:
    istio-injection: enabled
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: artifactd
automountServiceAccountToken: false
