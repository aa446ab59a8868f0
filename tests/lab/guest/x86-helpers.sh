# shellcheck shell=dash
# More helpers, for the x86 guests. docs/lab.md has the rates at which their counters move.

# set_watchdog 0|1: it is on again when the test ends, if it was.
set_watchdog() {
	local switch=/proc/sys/kernel/nmi_watchdog was
	was=$(cat $switch)
	[ "$was" != "$1" ] || return 0
	defer "echo $was >$switch"
	echo "$1" >$switch
}

# start_job: a workload on CPU 0, called "job" and in the cgroup /job.
start_job() {
	mkdir /sys/fs/cgroup/job
	defer rmdir /sys/fs/cgroup/job
	start_workload job
	echo "${workload_pid:?}" >/sys/fs/cgroup/job/cgroup.procs
	step cpu 0
}

# selector SCOPE: the keys with which a group counts the job. bpf and kernel are scope cgroup,
# and tasks are on back end kernel unless SCOPE ends in -bpf.
selector() {
	case $1 in
	cpu | system) echo "scope: $1" ;;
	thread | process) echo "scope: $1, match: [{comm: job}], backend: kernel" ;;
	*-bpf) echo "scope: ${1%-bpf}, match: [{comm: job}], backend: bpf" ;;
	*) echo "scope: cgroup, cgroups: [/job], backend: $1" ;;
	esac
}

# is_available GROUP EVENT / is_starved GROUP EVENT: scrape, and look.
is_available() {
	exported pmcd_event_available "group=$1" "event=$2" reason=
}

is_starved() {
	exported pmcd_event_available "group=$1" "event=$2" reason=starved
}
