# shellcheck shell=dash
# Where a driver or a kernel is wrong or peculiar, and pmcd must still be right.

# shellcheck source=tests/lab/guest/x86-helpers.sh
. /lab/x86-helpers.sh

# guest: nehalem icelake-6.1 (nehalem-early zen4)

test_bpf_loads_and_probe_knows() {
	pmcd probe | grep '^ok  *bpf  *the program loads'
	start_job
	start_pmcd <<-END
		groups: [{name: a, $(selector bpf), required: true, events: [cycles, context-switches]}]
	END
	measure step spin 500
	assert_near "$(increase pmcd_cgroup_cycles_total)" 1e9 0.2 cycles
	measure step sleeps 1000
	assert_near "$(increase pmcd_cgroup_context_switches_total)" 1000 1 switches
}

# A clock in the group stands in for the running time, and must not make an estimate of a count.
test_cgroup_that_switches_all_the_time_is_counted_exactly() {
	local backend
	start_job
	for backend in bpf kernel; do
		start_pmcd <<-END
			groups: [{name: a, $(selector $backend), events: [cycles]}]
		END
		measure step sleeps 1000
		assert_near "$(increase pmcd_cgroup_running_seconds_total)" \
			"$(increase pmcd_cgroup_enabled_seconds_total)" 0.001 "running time with $backend"
		stop_pmcd
	done
}

# guest: p6

test_probe_says_that_bpf_does_not_load() {
	pmcd probe | grep '^warn.*bpf.*kernel back end counts'
}

# guest: p6 pentium4

test_check_names_the_watchdog_where_it_leaves_no_room_for_ipc() {
	pmcd check -c /etc/pmcd/pmcd.yaml | grep 'ipc needs more counters.*nmi_watchdog=0'
}

# guest: nehalem-early (nehalem)

# From Linux 6.2 to 6.12.114, perf is up to 160% too high here.
test_multiplexed_cgroup_is_right_whatever_the_kernel_says_of_its_running_time() {
	local expected group name rate seconds
	uname -r
	start_job
	start_pmcd <<-END
		groups:
		- {preset: ipc, $(selector kernel)}
		- {preset: cache, $(selector kernel)}
		- {preset: tlb, $(selector kernel)}
	END
	scrape before
	for _ in 1 2 3 4; do
		step spin 1000
		scrape after
	done
	# Linux may report the last of the time late, and the counts then wait for it.
	for expected in ipc:cycles:2e9 cache:l1d_misses:284e6 tlb:itlb_misses:352e6; do
		IFS=: read -r group name rate <<-END
			$expected
		END
		seconds=$(increase pmcd_cgroup_enabled_seconds_total "group=$group" part=0)
		assert "$seconds > 1 && $seconds < 4.1" "the time of $group"
		assert_near "$(increase "pmcd_cgroup_${name}_total")" "$rate * $seconds" 1 "$name"
	done
}

# guest: alder

test_kind_of_core_with_no_cpu_is_left_out_until_it_has_one() {
	set_online 1 0
	pmcd once --preset ipc,cache -- workload 'spin 100' >metrics
	assert_near "$(value metrics pmcd_process_cycles_total)" 2e8 5 cycles
	series metrics pmcd_process_l1d_misses_total >/dev/null

	start_job
	start_pmcd <<-END
		groups:
		- {name: all, scope: system, events: [instructions]}
		- {name: job, $(selector process), events: [cycles]}
	END
	scrape
	assert_absent metrics pmcd_event_info pmu=cpu_atom
	set_online 1 1
	wait_until exported pmcd_event_info pmu=cpu_atom
	step cpu 1
	measure step spin 500
	assert_near "$(increase pmcd_process_cycles_total)" 0.5e9 1 'cycles on the E-core'
	assert_near "$(increase pmcd_system_instructions_total)" '2 * 0.5 * 664e6' 5 'both CPUs'

	set_online 1 0
	wait_until gone pmcd_event_info pmu=cpu_atom
	measure step spin 500
	assert_near "$(increase pmcd_process_cycles_total)" 1e9 1 'cycles on the P-core'
}

# The P-core has more presets to count than the E-core, so the two are multiplexed differently.
test_each_kind_of_core_is_scaled_by_its_own_coverage() {
	local presets=ipc,branch,cache,tlb,stalls,topdown,flops,frequency prefix
	for prefix in '' 'children 1 ' 'threads 1 '; do
		pmcd once --preset $presets -- \
			workload 'cpu 0' "${prefix}spin 1000" 'cpu 1' "${prefix}spin 1000" >metrics 2>pmcd.log
		assert_near "$(value metrics pmcd_process_topdown_retiring_slots_total)" '4000e6 + 50e6' 6 \
			"retiring slots ($prefix)"
		assert_near "$(value metrics pmcd_process_cycles_total)" '2000e6 + 1000e6' 6 cycles
	done
}

# guest: pentium4

test_event_that_needs_the_watchdogs_counter_is_foretold_to_starve() {
	echo 'groups: [{name: a, events: [bsq_cache_reference.rd_2ndl_miss]}]' >pmcd.yaml
	pmcd check -c pmcd.yaml 2>&1 | grep 'will starve.*NMI watchdog.*nmi_watchdog=0'
}

