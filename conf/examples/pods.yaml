# The IPC of every Kubernetes pod, its containers included:
#
#   rate(pmcd_cgroup_instructions_total[5m]) / rate(pmcd_cgroup_cycles_total[5m])
#     * on (instance, cgroup) group_left (pod_uid) pmcd_cgroup_info
#     * on (pod_uid) group_left (namespace, pod) label_replace(kube_pod_info, "pod_uid", "$1", "uid", "(.+)")
groups:
  - name: pods
    scope: cgroup
    kinds: [pod]
    events: [cycles, instructions, cpu-clock, context-switches]

  # Whether a pod waits for a CPU, or is held back by its CPU limit.
  - {preset: scheduler, scope: cgroup, kinds: [pod]}
