# shellcheck shell=dash
# Groups that compete for counters: what `check` expects, and what then happens.

# shellcheck source=tests/lab/guest/x86-helpers.sh
. /lab/x86-helpers.sh

# coverage SCOPE [LABEL=VALUE...]: between the scrapes "before" and "after".
coverage() {
	local scope=$1
	shift
	calc "$(increase "pmcd_${scope}_running_seconds_total" "$@") / \
		$(increase "pmcd_${scope}_enabled_seconds_total" "$@")"
}

# expected_coverage GROUP: of its part 0, in pmcd.yaml.
expected_coverage() {
	pmcd check -c pmcd.yaml 2>/dev/null | sed -n "/^group $1:/,/^\$/s/^  part 0:.* \(.*\)%\$/\1 \/ 100/p"
}

# filling NAME [KEYS]: a group that needs four general counters at once.
filling() {
	echo "{name: $1, when: 'GenuineIntel-*', ${2:+$2, }counters: {$1: {sum: {r01c4: 1, r02c4: 1, r04c4: 1, r01c2: -0.001}}}}"
}

# pin_counters N: another program takes that many general counters of CPU 0, until the test ends.
pin_counters() {
	rm -f pinned
	background perf stat -C 0 -o /dev/null -e "$(yes r0114:D | head -n "$1" | paste -s -d , -)" \
		-- sh -c ': >pinned; exec sleep 100000'
	wait_until test -e pinned
}

# guest: nehalem

test_expected_coverage_is_what_linux_gives() {
	local group
	start_pmcd <<-END
		groups:
		- $(filling a)
		- {name: b, events: [l1i.hits, l1i.misses]}
		- {name: c, events: [l1i.reads]}
		- {name: d, events: [instructions]}
	END
	measure sleep 4
	for group in a b c d; do
		assert_near "$(coverage cpu cpu=0 group=$group)" "$(expected_coverage $group)" 3 "group $group"
	done
	grep 'group a is multiplexed: part 0 counts 50% of the time on cpu, beside the NMI' pmcd.log
}

test_pinned_group_is_never_multiplexed_out() {
	local scope metric
	start_job
	for scope in cpu process bpf kernel; do
		metric=$scope
		[ $scope = cpu ] || [ $scope = process ] || metric=cgroup
		start_pmcd <<-END
			groups:
			- {name: exact, pinned: true, $(selector $scope), events: [cycles, instructions]}
			- {name: a, scope: system, events: [l1i.hits, l1i.misses, l1i.reads]}
			- {name: b, scope: system, events: [ild_stall.any, ild_stall.lcp, ild_stall.mru]}
		END
		measure step spin 500
		assert_near "$(coverage $metric group=exact)" 1 0.1 "pinned in $scope"
		assert_near "$(expected_coverage exact)" 1 0 'as check says'
		assert_near "$(coverage system group=a)" 0.5 10 'the others'
		stop_pmcd
	done
}

test_pinned_group_without_room_is_absent_until_there_is() {
	local scope metric hog
	start_job
	for scope in process bpf kernel; do
		metric=pmcd_cgroup_l1i_hits_total
		[ $scope != process ] || metric=pmcd_process_l1i_hits_total
		pin_counters 4
		hog=$!
		start_pmcd <<-END
			groups: [{name: a, pinned: true, $(selector $scope), events: [l1i.hits]}]
		END
		step spin 2500
		is_starved a l1i.hits || fail "not starved in $scope"
		assert_absent metrics $metric
		kill -KILL $hog
		step spin 2500
		measure step spin 500
		assert_near "$(increase $metric)" '0.5 * 472e6' 1 "$scope"
		stop_pmcd
	done
}

# The main thread sleeps on another CPU, so only the copies that its threads inherit find no room.
test_pinned_group_that_new_threads_lose_is_starved_and_not_zero() {
	local tid
	start_job
	step cpu 1
	pin_counters 4
	start_pmcd <<-END
		groups: [{name: a, pinned: true, $(selector process), events: [l1i.hits]}]
	END
	step thread worker
	tid=$answer
	step in "$tid" cpu 0
	step in "$tid" spin 2500
	is_starved a l1i.hits
	assert_absent metrics pmcd_process_l1i_hits_total
}

