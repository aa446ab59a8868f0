# shellcheck shell=dash
# pmcd stat on real drivers, against the rates of the model. docs/lab.md lists them.

# shellcheck source=tests/lab/guest/x86-helpers.sh
. /lab/x86-helpers.sh

# run_stat ARGUMENT...: into the file "table", which is shown too.
run_stat() {
	LC_ALL=C pmcd stat -o table "$@" >/dev/null
	cat table
}

# shown PATTERN FIELD: that field of the table's lines that match, as a plain number.
shown() {
	awk -v field="$2" "/$1/"' { gsub(/[,%()]/, ""); print $(field ? field : NF); found = 1 }
		END { exit !found }' table || fail "no line has $1"
}

# guest: icelake (sapphire)

test_stat_shows_ipc_and_a_top_down_tree_by_default() {
	run_stat --for 200ms
	assert_near "$(shown 'instructions per cycle' 4)" 0.332 2 IPC
	assert_near "$(shown '^  retiring' 2)" '100 * 102 / 255' 2 retiring
	grep -q '^  back end  *[0-9.]*%  ######*\.*  <- bottleneck' table || fail 'no bottleneck'
	assert_contains "$(cat table)" 'Bottleneck: back end. '
}

test_stat_counts_a_command_in_intervals_and_shows_their_coverage() {
	local cycles coverage
	run_stat -I 200ms -e cpu-clock,cycles,r01c4,r02c4,r04c4,r08c4,r10c4,r20c4,r40c4,r01c5,r02c5,r04c5 \
		workload 'cpu 0' 'spin 700'
	cycles=$(shown ' cycles ' 1 | awk '{ sum += $1 } END { print (NR > 2 ? sum : 0) }')
	coverage=$(shown ' r01c4 ' 0 | sed -n 2p)
	assert_near "$cycles" '2e9 * 0.7' 6 'the cycles of all intervals'
	assert "$coverage > 20 && $coverage < 80" 'coverage'
	assert_contains "$(cat table)" 'In brackets: '
}

# guest: (sapphire)

test_stat_follows_the_second_level_in_a_cgroup_and_in_a_process() {
	start_job
	echo spin 600000 >&3
	run_stat -G job --for 300ms
	assert_near "$(shown 'instructions per cycle' 4)" 0.332 2 IPC
	assert_near "$(shown '^  retiring' 2)" '100 * 102 / 255' 2 retiring
	run_stat -p "${workload_pid:?}" --preset topdown2 --for 300ms
	grep -q '^    memory  *[0-9.]*%  #' table || fail 'no second level'
}

# guest: (zen4 alder pentium4 sapphire)

test_stat_picks_events_that_this_cpu_has() {
	[ "${lab:?}" != pentium4 ] || set_watchdog 0 # it leaves no room for IPC
	run_stat workload 'cpu 0' 'spin 300'
	assert_near "$(shown 'instructions per cycle' 4)" 0.332 6 IPC
	# The Pentium 4's driver cannot multiplex, so there the branches find no counter.
	[ "$lab" = pentium4 ] || ! grep 'Not counted' table || fail 'it asked for too much'
}

# It also prints what it saw, for tests/system/recordings/record.
test_a_daemon_has_what_top_and_the_page_show() {
	local began ended file
	start_job
	start_pmcd <<-END
		groups:
		  - {preset: ipc}
		  - {preset: ipc, name: job-ipc, $(selector bpf)}
		  - {preset: topdown, name: job-topdown, $(selector bpf)}
		  - {preset: scheduler, $(selector bpf)}
		  - {name: threads, $(selector thread), events: [cpu-clock, runqueue-wait, cycles, instructions]}
	END
	step spin 100
	scrape before
	read -r began _ </proc/uptime
	step spin 1000
	sleep 1
	scrape after
	read -r ended _ </proc/uptime
	calc "$ended - $began" >seconds
	wget -q -O status.json "$url/status.json"
	assert_near "$(increase pmcd_cgroup_cpu_clock_seconds_total)" 1 2 'CPU time'
	for file in before after seconds status.json; do
		awk -v file=$file '!/^#/ { print "@record", file, $0 }' $file
	done
}
