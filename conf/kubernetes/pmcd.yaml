# pmcd on every Linux node: see docs/fleet.md. Set `image` to where you pushed yours.
apiVersion: v1
kind: Namespace
metadata:
  name: pmcd
  labels:
    # The stricter levels allow neither hostPath volumes nor these capabilities.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pmcd
  namespace: pmcd
data:
  pmcd.yaml: |
    listen: ":19185"
    groups:
      - name: ipc
        events: [cycles, instructions]
      - name: kernel
        events: [context-switches, cpu-migrations, page-faults]
      - name: workloads
        scope: cgroup
        kinds: [service, pod]
        events: [cycles, instructions, cpu-clock, context-switches]
      - preset: scheduler
        scope: cgroup
        kinds: [service, pod]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: pmcd
  namespace: pmcd
  labels:
    app.kubernetes.io/name: pmcd
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pmcd
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: pmcd
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: pmcd
          image: localhost/pmcd:latest
          imagePullPolicy: IfNotPresent
          args:
            - --config.file=/etc/pmcd/pmcd.yaml
            - --config.watch
            - --path.sysfs=/host/sys
            - --path.procfs=/host/proc
          ports:
            - name: metrics
              containerPort: 19185
          readinessProbe:
            httpGet: {path: /-/ready, port: metrics}
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            # Kubernetes gives added capabilities to no other user.
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            capabilities:
              drop: [ALL]
              # Nodes with Debian, Ubuntu or CRI-O need sys-admin-patch.yaml as well.
              # With the last three, the process that serves HTTP leaves root.
              add: [PERFMON, BPF, SETUID, SETGID, KILL]
          volumeMounts:
            # With subPath, a change of the ConfigMap would never arrive.
            - {name: config, mountPath: /etc/pmcd, readOnly: true}
            - {name: sys, mountPath: /host/sys, readOnly: true, recursiveReadOnly: IfPossible}
            - {name: proc, mountPath: /host/proc, readOnly: true, recursiveReadOnly: IfPossible}
      volumes:
        - name: config
          configMap: {name: pmcd}
        - name: sys
          hostPath: {path: /sys, type: Directory}
        - name: proc
          hostPath: {path: /proc, type: Directory}
