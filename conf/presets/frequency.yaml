# The clock's speed while busy, against its nominal speed
#
# Intel: tma_info_system_turbo_utilization in pmu-events/x86/MODEL/*-metrics.json.
# AMD: events/amd/core.c and events/msr.c.
#
# Arm's CNT_CYCLES ticks with the system timer, which says nothing of the core's nominal speed.
events: [cycles]
counters:
  ref_cycles:
    otherwise: this core has no counter that ticks at its nominal speed
    variants:
      - {when: [*intel, *from_zen4], event: ref-cycles}
      # For kernels that lack the generic name.
      - {when: *from_zen4, event: r100000120/name=ls_not_halted_p0_cyc.p0_freq_cyc/}
      - {when: *amd, event: msr/mperf/}
metrics:
  frequency_ratio:
    formula: cycles / ref_cycles
    help: The clock's speed while busy, as a multiple of its nominal speed
