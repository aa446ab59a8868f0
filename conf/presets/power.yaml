# Energy used by each socket and by its DRAM
#
# The named events of events/rapl.c, which Linux shows only where the CPU has them. Their .scale
# and .unit give joules.
scope: uncore
counters:
  package_energy:
    event: power/energy-pkg/
    help: Energy that the processor package used
  dram_energy:
    event: power/energy-ram/
    help: Energy that the memory attached to the package used
