# Sets of CPUs, for the presets' `when`. Which models have a tag is in lib/cpu/models.c.
#
# The presets name their sources by paths in Linux 6.12: "pmu-events" is
# tools/perf/pmu-events/arch, and "events" is arch/x86/events.

- &intel_family6 ["GenuineIntel-6-*"]
- &p6_before_sse ["tag:p6_before_sse"]
- &p6 ["tag:p6"]
- &pentium4 ["tag:pentium4"]
- &core2 ["tag:core2"]
# With Westmere.
- &nehalem ["tag:nehalem", "tag:westmere"]
- &sandy_bridge ["tag:sandy_bridge"]
- &ivy_bridge ["tag:ivy_bridge"]
- &haswell ["tag:haswell"]
- &broadwell ["tag:broadwell"]
- &sandy_bridge_to_broadwell [*sandy_bridge, *ivy_bridge, *haswell, *broadwell]
- &skylake_client ["tag:skylake_client"]
# With Cascade Lake.
- &skylake_server ["tag:skylake_server"]
- &skylake [*skylake_client, *skylake_server]
- &sandy_bridge_to_skylake [*sandy_bridge_to_broadwell, *skylake]
# With Tiger Lake and Rocket Lake.
- &ice_lake_client ["tag:ice_lake_client"]
- &ice_lake_server ["tag:ice_lake_server"]
- &ice_lake [*ice_lake_client, *ice_lake_server]
# Sapphire, Emerald and Granite Rapids.
- &rapids ["tag:rapids"]

# Hybrids. A variant for one of these also names the kind of core. Linux calls a lone kind "cpu".
- &p_cores [cpu, cpu_core]
# With Raptor Lake.
- &alder_lake ["tag:alder_lake"]
- &meteor_lake ["tag:meteor_lake"]
- &lunar_lake ["tag:lunar_lake"]
- &golden_cove [*rapids, *alder_lake, *meteor_lake]

# E-cores alone: the first Atoms; Snow Ridge and Elkhart Lake; Alder Lake-N; Sierra Forest and Grand Ridge.
- &bonnell ["tag:bonnell"]
- &tremont ["tag:tremont"]
- &gracemont ["tag:gracemont"]
- &crestmont ["tag:crestmont"]

- &amd ["AuthenticAMD-*"]
- &zen2 ["tag:zen2"]
- &zen3 ["tag:zen3"]
- &zen4 ["tag:zen4"]
- &zen5 ["tag:zen5"]
- &zen [*zen2, *zen3, *zen4, *zen5]

# Arm's events go by their sysfs names, which Linux shows only where the core has the event.
- &arm ["0x*"]
- &neoverse_v1 ["tag:neoverse_v1"]
- &neoverse_v2 ["tag:neoverse_v2"]
- &neoverse_n2 ["tag:neoverse_n2"]
- &neoverse_n2_from_r0p3 ["tag:neoverse_n2_from_r0p3"]
