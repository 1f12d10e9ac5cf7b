apiVersion: v1
kind: Namespace
metadata:
  name: artifactd
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: artifactd
automountServiceAccountToken: false
