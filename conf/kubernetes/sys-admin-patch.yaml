# For nodes with kernel.perf_event_paranoid above 2, as on Debian and Ubuntu, and for runtimes whose
# seccomp rules allow perf_event_open only with SYS_ADMIN, as CRI-O's do. Where the kernel does not
# ask for it, pmcd drops it as it starts.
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
