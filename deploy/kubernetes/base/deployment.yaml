apiVersion: apps/v1
kind: Deployment
metadata:
  name: artifactd
spec:
  selector:
    matchLabels: {app: artifactd}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: artifactd}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      serviceAccountName: artifactd
      # A Service named artifactd would otherwise add ARTIFACTD_* variables of its own.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: artifactd}
      containers:
        - name: artifactd
          image: artifactd
          args: # Each variant adds --listen, and the flags that say who may call.
            - serve
            - --artifact-root=/store
            - --export-root=/exports
            - "--metrics-listen=[::]:9090"
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http-metrics, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: http-metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http-metrics}
            timeoutSeconds: 5
          lifecycle:
            preStop: # Go on serving until the pod's removal has reached every proxy.
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: store, mountPath: /store, readOnly: true}
            - {name: exports, mountPath: /exports}
      volumes:
        - name: store
          persistentVolumeClaim: {claimName: artifactd-store, readOnly: true}
        - name: exports
          persistentVolumeClaim: {claimName: artifactd-exports}
