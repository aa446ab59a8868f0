# shellcheck shell=dash
# guest: systemd
# shellcheck disable=SC2154 # the helpers set workload_pid and url
# The installed units under real systemd, on Debian's kernel.

# shellcheck source=tests/lab/guest/front-helpers.sh
. /lab/front-helpers.sh

unit=pmcd-exporter
config=/etc/pmcd/pmcd.yaml
paranoid=/proc/sys/kernel/perf_event_paranoid

property() {
	systemctl show --value -p "$1" $unit
}

has_sys_admin() {
	local permitted
	permitted=$(awk '/^CapPrm/ { print $2 }' "/proc/$(property MainPID)/status")
	echo $((0x$permitted >> 21 & 1))
}

# prepare PARANOID_LEVEL
prepare() {
	cp $config saved.yaml
	defer "cp $PWD/saved.yaml $config; echo $(cat $paranoid) >$paranoid"
	defer "systemctl stop $unit.socket $unit; systemctl reset-failed $unit"
	echo "$1" >$paranoid
}

# control VERB: systemctl, with the unit's log if that fails.
control() {
	systemctl "$1" $unit || fail "$1: $(journalctl -n 20 -o cat -u $unit)"
}

# A reload brings all that needs a privilege or a file, long after the start.
count_everything() {
	start_workload
	mkdir -p /run/lab /sys/fs/cgroup/lab
	defer "rm -r /run/lab; kill -KILL $workload_pid; wait $workload_pid; rmdir /sys/fs/cgroup/lab"
	echo "$workload_pid" >/sys/fs/cgroup/lab/cgroup.procs
	(umask 077 && echo "$workload_pid" >/run/lab/workload.pid)
	cat >$config <<-EOF
		groups:
		  - {name: trace, scope: system, required: true, events: ["sched:sched_switch"]}
		  - name: threads
		    scope: thread
		    match: [{pidfile: /var/run/lab/workload.pid}]
		    events: ["instructions:u"]
		  - {name: cgroups, scope: cgroup, backend: bpf, cgroups: [/lab], events: [page-faults]}
	EOF
	chmod 600 $config
	control reload

	wait_until exported pmcd_thread_instructions_user_total
	wait_until exported pmcd_cgroup_page_faults_total cgroup=/lab
	scrape before
	step loop 100000000
	step faults 5000
	step sleeps 100
	scrape after
	assert_near "$(increase pmcd_thread_instructions_user_total)" 1e8 2 "the thread's instructions"
	assert_near "$(increase pmcd_cgroup_page_faults_total)" 5000 1 "the cgroup's page faults"
	assert "$(increase pmcd_system_sched_sched_switch_total) >= 100" "the tracepoint"
	assert_contains "$(ls -l "/proc/$(property MainPID)/fd")" bpf
}

test_the_unit_counts_at_debians_paranoid_level() {
	assert_equal "$(cat $paranoid)" 3 "Debian's level"
	prepare 3
	control start
	assert_equal "$(has_sys_admin)" 1 CAP_SYS_ADMIN
	assert "$(property UID) > 60000" "a dynamic user"
	wait_until exported pmcd_cpu_ipc
	count_everything
	assert_front_is_confined "$(property UID)"
	assert "$(value after process_open_fds) > 10" "the descriptors of both"
	control stop
	assert_equal "$(property Result) $(property ExecMainStatus)" "success 0" "the stop"
	assert_equal "$(cat $paranoid)" 3 "the level afterwards"
}

test_the_unit_drops_sys_admin_at_level_2_and_still_reopens() {
	prepare 2
	control start
	assert_equal "$(has_sys_admin)" 0 CAP_SYS_ADMIN

	set_online 1 0
	set_online 1 1
	scrape before
	wait_until cpu_1_counts_again
	count_everything
}

cpu_1_counts_again() {
	taskset -c 1 workload 'faults 3000' >/dev/null
	scrape after
	series before pmcd_cpu_page_faults_total cpu=1 >/dev/null || { cp after before && return 1; }
	[ "$(calc "$(increase pmcd_cpu_page_faults_total cpu=1) >= 3000")" = 1 ]
}

error_is_logged() {
	journalctl -p err -o cat -u $unit | grep -q "$1"
}

test_systemctl_reload_fails_for_a_bad_file_and_the_old_config_stays() {
	local pid
	prepare 3
	control start
	pid=$(property MainPID)

	echo 'gruops: []' >$config
	! systemctl reload $unit 2>/dev/null || fail "the reload passed"
	assert_contains "$(property StatusText)" "$config:1:1: "
	wait_until error_is_logged "reload failed.*$config:1:1: "
	scrape
	assert_equal "$(value metrics pmcd_config_last_reload_successful)" 0 "the failure metric"
	series metrics pmcd_cpu_instructions_total >/dev/null

	echo 'groups: [{name: clock, events: [cpu-clock]}]' >$config
	control reload
	scrape
	series metrics pmcd_cpu_cpu_clock_seconds_total >/dev/null
	assert_equal "$(property StatusText)" "Serving 1 group" "the status"
	assert_equal "$(property MainPID) $(property ActiveState)" "$pid active" "the daemon"
}

