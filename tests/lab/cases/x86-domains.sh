# shellcheck shell=dash
# The scopes that add up CPUs, on the layout that a real kernel shows.

# shellcheck source=tests/lab/guest/x86-helpers.sh
. /lab/x86-helpers.sh

# guest: haswell-smt

# The model's core runs 2,000 cycles a microsecond, and each thread retires the rate of 0x02c2.
test_top_down_of_a_core_with_two_threads() {
	local slots
	set_watchdog 0
	start_pmcd <<-END
		groups: [{preset: topdown, scope: core}, {name: threads, preset: topdown, scope: cpu}]
	END
	wait_until exported pmcd_core_topdown_retiring_ratio socket=0 core=0
	measure sleep 1
	slots=$(increase pmcd_core_topdown_slots_total)
	assert_near "$slots" "4 * 2e9 * $(increase pmcd_core_enabled_seconds_total part=0) / 2" 6 slots
	assert_near "$(value after pmcd_core_topdown_retiring_ratio)" \
		"2 * 4 * (25 + 706 % 97) / (4 * 2000)" 6 retiring
	assert_absent after pmcd_cpu_topdown_retiring_ratio
}

# guest: (haswell-smt)

test_top_down_follows_a_sibling_that_goes_offline() {
	set_watchdog 0
	start_pmcd <<-END
		groups: [{preset: topdown, scope: core}, {name: threads, preset: topdown, scope: cpu}]
	END
	wait_until exported pmcd_core_topdown_retiring_ratio
	set_online 1 0
	wait_until exported pmcd_cpu_topdown_retiring_ratio cpu=0
	measure sleep 3
	assert_near "$(value after pmcd_core_topdown_retiring_ratio)" \
		"4 * (25 + 706 % 97) / (4 * 2000)" 6 'what one thread retires'
	set_online 1 1
	wait_until gone pmcd_cpu_topdown_retiring_ratio
}

# guest: (zen3 zen4 zen5)

test_l3_counts_by_complex_agree_with_perf() {
	local event=amd_l3/event=0x04,umask=0xff/ id count
	id=$(cat /sys/devices/system/cpu/cpu0/cache/index3/id)
	start_pmcd <<-END
		groups: [{name: a, scope: l3, events: [{event: "$event", as: lookups}, cycles]}]
	END
	measure sleep 1
	stop_pmcd
	perf stat -x , -o perf -C 0 -e "$event" sleep 1
	count=$(awk -F , '$1 ~ /^[0-9]/ { print $1 }' perf)
	assert_near "$(increase pmcd_l3_lookups_total "l3=$id")" "$count" 4 lookups
	assert_near "$(increase pmcd_l3_cycles_total)" 4e9 4 'the cycles of both CPUs'
}
