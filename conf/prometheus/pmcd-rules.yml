# Recording rules for pmcd: see docs/fleet.md.
#
# Each ratio divides two rates that cover the same CPUs and the same time:
# - Equal count_over_time() leaves out a CPU or cgroup on which one term is, or lately was, absent.
# - Only the cpu scope has a cpu label. Elsewhere, pmcd's own formula (NAME_average) is the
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

      # The root's clock also runs while a CPU is idle.
      - record: cgroup:pmcd_cpu_seconds:rate5m
        expr: |
          rate(pmcd_cgroup_cpu_clock_seconds_total{cgroup!="/"}[5m])
            or rate(pmcd_cgroup_task_clock_seconds_total{cgroup!="/"}[5m])

      - record: cgroup:pmcd_wait:ratio_rate5m
        expr: |
          rate(pmcd_cgroup_runqueue_wait_seconds_total[5m])
            / (rate(pmcd_cgroup_runqueue_wait_seconds_total[5m]) + rate(pmcd_cgroup_cpu_clock_seconds_total[5m]) > 0)
            and count_over_time(pmcd_cgroup_runqueue_wait_seconds_total[5m]) == count_over_time(pmcd_cgroup_cpu_clock_seconds_total[5m])
            and pmcd_cgroup_runqueue_wait_ratio_average{cgroup!="/"}

      - record: cgroup:pmcd_throttled:ratio_rate5m
        expr: |
          rate(pmcd_cgroup_throttled_seconds_total[5m])
            / (rate(pmcd_cgroup_throttled_seconds_total[5m]) + rate(pmcd_cgroup_cpu_clock_seconds_total[5m]) > 0)
            and count_over_time(pmcd_cgroup_throttled_seconds_total[5m]) == count_over_time(pmcd_cgroup_cpu_clock_seconds_total[5m])
            and cgroup:pmcd_cpu_seconds:rate5m

      - record: cgroup:pmcd_topdown:ratio_rate5m
        expr: |
          rate(pmcd_cgroup_topdown_retiring_slots_total[5m]) / (rate(pmcd_cgroup_topdown_slots_total[5m]) > 0)
            and count_over_time(pmcd_cgroup_topdown_retiring_slots_total[5m]) == count_over_time(pmcd_cgroup_topdown_slots_total[5m])
            and pmcd_cgroup_topdown_retiring_ratio_average
        labels: {category: retiring}

      - record: cgroup:pmcd_topdown:ratio_rate5m
        expr: |
          rate(pmcd_cgroup_topdown_bad_speculation_slots_total[5m]) / (rate(pmcd_cgroup_topdown_slots_total[5m]) > 0)
            and count_over_time(pmcd_cgroup_topdown_bad_speculation_slots_total[5m]) == count_over_time(pmcd_cgroup_topdown_slots_total[5m])
            and pmcd_cgroup_topdown_bad_speculation_ratio_average
        labels: {category: bad_speculation}

      - record: cgroup:pmcd_topdown:ratio_rate5m
        expr: |
          rate(pmcd_cgroup_topdown_frontend_bound_slots_total[5m]) / (rate(pmcd_cgroup_topdown_slots_total[5m]) > 0)
            and count_over_time(pmcd_cgroup_topdown_frontend_bound_slots_total[5m]) == count_over_time(pmcd_cgroup_topdown_slots_total[5m])
            and pmcd_cgroup_topdown_frontend_bound_ratio_average
        labels: {category: frontend_bound}

      - record: cgroup:pmcd_topdown:ratio_rate5m
        expr: |
          rate(pmcd_cgroup_topdown_backend_bound_slots_total[5m]) / (rate(pmcd_cgroup_topdown_slots_total[5m]) > 0)
            and count_over_time(pmcd_cgroup_topdown_backend_bound_slots_total[5m]) == count_over_time(pmcd_cgroup_topdown_slots_total[5m])
            and pmcd_cgroup_topdown_backend_bound_ratio_average
        labels: {category: backend_bound}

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

      - record: service:pmcd_cpu_seconds:rate5m
        expr: |
          cgroup:pmcd_cpu_seconds:rate5m
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: service:pmcd_wait:ratio_rate5m
        expr: |
          cgroup:pmcd_wait:ratio_rate5m
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: service:pmcd_throttled:ratio_rate5m
        expr: |
          cgroup:pmcd_throttled:ratio_rate5m
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: service:pmcd_topdown:ratio_rate5m
        expr: |
          cgroup:pmcd_topdown:ratio_rate5m
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      # The terms of IPC and of wait, for sums over hosts or over time.
      - record: service:pmcd_cycles:rate5m
        expr: |
          (rate(pmcd_cgroup_cycles_total[5m]) and cgroup:pmcd_ipc:ratio_rate5m)
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: service:pmcd_instructions:rate5m
        expr: |
          (rate(pmcd_cgroup_instructions_total[5m]) and cgroup:pmcd_ipc:ratio_rate5m)
            * on (job, instance, cgroup) group_left (unit) service:pmcd_cgroup:info

      - record: service:pmcd_wait_seconds:rate5m
        expr: |
          (rate(pmcd_cgroup_runqueue_wait_seconds_total[5m]) and cgroup:pmcd_wait:ratio_rate5m)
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

      - record: pod:pmcd_cpu_seconds:rate5m
        expr: |
          cgroup:pmcd_cpu_seconds:rate5m
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_wait:ratio_rate5m
        expr: |
          cgroup:pmcd_wait:ratio_rate5m
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_throttled:ratio_rate5m
        expr: |
          cgroup:pmcd_throttled:ratio_rate5m
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_topdown:ratio_rate5m
        expr: |
          cgroup:pmcd_topdown:ratio_rate5m
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_cycles:rate5m
        expr: |
          (rate(pmcd_cgroup_cycles_total[5m]) and cgroup:pmcd_ipc:ratio_rate5m)
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_instructions:rate5m
        expr: |
          (rate(pmcd_cgroup_instructions_total[5m]) and cgroup:pmcd_ipc:ratio_rate5m)
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      - record: pod:pmcd_wait_seconds:rate5m
        expr: |
          (rate(pmcd_cgroup_runqueue_wait_seconds_total[5m]) and cgroup:pmcd_wait:ratio_rate5m)
            * on (job, instance, cgroup) group_left (pod_uid, namespace, pod) pod:pmcd_cgroup:info

      # kube-state-metrics writes the runtime before the id, as in containerd://ID.
      - record: container:pmcd_cgroup:info
        expr: |
          pmcd_cgroup_info{kind="container"}
            * on (container_id) group_left (namespace, pod, container)
              group by (container_id, namespace, pod, container) (
                label_replace(kube_pod_container_info{container_id!=""}, "container_id", "$1", "container_id", ".*://(.+)")
              )
          or on (job, instance, cgroup)
          pmcd_cgroup_info{kind="container"}

      - record: container:pmcd_ipc:ratio_rate5m
        expr: |
          cgroup:pmcd_ipc:ratio_rate5m
            * on (job, instance, cgroup) group_left (container_id, namespace, pod, container) container:pmcd_cgroup:info

      - record: container:pmcd_cpu_seconds:rate5m
        expr: |
          cgroup:pmcd_cpu_seconds:rate5m
            * on (job, instance, cgroup) group_left (container_id, namespace, pod, container) container:pmcd_cgroup:info

      - record: container:pmcd_wait:ratio_rate5m
        expr: |
          cgroup:pmcd_wait:ratio_rate5m
            * on (job, instance, cgroup) group_left (container_id, namespace, pod, container) container:pmcd_cgroup:info

      - record: container:pmcd_throttled:ratio_rate5m
        expr: |
          cgroup:pmcd_throttled:ratio_rate5m
            * on (job, instance, cgroup) group_left (container_id, namespace, pod, container) container:pmcd_cgroup:info

      # What made each pod. A Deployment has a new ReplicaSet for each deploy.
      - record: pod:pmcd_revision:info
        expr: |
          group by (pod_uid, namespace, created_by_kind, revision) (
            label_replace(
              label_replace(kube_pod_info{created_by_name!~"|<none>", created_by_kind!="Node"}, "pod_uid", "$1", "uid", "(.+)"),
              "revision", "$1", "created_by_name", "(.+)"
            )
          )

      - record: pod:pmcd_workload:info
        expr: |
          pod:pmcd_revision:info{created_by_kind="ReplicaSet"}
            * on (namespace, revision) group_left (workload) group by (namespace, revision, workload) (
              label_replace(
                label_replace(kube_replicaset_owner{owner_kind=~"Deployment|Rollout"}, "revision", "$1", "replicaset", "(.+)"),
                "workload", "$1", "owner_name", "(.+)"
              )
            )
          or on (pod_uid)
          label_replace(pod:pmcd_revision:info, "workload", "$1", "revision", "(.+)")

      - record: workload:pmcd_cpu_seconds:rate5m
        expr: |
          sum by (job, namespace, workload, revision) (
            pod:pmcd_cpu_seconds:rate5m
              * on (pod_uid) group_left (workload, revision) pod:pmcd_workload:info
          )

      - record: workload:pmcd_cycles:rate5m
        expr: |
          sum by (job, namespace, workload, revision) (
            pod:pmcd_cycles:rate5m
              * on (pod_uid) group_left (workload, revision) pod:pmcd_workload:info
          )

      - record: workload:pmcd_instructions:rate5m
        expr: |
          sum by (job, namespace, workload, revision) (
            pod:pmcd_instructions:rate5m
              * on (pod_uid) group_left (workload, revision) pod:pmcd_workload:info
          )

      - record: workload:pmcd_ipc:ratio_rate5m
        expr: |
          workload:pmcd_instructions:rate5m / workload:pmcd_cycles:rate5m

      - record: workload:pmcd_wait:ratio_rate5m
        expr: |
          sum by (job, namespace, workload, revision) (
            pod:pmcd_wait_seconds:rate5m
              * on (pod_uid) group_left (workload, revision) pod:pmcd_workload:info
          ) / sum by (job, namespace, workload, revision) (
            (pod:pmcd_wait_seconds:rate5m + pod:pmcd_cpu_seconds:rate5m)
              * on (pod_uid) group_left (workload, revision) pod:pmcd_workload:info
          )

  - name: pmcd-pools
    interval: 1m
    rules:
      - record: pool:pmcd_cpu_seconds:rate5m
        expr: |
          rate(pmcd_pool_cpu_clock_seconds_total[5m]) or rate(pmcd_pool_task_clock_seconds_total[5m])

      - record: pool:pmcd_wait:ratio_rate5m
        expr: |
          rate(pmcd_pool_runqueue_wait_seconds_total[5m])
            / (rate(pmcd_pool_runqueue_wait_seconds_total[5m]) + rate(pmcd_pool_cpu_clock_seconds_total[5m]) > 0)
            and count_over_time(pmcd_pool_runqueue_wait_seconds_total[5m]) == count_over_time(pmcd_pool_cpu_clock_seconds_total[5m])
            and pmcd_pool_runqueue_wait_ratio_average

      - record: pool:pmcd_ipc:ratio_rate5m
        expr: |
          rate(pmcd_pool_instructions_total[5m]) / (rate(pmcd_pool_cycles_total[5m]) > 0)
            and count_over_time(pmcd_pool_instructions_total[5m]) == count_over_time(pmcd_pool_cycles_total[5m])
            and pmcd_pool_ipc_average
