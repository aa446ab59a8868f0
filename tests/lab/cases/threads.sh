# shellcheck shell=dash disable=SC2154 # the helpers set $answer and $workload_pid
# guest: single
# Real instructions and cycles of threads, processes and commands. The guest's IPC is 0.5.

counts_loops_of_known_length() {
	local worker
	start_workload db
	step thread worker-1
	worker=$answer
	start_pmcd <<-EOF
		groups:
		  - {name: t, scope: thread, backend: $1, match: [{comm: db}], events: [cycles:u, instructions:u]}
		  - {name: p, scope: process, backend: $1, match: [{comm: db}], events: [cycles:u, instructions:u]}
	EOF
	scrape before
	step in "$worker" loop 200000000
	step loop 50000000
	step threads 10 loop 10000000
	step children 1 loop 100000000
	step end "$worker"
	scrape after
	assert_near "$(increase pmcd_thread_instructions_user_total "tid=$worker")" 2e8 0.5 worker
	assert_near "$(increase pmcd_thread_cycles_user_total "tid=$worker")" 4e8 0.5 'its cycles'
	assert_near "$(increase pmcd_thread_instructions_user_total "tid=$workload_pid")" 5e7 0.5 leader
	assert_near "$(increase pmcd_process_instructions_user_total)" 4.5e8 0.5 process
	assert_near "$(increase pmcd_process_cycles_user_total)" 9e8 0.5 'its cycles'
	wait_until exported pmcd_process_ipc_user_average
	assert_near "$(value metrics pmcd_process_ipc_user_average)" 0.5 1 IPC
}

test_bpf_counts_a_thread_and_its_process() {
	counts_loops_of_known_length bpf
}

test_kernel_counts_a_thread_and_its_process() {
	counts_loops_of_known_length kernel
}

test_once_counts_a_command_and_its_children_without_privilege() {
	defer "echo $(cat /proc/sys/kernel/perf_event_paranoid) >/proc/sys/kernel/perf_event_paranoid"
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	su -s /bin/sh nobody -c "$(command -v pmcd) once -e cycles:u,instructions:u -- \
		$(command -v workload) 'loop 600000000' 'children 2 loop 100000000'" >metrics
	assert_near "$(value metrics pmcd_process_instructions_user_total)" 8e8 0.5 instructions
	assert_near "$(value metrics pmcd_process_cycles_user_total)" 16e8 0.5 cycles
	assert_near "$(value metrics pmcd_process_ipc_user)" 0.5 0.5 IPC
}
