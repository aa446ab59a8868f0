# Alerts for pmcd: see docs/fleet.md. Those on services and pods need pmcd-rules.yml.
groups:
  - name: pmcd-health
    interval: 1m
    rules:
      # When each hardware event was last counted, for a day. The rule carries its own value
      # forward, which is far cheaper than reading a day of every host's samples each minute.
      - record: event:pmcd_hardware_counted:timestamp
        expr: |
          max by (job, instance, group, event) (
            timestamp(pmcd_event_available{reason=""})
            and on (job, instance, group, event)
              pmcd_event_info{pmu!~"software|tracepoint|breakpoint|kprobe|uprobe|msr"}
          )
          or
          max_over_time(event:pmcd_hardware_counted:timestamp[1h]) > time() - 86400

      - alert: PmcdHardwareEventLost
        expr: |
          pmcd_event_available{reason!~"starved|paused"} == 0
            and on (job, instance, group, event) event:pmcd_hardware_counted:timestamp
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} no longer counts {{ $labels.event }} ({{ $labels.reason }})"
          description: >-
            It did within the last day. A migration, a new kernel or a lost capability can do this.
            Run `pmcd probe` on the host.

      # The range keeps the alert up while a group starves on and off.
      - alert: PmcdCountersStarved
        expr: count without (event, reason) (count_over_time(pmcd_event_available{reason="starved"}[5m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Group {{ $labels.group }} gets no time on the PMU of {{ $labels.instance }}"
          description: >-
            The NMI watchdog or another program holds the counters, and {{ $value }} events are
            absent. Set kernel.nmi_watchdog=0, stop that program, or split the group.

      - alert: PmcdReloadFailed
        expr: pmcd_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "pmcd on {{ $labels.instance }} refused its new config"
          description: >-
            The old config is in force, and a restart may fail. The log has the cause.

      - alert: PmcdTargetsDropped
        expr: pmcd_targets_dropped > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Group {{ $labels.group }} on {{ $labels.instance }} leaves out {{ $value }} targets"
          description: Raise max_targets or max_series, or select less.

      - alert: PmcdEventUnknown
        expr: pmcd_event_available{reason="unknown"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "pmcd on {{ $labels.instance }} knows no event {{ $labels.event }}"
          description: >-
            Group {{ $labels.group }} counts the rest. Run `pmcd check` on the host for the nearest name.
            If the event is meant for another CPU, give the group a `when`.

      # A group that can count nothing here, such as memory on a VM, has no targets either.
      - alert: PmcdGroupMatchesNothing
        expr: |
          pmcd_targets + pmcd_targets_dropped == 0
            and on (job, instance, group) (pmcd_event_available == 1 or pmcd_metric_available == 1)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Group {{ $labels.group }} on {{ $labels.instance }} matches nothing"
          description: What it selects is not running, or its `cgroups` or `match` is wrong.

  # The shares are those of docs/diagnosis.md. What loses under 5% of a CPU's time is left out.
  - name: pmcd-scheduler
    interval: 1m
    rules:
      - alert: PmcdThrottled
        expr: |
          (service:pmcd_throttled:ratio_rate5m or pod:pmcd_throttled:ratio_rate5m or container:pmcd_throttled:ratio_rate5m) > 0.1
            and on (job, instance, cgroup) rate(pmcd_cgroup_throttled_seconds_total[5m]) > 0.05
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.unit $labels.pod $labels.cgroup }}{{ with $labels.container }}/{{ . }}{{ end }}
            on {{ $labels.instance }} is throttled {{ $value | humanizePercentage }} of the time
          description: It uses up its CPU quota. Raise the quota, or find out why it needs more.

      # Time under a quota is also a wait, also for the pod of a throttled container.
      - alert: PmcdWaitingForCpu
        expr: |
          (
            service:pmcd_wait:ratio_rate5m > 0.2 and service:pmcd_wait_seconds:rate5m > 0.05
            or
            pod:pmcd_wait:ratio_rate5m > 0.2 and pod:pmcd_wait_seconds:rate5m > 0.05
              unless on (job, instance, namespace, pod) container:pmcd_throttled:ratio_rate5m{pod!=""} > 0.1
          )
          unless on (job, instance, cgroup) cgroup:pmcd_throttled:ratio_rate5m > 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.unit $labels.pod $labels.cgroup }} on {{ $labels.instance }}
            waits for a CPU {{ $value | humanizePercentage }} of the time
          description: Run `pmcd top` on the host to see what has the CPUs.

  - name: pmcd-ipc
    interval: 1m
    rules:
      # IPC says little about a service that hardly runs.
      - record: service:pmcd_busy_ipc:ratio_rate5m
        expr: |
          (service:pmcd_ipc:ratio_rate5m and service:pmcd_cycles:rate5m > 1e8)
            * on (job, instance) group_left (model) pmcd_host_info

      - alert: PmcdServiceIpcLow
        expr: |
          service:pmcd_busy_ipc:ratio_rate5m / ignoring (model) group_left service:pmcd_ipc:ratio_rate1d < 0.6
        for: 15m
        labels:
          severity: info
          compared_to: history
        annotations:
          summary: "{{ $labels.unit }} on {{ $labels.instance }} has {{ $value | humanizePercentage }} of its usual IPC"
          description: Look for a deploy or a noisy neighbour, and at its miss rates.

      - alert: PmcdServiceIpcLow
        expr: |
          service:pmcd_busy_ipc:ratio_rate5m
            / on (job, unit, model) group_left
              quantile by (job, unit, model) (0.5, service:pmcd_busy_ipc:ratio_rate5m) < 0.6
          and on (job, unit, model)
            count by (job, unit, model) (service:pmcd_busy_ipc:ratio_rate5m) >= 3
        for: 15m
        labels:
          severity: info
          compared_to: peers
        annotations:
          summary: "{{ $labels.unit }} on {{ $labels.instance }} has {{ $value | humanizePercentage }} of its peers' IPC"
          description: Look at what else runs on this host, and at the service's miss rates.

  # It reads a day of samples, so it runs as seldom as Prometheus's lookback of 5m allows.
  - name: pmcd-history
    interval: 4m
    rules:
      # The day that ended an hour ago, if at least an hour of it is known.
      - record: service:pmcd_ipc:ratio_rate1d
        expr: |
          sum_over_time(service:pmcd_instructions:rate5m[1d] offset 1h)
            / sum_over_time(service:pmcd_cycles:rate5m[1d] offset 1h)
          and count_over_time(service:pmcd_cycles:rate5m[1d] offset 1h) >= 60
