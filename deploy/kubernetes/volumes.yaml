# Bind this claim to the volume that the producer writes to.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: artifactd-store
spec:
  accessModes: [ReadOnlyMany]
  resources:
    requests: {storage: 10Gi}
---
# Every replica mounts the same one, so that racing exports have one winner. User 65532 must be able to write it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: artifactd-exports
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
