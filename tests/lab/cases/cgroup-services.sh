# shellcheck shell=dash
# guest: systemd
# Two systemd services in a slice that does not exist yet, counted by the installed unit on each back end.

# start_service NAME: it does each step that is written to the pipe NAME.
start_service() {
	mkfifo "$1"
	: >"$1.done"
	systemd-run -q --slice system-lab --unit "lab-$1" sh -c "exec workload <>$PWD/$1 >$PWD/$1.done"
	defer "systemctl stop lab-$1"
}

# counted NAME INSTRUCTIONS
counted() {
	local cgroup=cgroup=/system.slice/system-lab.slice/lab-$1.service
	assert_near "$(increase pmcd_cgroup_instructions_user_total "$cgroup")" "$2" 3 "$1, instructions"
	assert_near "$(increase pmcd_cgroup_cycles_user_total "$cgroup")" $(($2 * 2)) 3 "$1, cycles"
	assert_near "$(value after pmcd_cgroup_ipc_user_average "$cgroup")" 0.5 2 "$1, IPC"
	assert_equal "$(value after pmcd_cgroup_info "$cgroup" kind=service "unit=lab-$1.service")" 1 info
}

counts_two_services() {
	cp /etc/pmcd/pmcd.yaml saved.yaml
	defer "systemctl stop pmcd-exporter.socket pmcd-exporter; cp $PWD/saved.yaml /etc/pmcd/pmcd.yaml"
	cat >/etc/pmcd/pmcd.yaml <<-EOF
		interval: 200ms
		groups:
		- {name: services, scope: cgroup, backend: $1, kinds: [service], events: ["cycles:u", "instructions:u"]}
	EOF
	systemctl start pmcd-exporter
	start_service small
	start_service large
	wait_until exported pmcd_cgroup_cycles_user_total cgroup=/system.slice/system-lab.slice/lab-large.service
	scrape before
	# One after the other, as an emulated CPU also counts a little of what the other does.
	echo "loop 100000000" >small
	wait_until test -s small.done
	echo "loop 300000000" >large
	wait_until test -s large.done
	scrape after
	counted small 100000000
	counted large 300000000
}

test_bpf_counts_two_services() {
	counts_two_services bpf
}

test_kernel_counts_two_services() {
	counts_two_services kernel
}
