# shellcheck shell=dash
# guest: single
# Hardware counts against the truth and against perf. The shell and the scrapes add a few million
# instructions to each loop.

loop=1000000000
user_ipc='groups: [{name: core, events: ["cycles:u", "instructions:u"]}]'

# coverage [LABEL=VALUE...]: the share of the time between the scrapes that was really measured.
coverage() {
	calc "$(increase pmcd_cpu_running_seconds_total "$@") / \
		$(increase pmcd_cpu_enabled_seconds_total "$@")"
}

# repeat N EVENT: a list for perf.
repeat() {
	yes "$2" | head -n "$1" | paste -s -d , -
}

# perf_field EVENT COLUMN: from the file "perf". 1 is the count, 5 the percentage measured.
perf_field() {
	awk -F , -v event="$1" -v column="$2" '$3 == event { print $column }' perf | grep .
}

test_loop_of_known_length_gives_its_instructions_and_an_ipc_of_one_half() {
	start_workload
	start_pmcd <<-END
		$user_ipc
	END
	measure step loop $loop
	assert_near "$(increase pmcd_cpu_instructions_user_total cpu=0)" $loop 0.5 instructions
	assert_near "$(increase pmcd_cpu_cycles_user_total cpu=0)" "2 * $loop" 0.5 cycles
	assert_near "$(value after pmcd_cpu_ipc_user cpu=0)" 0.5 0.1 IPC
	assert_near "$(value after pmcd_cpu_ipc_user_average cpu=0)" 0.5 0.1 'average IPC'
	assert_near "$(coverage)" 1 0.001 coverage
	stop_pmcd
}

test_multiplexed_totals_and_ipc_stay_within_one_percent() {
	local i
	{
		echo 'groups:'
		echo '  - {name: core, events: ["cycles:u", "instructions:u"]}'
		for i in 1 2 3 4 5 6 7 8 9 10 11; do
			echo "  - {name: g$i, events: [{event: 'r8:u', as: copy$i}]}"
		done
	} >config
	start_workload
	start_pmcd <config
	measure step loop $((2 * loop))
	for i in 1 2 3 4 5 6 7 8 9 10 11; do
		assert "$(coverage group=g$i) < 0.75" "group g$i takes turns"
		assert_near "$(increase "pmcd_cpu_copy${i}_user_total")" "2 * $loop" 1 "copy $i"
	done
	assert_near "$(increase pmcd_cpu_instructions_user_total)" "2 * $loop" 1 instructions
	assert_near "$(value after pmcd_cpu_ipc_user)" 0.5 0.1 IPC
}

# The emulator counts nothing for the codes in the middle, but each takes a counter.
test_group_larger_than_the_pmu_is_split_into_parts_that_run() {
	start_workload
	start_pmcd <<-END
		groups:
		- name: large
		  events: [{event: "r8:u", as: first}, r40, r41, r42, r43, r46, r47, r48, r50, r51,
		    {event: r8, as: last}]
	END
	measure step loop $((2 * loop))
	assert "$(coverage part=0) < 0.75 && $(coverage part=1) < 0.75" 'two parts take turns'
	assert_near "$(increase pmcd_cpu_first_user_total)" "2 * $loop" 1 'the first event'
	assert_near "$(increase pmcd_cpu_last_total)" "2 * $loop" 2 'the last, with the kernel'
}

test_default_config_agrees_with_perf_stat_and_leaves_it_counters() {
	start_pmcd </etc/pmcd/pmcd.yaml
	perf stat -x , -o perf -a -e "cycles,instructions,$(repeat 3 instructions:u)" sh -c \
		"wget -qO before $url/metrics; workload 'loop $loop'; wget -qO after $url/metrics"
	assert_near "$(increase pmcd_cpu_instructions_total)" "$(perf_field instructions 1)" 1 count
	assert_near "$(coverage group=ipc)" 1 0.001 "pmcd's coverage"
	assert_equal "$(perf_field instructions:u 5 | sort -u)" 100.00 "perf's coverage"

	# An idle CPU counts cycles here, so IPC is compared over a loop that fills an interval.
	measure perf stat -x , -o perf -e cycles,instructions workload "loop $loop"
	assert_near "$(value after pmcd_cpu_ipc)" \
		"$(perf_field instructions 1) / $(perf_field cycles 1)" 2 IPC
}

test_second_counting_process_and_pmcd_both_get_sane_values() {
	local counts count
	start_pmcd <<-END
		$user_ipc
	END
	measure perf stat -x , -o perf -a -e "$(repeat 8 instructions:u)" workload "loop $loop"
	assert "$(coverage) < 0.9" 'pmcd shares the PMU'
	assert_near "$(increase pmcd_cpu_instructions_user_total)" $loop 2 "pmcd's count"
	counts=$(perf_field instructions:u 1)
	for count in $counts; do
		assert_near "$count" $loop 2 "perf's count"
	done
}

test_counts_are_absent_while_another_user_pins_every_counter_and_then_resume() {
	local hog
	start_workload
	start_pmcd <<-END
		$user_ipc
	END
	wait_until exported pmcd_cpu_instructions_user_total
	mv metrics earlier

	background perf stat -a -o /dev/null -e "$(repeat 6 instructions:uD)"
	hog=$!
	wait_until exported pmcd_event_available event=instructions:u reason=starved
	assert_absent metrics pmcd_cpu_instructions_user_total
	wait_until gone pmcd_cpu_ipc_user

	kill $hog
	wait_until exported pmcd_cpu_instructions_user_total
	measure step loop $loop
	assert "$(value before pmcd_cpu_instructions_user_total) >= \
		$(value earlier pmcd_cpu_instructions_user_total)" 'the total is kept'
	assert_near "$(increase pmcd_cpu_instructions_user_total)" $loop 0.5 instructions
}

test_event_that_the_pmu_lacks_is_absent_and_the_rest_is_served() {
	start_pmcd <<-END
		groups: [{name: core, events: [cycles, LLC-load-misses, instructions]}]
	END
	wait_until exported pmcd_cpu_ipc
	assert_absent metrics pmcd_cpu_llc_load_misses_total
	assert_equal "$(value metrics pmcd_event_available reason=unsupported)" 0 LLC-load-misses
}