test_counts_are_true_or_absent_though_the_driver_cannot_multiplex() {
	local events=uops_retired.nbogus,instructions,branches seconds
	set_watchdog 0
	pmcd once -e $events --for 500ms >metrics 2>pmcd.log
	seconds=$(value metrics pmcd_cpu_enabled_seconds_total cpu=0 part=0)
	assert_near "$(value metrics pmcd_cpu_uops_retired_nbogus_total cpu=0)" "448e6 * $seconds" 0.5 \
		'the first on its ESCR'
	assert_absent metrics pmcd_cpu_instructions_total
	assert_equal "$(value metrics pmcd_event_available event=instructions reason=starved)" 0 second
}

test_task_that_is_switched_and_moved_is_counted_right() {
	set_watchdog 0
	pmcd once -e cycles,instructions,task-clock -- \
		workload 'cpu 0' 'spin 300' 'sleeps 20' 'cpu 1' 'spin 100' 'sleeps 20' 'spin 1' >metrics
	assert_near "$(value metrics pmcd_process_cycles_total)" \
		"2e9 * $(value metrics pmcd_process_task_clock_seconds_total)" 1 cycles
}

test_tasks_give_way_to_cpus() {
	start_job
	start_pmcd <<-END
		groups:
		- {name: job, $(selector process), events: [branches]}
		- {name: all, events: [instructions]}
	END
	scrape
	assert_absent metrics pmcd_process_branches_total
	grep "branches is unavailable (limit): the Pentium 4's driver" pmcd.log
}

# guest: p6 pentium4 (atom zen3)

test_branch_records_are_unavailable_as_for_the_model() {
	echo 'groups: [{name: a, sample: {kind: branches}}]' >pmcd.yaml
	pmcd check -c pmcd.yaml | grep 'branches: unavailable (unsupported)'
}

# guest: icelake-vm

test_topdown_without_slots_names_the_hypervisor() {
	echo 'groups: [{preset: topdown}, {name: own, events: [slots, topdown-retiring]}]' >pmcd.yaml
	pmcd check -c pmcd.yaml >report
	assert_equal "$(grep -c "this virtual machine's PMU has no slots counter" report)" 7 causes
	! grep 'event files' report
}

# guest: icelake (sapphire icelake-early icelake-6.1)

# share NAME: from the file "perf", as a fraction.
share() {
	awk -v name="tma_$1" '{ for (i = 3; i <= NF; i++) if ($i == name) print $(i - 2) / 100 }' perf |
		grep .
}

test_topdown_agrees_with_intels_formulas_in_perf() {
	local scope name
	perf stat -C 0 -M TopdownL1 -o perf sleep 0.2
	start_job
	for scope in cpu process process-bpf bpf; do
		start_pmcd <<-END
			groups: [{preset: topdown, $(selector $scope)}]
		END
		step spin 2100
		scrape
		for name in retiring bad_speculation frontend_bound backend_bound; do
			assert_near "$(grep -m 1 "^pmcd_[a-z]*_topdown_${name}_ratio{" metrics | sed 's/.* //')" \
				"$(share $name)" 1 "$name in $scope"
		done
		stop_pmcd
	done
}

# guest: (icelake sapphire)

test_level_2_agrees_with_intels_formulas_in_perf() {
	local scope name
	perf stat -C 0 -M TopdownL2 -o perf sleep 1
	start_job
	for scope in cpu process bpf; do
		start_pmcd <<-END
			groups: [{preset: topdown2, $(selector $scope)}]
		END
		step spin 2100
		scrape
		for name in memory_bound core_bound fetch_latency fetch_bandwidth branch_mispredicts \
			machine_clears heavy_operations light_operations; do
			assert_near "$(grep -m 1 "^pmcd_[a-z]*_topdown_${name}_ratio{" metrics | sed 's/.* //')" \
				"$(share $name)" 3 "$name in $scope"
		done
		stop_pmcd
	done
}

# guest: icelake (sapphire icelake-6.1)

# After a long run, a short one of another kind would not move the eight bits of PERF_METRICS.
test_topdown_of_a_thread_that_mostly_sleeps_follows_at_once() {
	local scope metric
	start_job
	defer pmu-model flow
	for scope in thread thread-bpf kernel bpf; do
		metric=pmcd_cgroup_topdown
		[ ${scope%-bpf} != thread ] || metric=pmcd_thread_topdown
		start_pmcd <<-END
			interval: 1h
			groups: [{preset: topdown, $(selector $scope)}]
		END
		pmu-model flow
		step spin 1000
		pmu-model stall
		measure step spin 2
		assert_near "$(increase ${metric}_retiring_slots_total) / $(increase ${metric}_slots_total)" \
			'25 / 255' 1 "retiring in $scope"
		stop_pmcd
	done
}

# guest: zen4

test_guests_can_be_left_out() {
	pmu-model ledger >/dev/null
	start_pmcd <<-END
		exclude_guest: true
		groups: [{name: a, events: [instructions, page-faults]}]
	END
	measure sleep 1
	assert_near "$(increase pmcd_cpu_instructions_total cpu=0)" 664e6 3 instructions
	pmcd check -c pmcd.yaml | grep 'config=0x1, without guests'
}
