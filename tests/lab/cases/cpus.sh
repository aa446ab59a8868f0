# shellcheck shell=dash
# guest: smp
# Several CPUs, and CPUs that come and go. All but the workload runs on CPU 0.

instructions=pmcd_cpu_instructions_user_total
last=$(($(nproc) - 1))

# start INTERVAL
start() {
	taskset -p 1 $$ >/dev/null
	start_workload
	start_pmcd <<-END
		interval: $1
		linger: 2s
		groups:
		- {name: each, events: ["cycles:u", "instructions:u"]}
		- {name: all, scope: system, events: ["instructions:u"]}
	END
}

# is_counting CPU: whether its enabled time advances.
is_counting() {
	exported $instructions "cpu=$1" && mv metrics before && scrape after &&
		[ "$(increase pmcd_cpu_enabled_seconds_total "cpu=$1")" != 0 ]
}

# assert_loop_is_counted CPU
assert_loop_is_counted() {
	wait_until is_counting "$1"
	step cpu "$1"
	scrape before
	step loop 500000000
	scrape after
	step cpu 0
	assert_near "$(increase $instructions "cpu=$1")" 5e8 1 "CPU $1"
	assert_near "$(increase pmcd_system_instructions_user_total)" 5e8 3 'the system'
}

# assert_kept OLD NEW METRIC [LABEL=VALUE...]
assert_kept() {
	local old="$1" new="$2"
	shift 2
	assert "$(value "$new" "$@") >= $(value "$old" "$@")" "$* does not fall"
}

# The emulator adds some of the other CPUs' work to a busy CPU's count. So the loop's length bounds
# the count loosely, and perf, which reads the same PMU, closely. systemd may run on any CPU at any
# time, so one perf counts within the two scrapes, and another around them.
test_each_cpu_has_its_own_count() {
	local cpu count length inner outer
	start 1s
	for cpu in $(seq "$last"); do
		set -- "$@" "cpu $cpu" "loop $((20000000 + cpu * 2000000))"
	done
	cat >between-scrapes <<-END
		wget -q -O before $url/metrics &&
			perf stat -x , -o inner -a -A -e instructions:u workload "\$@" 'cpu 0' &&
			wget -q -O after $url/metrics
	END
	perf stat -x , -o outer -a -A -e instructions:u sh between-scrapes "$@" >/dev/null
	assert_equal "$(series after $instructions | wc -l)" $((last + 1)) 'the number of series'
	for cpu in $(seq "$last"); do
		count=$(increase $instructions "cpu=$cpu")
		length=$((20000000 + cpu * 2000000))
		inner=$(grep "^CPU$cpu," inner | cut -d , -f 2)
		outer=$(grep "^CPU$cpu," outer | cut -d , -f 2)
		echo "CPU $cpu: $count, against $inner to $outer"
		assert "$count >= 0.999 * $inner && $count <= 1.001 * $outer" "perf on CPU $cpu"
		assert "$count >= $length && $count < 1.1 * $length" "the loop on CPU $cpu"
	done
}

test_total_goes_on_after_a_cpu_goes_off_and_on() {
	start 100ms
	assert_loop_is_counted 2
	mv after online

	set_online 2 0
	wait_until gone pmcd_cpu_ipc_user cpu=2
	assert_kept online metrics $instructions cpu=2
	assert_kept online metrics pmcd_system_instructions_user_total

	set_online 2 1
	assert_loop_is_counted 2
	assert_kept online before $instructions cpu=2
	stop_pmcd
}

test_cpu_that_goes_off_and_on_between_two_samples_is_counted_again() {
	start 1h
	assert_loop_is_counted 2
	mv after online

	# Stopped, the daemon cannot see the CPU missing.
	kill -STOP "$pmcd_pid"
	set_online 2 0
	set_online 2 1
	kill -CONT "$pmcd_pid"
	assert_loop_is_counted 2
	assert_kept online before $instructions cpu=2
	assert_kept online before pmcd_system_instructions_user_total
}

test_series_of_an_offline_cpu_go_after_linger_and_the_system_total_stays() {
	start 100ms
	assert_loop_is_counted 1
	set_online 1 0
	wait_until gone $instructions cpu=1
	assert_kept after metrics pmcd_system_instructions_user_total
}

test_cpu_that_was_offline_at_the_start_is_counted_when_it_comes() {
	set_online 1 0
	start 100ms
	wait_until exported $instructions cpu=2
	assert_absent metrics $instructions cpu=1
	set_online 1 1
	assert_loop_is_counted 1
}

# Nothing scrapes meanwhile, and a group with no formula takes no readings of its own.
test_linux_wakes_a_sleeping_group_for_a_cpu_that_comes_back() {
	local clock=pmcd_cpu_cpu_clock_seconds_total
	start_pmcd <<-END
		interval: 100ms
		groups: [{name: each, events: [cpu-clock]}]
	END
	sleep 1
	scrape before
	set_online "$last" 0
	set_online "$last" 1
	sleep 5
	scrape after
	assert "$(increase $clock "cpu=$last") > 3" 'the time that was counted on it'
	assert "$(increase pmcd_samples_total) < 20" 'the samples'
}
