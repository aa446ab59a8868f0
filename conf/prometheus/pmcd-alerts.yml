# Alerts for pmcd: see docs/fleet.md. PmcdServiceIpcLow needs pmcd-rules.yml.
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
