# shellcheck shell=dash
# Threads and processes on the BPF back end, and the scheduler's figures on cgroup v2.

# shellcheck source=tests/lab/guest/x86-helpers.sh
. /lab/x86-helpers.sh

# guest: nehalem icelake-6.1 (zen4 alder)

test_brief_threads_and_children_are_counted() {
	local getpgid="{event: 'syscalls:sys_enter_getpgid', as: calls}"
	start_job
	start_pmcd <<-END
		groups:
		- {name: a, $(selector process-bpf), required: true, events: [cycles, cpu-clock, $getpgid]}
		- {name: b, $(selector pool-bpf), required: true, events: [cycles, cpu-clock, $getpgid]}
	END
	measure step 'all burst 100 1000 live 1; brood 20 5000 live 50; threads 100 spin 1'
	assert_equal "$(increase pmcd_process_calls_total)" 12000 "the process's calls"
	assert_equal "$(increase pmcd_pool_calls_total)" 12000 "the pool's calls"
	assert_near "$(increase pmcd_process_cycles_total)" \
		"2e9 * $(increase pmcd_process_cpu_clock_seconds_total)" 2 cycles
}

# guest: nehalem (zen4)

test_process_takes_turns_with_a_group_that_fills_its_cpus() {
	local events=r01c4,r02c4,r04c4,r01c2
	[ "${lab:?}" = nehalem ] || events=$events,r02c2
	start_job
	start_pmcd <<-END
		groups:
		- {name: all, events: ["{$events}"]}
		- {name: job, $(selector process-bpf), events: [{event: r0180, as: hits}]}
	END
	measure step spin 2000
	assert_near "$(increase pmcd_process_running_seconds_total) / \
		$(increase pmcd_process_enabled_seconds_total)" 0.5 10 coverage
	assert_near "$(increase pmcd_process_hits_total)" '2 * 472e6' 6 'the scaled count'
}

# guest: nehalem-isolated

test_thread_on_an_isolated_cpu_is_counted() {
	assert_equal "$(cat /sys/devices/system/cpu/isolated)" 1 'the isolated CPUs'
	start_job
	start_pmcd <<-END
		groups: [{name: job, $(selector thread-bpf), events: [cycles]}]
	END
	step cpu 1
	measure step spin 300
	assert_near "$(increase pmcd_thread_cycles_total)" 6e8 1 cycles
}

# guest: nehalem icelake-6.1

test_wait_and_throttled_time_are_the_kernels() {
	local job=/sys/fs/cgroup/job began
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	defer 'echo -cpu >/sys/fs/cgroup/cgroup.subtree_control'
	start_job
	start_pmcd <<-END
		groups: [{preset: scheduler, $(selector bpf), required: true}]
	END
	began=$(cut -d ' ' -f 2 "/proc/${workload_pid:?}/schedstat")
	scrape before
	echo '20000 100000' >$job/cpu.max
	step spin 200
	echo max >$job/cpu.max
	step sleeps 1
	scrape after
	assert_near "$(increase pmcd_cgroup_throttled_seconds_total)" \
		"$(sed -n 's/^throttled_usec //p' $job/cpu.stat) / 1e6" 0.1 throttled
	assert_near "$(increase pmcd_cgroup_runqueue_wait_seconds_total)" \
		"($(cut -d ' ' -f 2 "/proc/$workload_pid/schedstat") - $began) / 1e9" 2 wait
	assert "$(increase pmcd_cgroup_runqueue_wait_seconds_total) > 0.5" 'the wait holds the throttled time'
}
