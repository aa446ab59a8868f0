# The IPC of every Kubernetes pod, its containers included:
#
#   rate(pmcd_cgroup_instructions_total[5m]) / rate(pmcd_cgroup_cycles_total[5m])
#     * on (instance, cgroup) group_left (pod_uid) pmcd_cgroup_info
#     * on (pod_uid) group_left (namespace, pod) label_replace(kube_pod_info, "pod_uid", "$1", "uid", "(.+)")
groups:
  - name: pods
    scope: cgroup
    cgroups:
      # The kubelet's systemd driver: guaranteed pods, then burstable and best-effort ones.
      - /kubepods.slice/kubepods-pod*.slice
      - /kubepods.slice/kubepods-b*.slice/kubepods-*-pod*.slice
      # Its cgroupfs driver.
      - /kubepods/pod*
      - /kubepods/b*/pod*
    events: [cycles, instructions, cpu-clock, context-switches]
