# A KVM host under libvirt, systemd-machined or Proxmox.
#
# The IPC of each guest:
#
#   rate(pmcd_cgroup_instructions_guest_total[5m]) / rate(pmcd_cgroup_cycles_guest_total[5m])
#     * on (instance, cgroup) group_left (vm) pmcd_cgroup_info
#
# The share of each VM's cycles that the host spends on exits and emulated devices:
#
#   rate(pmcd_cgroup_cycles_host_total[5m])
#     / (rate(pmcd_cgroup_cycles_host_total[5m]) + rate(pmcd_cgroup_cycles_guest_total[5m]))
#     * on (instance, cgroup) group_left (vm) pmcd_cgroup_info
#
# Isolated CPUs are left out unless a group names them. If vCPUs are pinned to such CPUs, give the
# first two groups a key such as `cpus: 0-63`.
groups:
  # :G counts while a guest runs, and :H while the host works for it.
  - name: vms
    scope: cgroup
    kinds: [vm]
    events: ["cycles:G", "instructions:G", "cycles:H", "instructions:H"]
    metrics:
      host_cycles_ratio: cycles_host / (cycles_host + cycles_guest)

  # How long each VM waits for a CPU. The wait of its vCPUs is what the guest sees as steal time.
  - {preset: scheduler, scope: cgroup, kinds: [vm]}

  # The CPU time of all vCPU threads, in the pool CPU/KVM, beside that of QEMU's other threads.
  # QEMU names its threads when it is started with `-name NAME,debug-threads=on`, as by libvirt.
  - name: qemu
    scope: pool
    match:
      - {name: qemu, comm: "qemu-system-*"}
      - {name: qemu, comm: qemu-kvm}
      - {name: qemu, comm: kvm}
    events: [cpu-clock, context-switches]
