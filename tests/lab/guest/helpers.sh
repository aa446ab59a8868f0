# shellcheck shell=dash
# What a test may call. It runs under `set -eu`, so any command that fails ends it.

url=http://127.0.0.1:19185
deferred=

# defer COMMAND: runs when the test ends, the last one first.
defer() {
	deferred="{ $*; } 2>/dev/null; $deferred"
}

finish() {
	local status=$?
	set +e
	[ $status = 0 ] || [ ! -f pmcd.log ] || tail -n 30 pmcd.log
	eval "$deferred"
	exit $status
}
trap finish EXIT

fail() {
	echo "failed: $*" >&2
	exit 1
}

skip() {
	echo "@skip $*"
	exit 77
}

# calc EXPRESSION: in floating point, as awk reads it.
calc() {
	awk "BEGIN { printf \"%.15g\\n\", ($1) }"
}

# assert 'EXPRESSION' WHAT: such as "$after > $before".
assert() {
	[ "$(calc "$1")" = 1 ] || fail "$2: not true that $1"
}

# assert_near VALUE EXPECTED PERCENT WHAT
assert_near() {
	echo "$4: $1, against $2"
	assert "($1) >= ($2) * (1 - $3 / 100) && ($1) <= ($2) * (1 + $3 / 100)" "$4"
}

# assert_equal VALUE EXPECTED WHAT
assert_equal() {
	[ "$1" = "$2" ] || fail "$3: '$1' is not '$2'"
}

# assert_contains TEXT PART
assert_contains() {
	case $1 in *"$2"*) ;; *) fail "no '$2' in: $1" ;; esac
}

# wait_until COMMAND...
wait_until() {
	local tries=300
	until "$@"; do
		[ $((tries -= 1)) -gt 0 ] || fail "gave up waiting for: $*"
		sleep 0.1
	done
}

# background COMMAND...: sets $!, and ends the process with the test.
background() {
	"$@" &
	defer "kill -KILL $!; wait $!"
}

# start_pmcd [ARGUMENT...] <CONFIG: sets $pmcd_pid. The files are pmcd.yaml and pmcd.log.
start_pmcd() {
	cat >pmcd.yaml
	: >pmcd.log
	background pmcd -c pmcd.yaml "$@" 2>>pmcd.log
	pmcd_pid=$!
	wait_until is_listening
}

is_listening() {
	[ -d "/proc/$pmcd_pid" ] || fail 'pmcd ended before it listened'
	grep -q 'listening on' pmcd.log
}

stop_pmcd() {
	kill "$pmcd_pid"
	wait "$pmcd_pid" || fail "pmcd ended with status $?"
}

# scrape [FILE]: a fresh reading, by default into the file "metrics".
scrape() {
	sleep 0.011
	wget -q -O "${1:-metrics}" "$url/metrics"
}

# measure COMMAND...: between the scrapes "before" and "after".
measure() {
	scrape before
	"$@"
	scrape after
}

# series FILE NAME [LABEL=VALUE...]: prints the lines that match. Fails if there are none.
series() {
	local lines label
	lines=$(grep "^$2[{ ]" "$1") || return
	shift 2
	for label; do
		label="${label%%=*}=\"${label#*=}\""
		lines=$(printf '%s\n' "$lines" | grep -F -e "{$label" -e ",$label") || return
	done
	printf '%s\n' "$lines"
}

# value FILE NAME [LABEL=VALUE...]: the sum of the series that match; there must be one.
value() {
	local lines
	lines=$(series "$@") || fail "no series in $*"
	printf '%s\n' "$lines" | awk '{ sum += $NF } END { printf "%.15g\n", sum }'
}

# increase NAME [LABEL=VALUE...]: from the scrape in "before" to that in "after".
increase() {
	local old new
	old=$(value before "$@") && new=$(value after "$@") && calc "$new - $old"
}

# assert_absent FILE NAME [LABEL=VALUE...]
assert_absent() {
	[ -s "$1" ] || fail "there is no scrape in $1"
	! series "$@" || fail "should be absent: $*"
}

# exported NAME [LABEL=VALUE...]: scrapes and looks for it, for use with wait_until.
exported() {
	scrape metrics && series metrics "$@" >/dev/null
}

# gone NAME [LABEL=VALUE...]: the opposite.
gone() {
	scrape metrics && ! series metrics "$@" >/dev/null
}

# start_workload [NAME]: sets $workload_pid. `step STEP` has it do a step of workload.c.
start_workload() {
	mkfifo steps answers
	background sh -c 'exec workload <steps >answers'
	# shellcheck disable=SC2034 # for the cases
	workload_pid=$!
	exec 3>steps 4<answers
	step "name ${1:-workload}"
}

# step STEP: sets $answer.
step() {
	echo "$*" >&3
	# shellcheck disable=SC2034 # for the cases
	read -r answer <&4 || fail "the workload ended at: $*"
}

# set_online CPU 0|1: the CPU comes back when the test ends.
set_online() {
	defer "echo 1 >/sys/devices/system/cpu/cpu$1/online"
	echo "$2" >"/sys/devices/system/cpu/cpu$1/online"
}
