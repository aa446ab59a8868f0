# Lists of CPU models, for the presets' `when`.
#
# The presets name their sources by paths in Linux 6.12: "pmu-events" is
# tools/perf/pmu-events/arch, and "events" is arch/x86/events. These lists follow
# pmu-events/x86/mapfile.csv and the model switches of events/intel/core.c and p6.c.

- &intel_family6 ["GenuineIntel-6-*"]
- &p6_before_sse ["GenuineIntel-6-[1356]"]
- &p6 [*p6_before_sse, "GenuineIntel-6-[789ABD]"]
- &pentium4 ["GenuineIntel-15-*"]
- &core2 ["GenuineIntel-6-F", "GenuineIntel-6-1[67D]"]
# With Westmere.
- &nehalem ["GenuineIntel-6-1[AEF]", "GenuineIntel-6-2[5CEF]"]
- &sandy_bridge ["GenuineIntel-6-2[AD]"]
- &ivy_bridge ["GenuineIntel-6-3[AE]"]
- &haswell ["GenuineIntel-6-3[CF]", "GenuineIntel-6-4[56]"]
- &broadwell ["GenuineIntel-6-3D", "GenuineIntel-6-4[7F]", "GenuineIntel-6-56"]
- &sandy_bridge_to_broadwell [*sandy_bridge, *ivy_bridge, *haswell, *broadwell]
- &skylake_client ["GenuineIntel-6-[4589]E", "GenuineIntel-6-A[56]"]
# With Cascade Lake.
- &skylake_server ["GenuineIntel-6-55"]
- &skylake [*skylake_client, *skylake_server]
- &sandy_bridge_to_skylake [*sandy_bridge_to_broadwell, *skylake]
# With Tiger Lake and Rocket Lake.
- &ice_lake_client ["GenuineIntel-6-7[DE]", "GenuineIntel-6-8[CD]", "GenuineIntel-6-A7"]
- &ice_lake_server ["GenuineIntel-6-6[AC]"]
- &ice_lake [*ice_lake_client, *ice_lake_server]
# Sapphire, Emerald and Granite Rapids.
- &rapids ["GenuineIntel-6-[8C]F", "GenuineIntel-6-A[DE]"]

# Hybrids. A variant for one of these also names the kind of core. Linux calls a lone kind "cpu".
- &p_cores [cpu, cpu_core]
# With Raptor Lake.
- &alder_lake ["GenuineIntel-6-9[7A]", "GenuineIntel-6-B[7AF]"]
- &meteor_lake ["GenuineIntel-6-A[AC]"]
- &lunar_lake ["GenuineIntel-6-BD"]
- &golden_cove [*rapids, *alder_lake, *meteor_lake]

# E-cores alone: the first Atoms; Snow Ridge and Elkhart Lake; Alder Lake-N; Sierra Forest and Grand Ridge.
- &bonnell ["GenuineIntel-6-1C", "GenuineIntel-6-2[67]", "GenuineIntel-6-3[56]"]
- &tremont ["GenuineIntel-6-[89]6", "GenuineIntel-6-9C"]
- &gracemont ["GenuineIntel-6-BE"]
- &crestmont ["GenuineIntel-6-AF", "GenuineIntel-6-B6"]

- &amd ["AuthenticAMD-*"]
- &zen2 ["AuthenticAMD-23-[346-9A-F]?"]
- &zen3 ["AuthenticAMD-25-[02-5]?"]
- &zen4 ["AuthenticAMD-25-[16-9A-F]?"]
- &zen5 ["AuthenticAMD-26-[0-2467]?", "AuthenticAMD-26-D[0-7]"]
- &zen [*zen2, *zen3, *zen4, *zen5]

# Arm's events go by their sysfs names, which Linux shows only where the core has the event.
- &arm ["0x*"]
- &neoverse_v1 ["0x410fd400"]
- &neoverse_v2 ["0x410fd4f0"]
- &neoverse_n2 ["0x410fd490"]
- &neoverse_n2_from_r0p3 ["0x00000000410fd49[3-9a-f]", "0x0000000041[1-9a-f]fd49?"]
