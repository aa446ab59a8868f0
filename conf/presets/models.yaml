# Sets of CPUs, for the presets' `when`. Which models have a tag is in lib/cpu/models.c.
#
# The presets name their sources by paths in Linux: "pmu-events" is tools/perf/pmu-events/arch, and
# "events" is arch/x86/events. Each raw code has the vendor's name in its `name` term, and
# tests/system/test_preset_codes.py holds it to the vendor's file. After a name, `:cN` is a cmask,
# and `:uN` is several of the event's umasks joined.

- &intel ["GenuineIntel-6-*", "GenuineIntel-1[89]-*"]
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
# Linux has no event file for it, so it gets only architectural events and those of sysfs.
- &diamond_rapids ["tag:diamond_rapids"]

# Hybrids. A variant for one of these also names the kind of core. Linux calls a lone kind "cpu".
- &p_cores [cpu, cpu_core]
# With Raptor Lake.
- &alder_lake ["tag:alder_lake"]
# With Arrow Lake-U.
- &meteor_lake ["tag:meteor_lake"]
# With the other Arrow Lakes. The low-power cores of Arrow Lake-H are those of Meteor Lake.
- &lunar_lake ["tag:lunar_lake"]
- &panther_lake ["tag:panther_lake"]
- &nova_lake ["tag:nova_lake"]
- &golden_cove [*rapids, *alder_lake, *meteor_lake]
- &from_lion_cove [*lunar_lake, *panther_lake, *nova_lake]

# E-cores alone: the first Atoms; Snow Ridge and Elkhart Lake; Alder Lake-N; Sierra Forest and
# Grand Ridge; Clearwater Forest.
- &bonnell ["tag:bonnell"]
- &tremont ["tag:tremont"]
- &gracemont ["tag:gracemont"]
- &crestmont ["tag:crestmont"]
- &darkmont ["tag:darkmont"]

- &amd ["AuthenticAMD-*", "HygonGenuine-*"]
# With Hygon's first models.
- &zen1 ["tag:zen1"]
- &zen2 ["tag:zen2"]
- &zen3 ["tag:zen3"]
- &zen4 ["tag:zen4"]
- &zen5 ["tag:zen5"]
- &zen6 ["tag:zen6"]
- &from_zen4 [*zen4, *zen5, *zen6]

# Arm's events go by their sysfs names, which Linux shows only where the core has the event.
- &arm ["0x*"]
- &neoverse_v1 ["tag:neoverse_v1"]
- &neoverse_v2 ["tag:neoverse_v2"]
- &neoverse_n2 ["tag:neoverse_n2"]
- &neoverse_n2_from_r0p3 ["tag:neoverse_n2_from_r0p3"]
- &neoverse_n3 ["tag:neoverse_n3"]
- &neoverse_v3 ["tag:neoverse_v3"]

# The scopes that add up whole cores, all that count on CPUs, and those whose counters Linux switches
# with a task or a cgroup.
- &whole_cores [core, l3, node, socket, system]
- &cpus [cpu, *whole_cores]
- &work [thread, pool, process, cgroup]
