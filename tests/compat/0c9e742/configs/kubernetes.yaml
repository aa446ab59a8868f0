listen: ":19185"
groups:
  - name: ipc
    events: [cycles, instructions]
  - name: kernel
    events: [context-switches, cpu-migrations, page-faults]
  - name: workloads
    scope: cgroup
    cgroups:
      - /system.slice/*.service
      # Pods, under the kubelet's systemd driver and under its cgroupfs driver.
      - /kubepods.slice/kubepods-pod*.slice
      - /kubepods.slice/kubepods-b*.slice/kubepods-*-pod*.slice
      - /kubepods/pod*
      - /kubepods/b*/pod*
    events: [cycles, instructions, cpu-clock, context-switches]
