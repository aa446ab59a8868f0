# shellcheck shell=dash
# guest: smp
# The cgroup scope on a real PMU: multiplexing, hotplug and cgroup v1.

root=/sys/fs/cgroup
instructions=pmcd_cgroup_instructions_user_total

# watch BACKEND [INTERVAL GROUP]: counts /job with a workload in its child, which is not watched.
watch() {
	mkdir -p "$root/job/inner" "$root/idle"
	defer "rmdir $root/job/inner $root/job $root/idle"
	start_workload
	echo "${workload_pid:?}" >"$root/job/inner/cgroup.procs"
	start_pmcd <<-EOF
		interval: ${2:-100ms}
		groups:
		- {name: jobs, scope: cgroup, backend: $1, cgroups: [/job, /idle], required: true, events: ["cycles:u", "instructions:u"]}
		${3-}
	EOF
}

# counts_loop N: within 3%, as an emulated CPU also counts a little of what the others do.
counts_loop() {
	scrape before
	step "loop $1"
	scrape after
	assert_near "$(increase $instructions cgroup=/job)" "$1" 3 instructions
	assert_near "$(increase pmcd_cgroup_cycles_user_total cgroup=/job)" $(($1 * 2)) 3 cycles
	assert_equal "$(value after $instructions cgroup=/idle)" 0 "the idle cgroup"
}

test_bpf_scales_for_multiplexing() {
	local six=instructions:u,instructions:u,instructions:u,instructions:u,instructions:u,instructions:u
	watch bpf
	step "cpu 1"
	background perf stat -C 1 -o rival -e "{$six}" -- sh -c ': >started; exec sleep 100000'
	wait_until test -e started
	counts_loop 500000000

	local enabled running
	enabled=$(increase pmcd_cgroup_enabled_seconds_total cgroup=/job)
	running=$(increase pmcd_cgroup_running_seconds_total cgroup=/job)
	assert_near "$(calc "$running / $enabled")" 0.5 20 coverage
}

test_bpf_leaves_out_a_starved_cgroup() {
	local pinned=instructions:uD,instructions:uD,instructions:uD,instructions:uD,instructions:uD,instructions:uD
	watch bpf
	step "cpu 1"
	background perf stat -C 1 -o rival -e $pinned -- sh -c ': >started; exec sleep 100000'
	local rival=$!
	wait_until test -e started
	step "spin 1500"
	scrape after
	assert_absent after $instructions cgroup=/job
	assert_equal "$(value after pmcd_event_available reason=starved)" 0 available
	kill -KILL $rival
	wait $rival || :
	step "spin 50"
	# Starving has made pmcd plan again, and the loop would count some of that work.
	sleep 2
	counts_loop 300000000
}

test_bpf_follows_a_task_that_is_moved_while_it_runs() {
	taskset -p 1 $$ >/dev/null
	watch bpf 1h '- {name: k, scope: cgroup, backend: kernel, cgroups: [/job, /idle], events: [{event: "r08:u", as: witness}]}'
	step "cpu 1"
	scrape before
	echo "loop 600000000" >&3
	sleep 0.1
	echo "$workload_pid" >"$root/idle/cgroup.procs"
	read -r _ <&4
	scrape after

	for cgroup in cgroup=/job cgroup=/idle; do
		assert "$(increase $instructions $cgroup) > 1e7" "$cgroup had its turn"
		assert_near "$(increase $instructions $cgroup)" "$(increase pmcd_cgroup_witness_user_total $cgroup)" 3 $cgroup
	done
}

# A total does not fall while a CPU is away, and the CPU counts again however brief that was.
survives_hotplug() {
	watch "$1"
	step "cpu 2"
	counts_loop 50000000
	for pause in 0.5 0; do
		scrape before
		set_online 2 0
		sleep $pause
		set_online 2 1
		sleep 0.5
		scrape after
		assert "$(increase $instructions cgroup=/job) == 0" "the total of an idle cgroup"
		step "cpu 2"
		counts_loop 50000000
	done
}

test_bpf_survives_hotplug() {
	survives_hotplug bpf
}

test_kernel_survives_hotplug() {
	survives_hotplug kernel
}

# The controller leaves v2 while it is mounted, and comes back a moment after.
counts_in_v1() {
	mkdir v1
	wait_until mount -t cgroup -o perf_event cgroup v1
	root=$PWD/v1
	defer "sleep 1; umount $root; wait_until grep -q '^perf_event.0' /proc/cgroups"
	watch "$1"
	counts_loop 100000000
	assert_contains "$(cat pmcd.log)" "cgroup v1"
}

test_bpf_counts_in_a_v1_hierarchy() {
	counts_in_v1 bpf
}

test_kernel_counts_in_a_v1_hierarchy() {
	counts_in_v1 kernel
}