test_the_socket_starts_the_service() {
	prepare 3
	systemctl start $unit.socket
	assert_equal "$(property ActiveState)" inactive "before a request"
	exported pmcd_cpu_instructions_total
	assert_front_is_confined "$(property UID)"
	control reload
	control restart
	exported pmcd_cpu_instructions_total
}

# override LINE...: a drop-in for the rest of the test.
override() {
	local directory=/run/systemd/system/$unit.service.d
	mkdir -p $directory
	defer "rm -r $directory; systemctl daemon-reload"
	printf '%s\n' '[Service]' "$@" >$directory/lab.conf
	systemctl daemon-reload
}

test_passwords_work_from_a_file_that_only_root_can_read() {
	defer "rm /etc/pmcd/web.yaml"
	(umask 077 && cat >/etc/pmcd/web.yaml) <<-'EOF'
		basic_auth_users:
		  ann: $2b$04$Uo3yq4VH6v90kHzcQCgZjet9HE2QSl01MekL58PJAgxZ3XwC.lcGu
	EOF
	override ExecStart= 'ExecStart=/usr/bin/pmcd --web.config.file=/etc/pmcd/web.yaml' \
		AmbientCapabilities=~CAP_SYS_ADMIN CapabilityBoundingSet=~CAP_SYS_ADMIN
	prepare 2
	control start
	assert_contains "$(wget -q -O - "$url/metrics" 2>&1)" 401
	wget -q -O metrics "http://ann:sesame:1@${url#*//}/metrics"
	series metrics pmcd_cpu_instructions_total >/dev/null
}

has_logged() {
	journalctl -o cat "_SYSTEMD_INVOCATION_ID=$(property InvocationID)" >journal
	grep -q "$1" journal
}

test_a_front_that_breaks_the_rules_gets_nowhere_and_one_that_dies_is_replaced() {
	local pid
	override ExecStart= ExecStart=/usr/bin/pmcd-rogue \
		"Environment=PMCD_TEST_ROGUE=escape PMCD_TEST_DIRECTORY=/etc/pmcd PMCD_TEST_PORT=${url##*:}"
	prepare 3
	control start
	pid=$(property MainPID)
	wait_until has_logged 'listening on'
	assert_nothing_escaped journal

	scrape before
	kill -KILL "$(pidof pmcd-front)"
	wait_until has_logged 'starting another'
	scrape after
	assert_front_is_confined "$(property UID)"
	assert "$(increase pmcd_cpu_instructions_total) > 0" "the total"
	assert_equal "$(property MainPID) $(property NRestarts)" "$pid 0" "the collector"
}

# guest: (systemd)

test_pause_finds_the_service_and_survives_systemctl_reload() {
	prepare 3
	control start
	scrape before
	pmcd pause
	control reload
	exported pmcd_event_available event=instructions reason=paused
	assert_absent metrics pmcd_cpu_instructions_total
	pmcd resume
	scrape after
	assert "$(increase pmcd_cpu_instructions_total) > 0" "the total"
}

# guest: systemd

has_restarted() {
	[ "$(property NRestarts) $(property ActiveState)" = "1 active" ]
}

test_the_watchdog_restarts_a_daemon_that_hangs_and_no_other() {
	override WatchdogSec=3 TimeoutAbortSec=1 LimitCORE=0
	prepare 3
	control start
	sleep 10
	assert_equal "$(property NRestarts)" 0 "restarts of a sound daemon"
	kill -STOP "$(property MainPID)"
	wait_until has_restarted
}

test_the_service_sees_only_the_files_that_it_needs() {
	local root path
	prepare 3
	control start
	root=/proc/$(property MainPID)/root
	for path in $config /sys/kernel/btf/vmlinux /sys/kernel/tracing/events /proc/1/comm; do
		[ -e "$root$path" ] || fail "$path is hidden"
	done
	for path in /etc/passwd /var/log /lab /run/log/journal /var/run/log/journal; do
		[ -e "$path" ] || fail "the guest has no $path"
		[ ! -e "$root$path" ] || fail "$path can be seen"
	done
	for path in /new /etc/pmcd/new /run/new /run/$unit-root/new /var/run/$unit-root/new; do
		! touch "$root$path" 2>/dev/null || fail "$path can be written"
	done
}
