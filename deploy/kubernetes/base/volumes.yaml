# A PersistentVolume binds to one claim only. So these need two volumes, both apart from the
# producer's own, even where all of them point at one file server. Create them under these names.
#
# This one's volume points at the folder that the producer writes to.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: artifactd-store
spec:
  accessModes: [ReadOnlyMany]
  storageClassName: "" # Or the cluster would provision a new, empty store.
  volumeName: artifactd-store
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
  storageClassName: ""
  volumeName: artifactd-exports
  resources:
    requests: {storage: 10Gi}
