# Recording rules for pmcd: see docs/fleet.md.
#
# Each ratio divides two rates that cover the same CPUs and the same time:
# - Equal count_over_time() leaves out a CPU or cgroup on which one term is, or lately was, absent.
# - The system and cgroup scopes have no cpu label. There, pmcd's own formula (NAME_average) is the
#   proof that one group counts both terms. Its value is not used.
# - "> 0" makes the ratio of something idle absent, not NaN.
groups:
  - name: pmcd-hosts
    interval: 1m
    rules:
      - record: instance:pmcd_ipc:ratio_rate5m
        expr: |
          sum without (cpu) (
            rate(pmcd_cpu_instructions_total[5m])
            and count_over_time(pmcd_cpu_instructions_total[5m]) == count_over_time(pmcd_cpu_cycles_total[5m])
          ) / (sum without (cpu) (
            rate(pmcd_cpu_cycles_total[5m])
            and count_over_time(pmcd_cpu_instructions_total[5m]) == count_over_time(pmcd_cpu_cycles_total[5m])
          ) > 0)
          or
          rate(pmcd_system_instructions_total[5m]) / (rate(pmcd_system_cycles_total[5m]) > 0)
            and count_over_time(pmcd_system_instructions_total[5m]) == count_over_time(pmcd_system_cycles_total[5m])
            and pmcd_system_ipc_average

      - record: instance:pmcd_branch_miss_ratio:ratio_rate5m
        expr: |
          sum without (cpu) (
            rate(pmcd_cpu_branch_misses_total[5m])
            and count_over_time(pmcd_cpu_branch_misses_total[5m]) == count_over_time(pmcd_cpu_branches_total[5m])
          ) / (sum without (cpu) (
            rate(pmcd_cpu_branches_total[5m])
            and count_over_time(pmcd_cpu_branch_misses_total[5m]) == count_over_time(pmcd_cpu_branches_total[5m])
          ) > 0)
          or
          rate(pmcd_system_branch_misses_total[5m]) / (rate(pmcd_system_branches_total[5m]) > 0)
            and count_over_time(pmcd_system_branch_misses_total[5m]) == count_over_time(pmcd_system_branches_total[5m])
            and pmcd_system_branch_miss_ratio_average

      - record: instance:pmcd_branch_mpki:ratio_rate5m
        expr: |
          1000 * sum without (cpu) (
            rate(pmcd_cpu_branch_misses_total[5m])
            and count_over_time(pmcd_cpu_branch_misses_total[5m]) == count_over_time(pmcd_cpu_instructions_total[5m])
          ) / (sum without (cpu) (
            rate(pmcd_cpu_instructions_total[5m])
            and count_over_time(pmcd_cpu_branch_misses_total[5m]) == count_over_time(pmcd_cpu_instructions_total[5m])
          ) > 0)
          or
          1000 * rate(pmcd_system_branch_misses_total[5m]) / (rate(pmcd_system_instructions_total[5m]) > 0)
            and count_over_time(pmcd_system_branch_misses_total[5m]) == count_over_time(pmcd_system_instructions_total[5m])
            and pmcd_system_branch_mpki_average

      - record: instance:pmcd_l2_mpki:ratio_rate5m
        expr: |
          1000 * sum without (cpu) (
            rate(pmcd_cpu_l2_misses_total[5m])
            and count_over_time(pmcd_cpu_l2_misses_total[5m]) == count_over_time(pmcd_cpu_instructions_total[5m])
          ) / (sum without (cpu) (
            rate(pmcd_cpu_instructions_total[5m])
            and count_over_time(pmcd_cpu_l2_misses_total[5m]) == count_over_time(pmcd_cpu_instructions_total[5m])
          ) > 0)
          or
          1000 * rate(pmcd_system_l2_misses_total[5m]) / (rate(pmcd_system_instructions_total[5m]) > 0)
            and count_over_time(pmcd_system_l2_misses_total[5m]) == count_over_time(pmcd_system_instructions_total[5m])
            and pmcd_system_l2_mpki_average

      - record: instance:pmcd_llc_miss_ratio:ratio_rate5m
        expr: |
          sum without (cpu) (
            rate(pmcd_cpu_llc_misses_total[5m])
            and count_over_time(pmcd_cpu_llc_misses_total[5m]) == count_over_time(pmcd_cpu_llc_references_total[5m])
          ) / (sum without (cpu) (
            rate(pmcd_cpu_llc_references_total[5m])
            and count_over_time(pmcd_cpu_llc_misses_total[5m]) == count_over_time(pmcd_cpu_llc_references_total[5m])
          ) > 0)
          or
          rate(pmcd_system_llc_misses_total[5m]) / (rate(pmcd_system_llc_references_total[5m]) > 0)
            and count_over_time(pmcd_system_llc_misses_total[5m]) == count_over_time(pmcd_system_llc_references_total[5m])
            and pmcd_system_llc_miss_ratio_average

      - record: instance:pmcd_llc_mpki:ratio_rate5m
        expr: |
          1000 * sum without (cpu) (
            rate(pmcd_cpu_llc_misses_total[5m])
            and count_over_time(pmcd_cpu_llc_misses_total[5m]) == count_over_time(pmcd_cpu_instructions_total[5m])
          ) / (sum without (cpu) (
            rate(pmcd_cpu_instructions_total[5m])
            and count_over_time(pmcd_cpu_llc_misses_total[5m]) == count_over_time(pmcd_cpu_instructions_total[5m])
          ) > 0)
          or
          1000 * rate(pmcd_system_llc_misses_total[5m]) / (rate(pmcd_system_instructions_total[5m]) > 0)
            and count_over_time(pmcd_system_llc_misses_total[5m]) == count_over_time(pmcd_system_instructions_total[5m])
            and pmcd_system_llc_mpki_average

      # The share of the time that each part of each group was really measured.
      - record: instance:pmcd_coverage:ratio_rate5m
        expr: |
          sum without (cpu) (rate(pmcd_cpu_running_seconds_total[5m]))
            / (sum without (cpu) (rate(pmcd_cpu_enabled_seconds_total[5m])) > 0)
          or
          rate(pmcd_system_running_seconds_total[5m]) / (rate(pmcd_system_enabled_seconds_total[5m]) > 0)

  # No rule adds one cgroup to another. Nor does a service or pod lie in another of its kind, so
  # sums over services, or over pods, count nothing twice.
  - name: pmcd-cgroups
    interval: 1m
    rules:
      - record: cgroup:pmcd_ipc:ratio_rate5m
        expr: |
          rate(pmcd_cgroup_instructions_total[5m]) / (rate(pmcd_cgroup_cycles_total[5m]) > 0)
            and count_over_time(pmcd_cgroup_instructions_total[5m]) == count_over_time(pmcd_cgroup_cycles_total[5m])
            and pmcd_cgroup_ipc_average

      - record: cgroup:pmcd_branch_miss_ratio:ratio_rate5m
        expr: |
          rate(pmcd_cgroup_branch_misses_total[5m]) / (rate(pmcd_cgroup_branches_total[5m]) > 0)
            and count_over_time(pmcd_cgroup_branch_misses_total[5m]) == count_over_time(pmcd_cgroup_branches_total[5m])
            and pmcd_cgroup_branch_miss_ratio_average

      - record: cgroup:pmcd_branch_mpki:ratio_rate5m
        expr: |
          1000 * rate(pmcd_cgroup_branch_misses_total[5m]) / (rate(pmcd_cgroup_instructions_total[5m]) > 0)
            and count_over_time(pmcd_cgroup_branch_misses_total[5m]) == count_over_time(pmcd_cgroup_instructions_total[5m])
            and pmcd_cgroup_branch_mpki_average

      - record: cgroup:pmcd_l2_mpki:ratio_rate5m
        expr: |
          1000 * rate(pmcd_cgroup_l2_misses_total[5m]) / (rate(pmcd_cgroup_instructions_total[5m]) > 0)
            and count_over_time(pmcd_cgroup_l2_misses_total[5m]) == count_over_time(pmcd_cgroup_instructions_total[5m])
            and pmcd_cgroup_l2_mpki_average

      - record: cgroup:pmcd_llc_miss_ratio:ratio_rate5m
        expr: |
          rate(pmcd_cgroup_llc_misses_total[5m]) / (rate(pmcd_cgroup_llc_references_total[5m]) > 0)
            and count_over_time(pmcd_cgroup_llc_misses_total[5m]) == count_over_time(pmcd_cgroup_llc_references_total[5m])
            and pmcd_cgroup_llc_miss_ratio_average

      - record: cgroup:pmcd_llc_mpki:ratio_rate5m
        expr: |
          1000 * rate(pmcd_cgroup_llc_misses_total[5m]) / (rate(pmcd_cgroup_instructions_total[5m]) > 0)
            and count_over_time(pmcd_cgroup_llc_misses_total[5m]) == count_over_time(pmcd_cgroup_instructions_total[5m])
            and pmcd_cgroup_llc_mpki_average

      - record: cgroup:pmcd_coverage:ratio_rate5m
        expr: |
          rate(pmcd_cgroup_running_seconds_total[5m]) / (rate(pmcd_cgroup_enabled_seconds_total[5m]) > 0)

      # Only slices are above these. A user's or a container's own services are left out.
      - record: service:pmcd_cgroup:info
        expr: |
          pmcd_cgroup_info{kind="service", cgroup=~"(/[^/]+[.]slice)*/[^/]+"}

      # Pods that are not inside a pod, named where kube-state-metrics knows them.
      - record: pod:pmcd_cgroup:info
        expr: |
          pmcd_cgroup_info{kind="pod", cgroup!~".*pod[0-9a-f_-]{32}.*/.*"}
            * on (pod_uid) group_left (namespace, pod)
              group by (pod_uid, namespace, pod) (label_replace(kube_pod_info, "pod_uid", "$1", "uid", "(.+)"))
          or on (job, instance, cgroup)
          pmcd_cgroup_info{kind="pod", cgroup!~".*pod[0-9a-f_-]{32}.*/.*"}

      - record: service:pmcd_ipc:ratio_rate5m
        expr: |
          cgroup:pmcd_ipc:ratio_rate5m
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: service:pmcd_branch_miss_ratio:ratio_rate5m
        expr: |
          cgroup:pmcd_branch_miss_ratio:ratio_rate5m
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: service:pmcd_branch_mpki:ratio_rate5m
        expr: |
          cgroup:pmcd_branch_mpki:ratio_rate5m
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: service:pmcd_l2_mpki:ratio_rate5m
        expr: |
          cgroup:pmcd_l2_mpki:ratio_rate5m
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: service:pmcd_llc_miss_ratio:ratio_rate5m
        expr: |
          cgroup:pmcd_llc_miss_ratio:ratio_rate5m
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: service:pmcd_llc_mpki:ratio_rate5m
        expr: |
          cgroup:pmcd_llc_mpki:ratio_rate5m
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: service:pmcd_coverage:ratio_rate5m
        expr: |
          cgroup:pmcd_coverage:ratio_rate5m
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      # The two terms of IPC, for sums over hosts or over time.
      - record: service:pmcd_cycles:rate5m
        expr: |
          (rate(pmcd_cgroup_cycles_total[5m]) and cgroup:pmcd_ipc:ratio_rate5m)
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: service:pmcd_instructions:rate5m
        expr: |
          (rate(pmcd_cgroup_instructions_total[5m]) and cgroup:pmcd_ipc:ratio_rate5m)
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: pod:pmcd_ipc:ratio_rate5m
        expr: |
          cgroup:pmcd_ipc:ratio_rate5m
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_branch_miss_ratio:ratio_rate5m
        expr: |
          cgroup:pmcd_branch_miss_ratio:ratio_rate5m
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_branch_mpki:ratio_rate5m
        expr: |
          cgroup:pmcd_branch_mpki:ratio_rate5m
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_l2_mpki:ratio_rate5m
        expr: |
          cgroup:pmcd_l2_mpki:ratio_rate5m
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_llc_miss_ratio:ratio_rate5m
        expr: |
          cgroup:pmcd_llc_miss_ratio:ratio_rate5m
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_llc_mpki:ratio_rate5m
        expr: |
          cgroup:pmcd_llc_mpki:ratio_rate5m
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_coverage:ratio_rate5m
        expr: |
          cgroup:pmcd_coverage:ratio_rate5m
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_cycles:rate5m
        expr: |
          (rate(pmcd_cgroup_cycles_total[5m]) and cgroup:pmcd_ipc:ratio_rate5m)
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_instructions:rate5m
        expr: |
          (rate(pmcd_cgroup_instructions_total[5m]) and cgroup:pmcd_ipc:ratio_rate5m)
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info