test_task_behind_its_cpus_groups_is_foretold_to_starve_and_is_absent() {
	start_job
	start_pmcd <<-END
		groups:
		- $(filling all)
		- {name: job, $(selector process), events: [l1i.hits]}
	END
	grep 'group job will starve: .* group all; .*pinned: true' pmcd.log
	! pmcd check --strict -c pmcd.yaml >/dev/null 2>&1 || fail 'check --strict passes'

	# At 2% of a CPU, a second of its own time would take a minute.
	for _ in $(seq 40); do
		step spin 2
		sleep 0.1
		scrape
		assert_absent metrics pmcd_process_l1i_hits_total
	done
	is_starved job l1i.hits
}

test_task_is_split_to_fit_beside_its_cpus_groups() {
	start_job
	start_pmcd <<-END
		groups:
		- {name: all, events: [ild_stall.any, ild_stall.lcp]}
		- {name: job, $(selector process), events: [l1i.hits, l1i.misses, l1i.reads]}
	END
	measure step spin 1000
	assert_near "$(increase pmcd_process_l1i_hits_total)" 472e6 6 'an event of three'
}

test_sleepy_cgroup_that_starves_is_absent_on_both_back_ends() {
	local backend
	start_job
	pin_counters 4
	for backend in bpf kernel; do
		start_pmcd <<-END
			groups: [{name: job, $(selector $backend), events: [l1i.hits]}]
		END
		for _ in $(seq 40); do
			step spin 2
			sleep 0.1
			scrape
			assert_absent metrics pmcd_cgroup_l1i_hits_total
		done
		is_starved job l1i.hits
		stop_pmcd
	done
}

test_short_command_that_gets_no_counter_is_starved_and_not_zero() {
	pin_counters 4
	taskset 1 pmcd once -e l1i.hits,task-clock -- workload 'spin 300' >metrics 2>pmcd.log
	assert_absent metrics pmcd_process_l1i_hits_total
	assert_equal "$(value metrics pmcd_event_available event=l1i.hits reason=starved)" 0 available
	grep 'l1i.hits is unavailable (starved)' pmcd.log
}

test_part_that_another_program_crowds_out_is_split_and_runs() {
	start_pmcd <<-END
		groups: [{name: a, cpus: "0", events: [l1i.hits, l1i.misses, l1i.reads]}]
	END
	pin_counters 2
	wait_until exported pmcd_cpu_running_seconds_total part=1
	measure sleep 2
	assert_near "$(increase pmcd_cpu_l1i_hits_total) / $(increase pmcd_cpu_enabled_seconds_total part=0)" \
		472e6 6 'an event of three'
}

# guest: icelake (sapphire icelake-6.1)

test_topdown_of_a_process_counts_beside_that_of_the_cpus() {
	start_job
	start_pmcd <<-END
		groups:
		- {preset: topdown}
		- {preset: topdown, name: job, $(selector process)}
	END
	step spin 1200
	measure step spin 1000
	assert_near "$(coverage process)" 1 0.1 coverage
	assert_near "$(value after pmcd_process_topdown_retiring_ratio)" 0.4 0.1 "the process's share"
	assert_near "$(value after pmcd_cpu_topdown_retiring_ratio cpu=0)" 0.4 0.1 "the CPU's"
}

# guest: haswell-smt

# With these events, Linux uses only two of a thread's four counters. The sibling is left out, as
# two threads whose turns fall in step can keep the counters from each other for seconds.
test_events_that_corrupt_the_sibling_are_split_into_parts_that_run() {
	local events=mem_load_uops_retired.l1_hit,mem_load_uops_retired.l2_hit,mem_load_uops_retired.l3_hit
	start_pmcd <<-END
		groups: [{name: loads, cpus: "1", events: [$events]}]
	END
	wait_until exported pmcd_cpu_mem_load_uops_retired_l1_hit_total
	wait_until exported pmcd_cpu_mem_load_uops_retired_l3_hit_total
	measure sleep 2
	assert_near "$(increase pmcd_cpu_mem_load_uops_retired_l1_hit_total)" \
		"408e6 * $(increase pmcd_cpu_enabled_seconds_total part=0)" 6 'the first'
	assert_near "$(increase pmcd_cpu_mem_load_uops_retired_l3_hit_total)" \
		"376e6 * $(increase pmcd_cpu_enabled_seconds_total part=2)" 6 'the last'
}
