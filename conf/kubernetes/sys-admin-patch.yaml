# For nodes with kernel.perf_event_paranoid above 2, as on Debian and Ubuntu. On the other nodes of
# the cluster, pmcd drops SYS_ADMIN as it starts.
#
#   kubectl -n pmcd patch daemonset pmcd --patch-file sys-admin-patch.yaml
spec:
  template:
    spec:
      containers:
        - name: pmcd
          securityContext:
            capabilities:
              add: [PERFMON, BPF, SETUID, SETGID, KILL, SYS_ADMIN]
