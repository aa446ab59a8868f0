# shellcheck shell=dash
# shellcheck disable=SC2154 # the helpers set pmcd_pid
# `pmcd pause` beside configs that fill the PMU.

# shellcheck source=tests/lab/guest/x86-helpers.sh
. /lab/x86-helpers.sh

# guest: nehalem (nehalem-early)

# least_share [PREFIX...]: the least percentage of the time that one of four events of perf's counts.
least_share() {
	"$@" perf stat -x , -o perf.csv -C 0 -e r0114,r0187,r0287,r0487 -- sleep 1
	awk -F , '/r0/ && (!n++ || $5 < least) { least = $5 + 0 } END { print n == 4 ? least : "none" }' perf.csv
}

test_perf_runs_all_the_time_beside_a_config_that_fills_the_pmu() {
	start_pmcd <<-END
		groups: [{name: a, events: [l1i.hits, l1i.misses, l1i.reads, l1i.cycles_stalled, cpu-clock]}]
	END
	assert "$(least_share) < 75" "perf's share without a pause"
	scrape before
	assert_equal "$(least_share pmcd pause --)" 100 "perf's share in a pause"
	scrape after
	assert "$(increase pmcd_cpu_l1i_hits_total cpu=0) > 0" "the total after the pause"
	assert "$(increase pmcd_cpu_l1i_hits_total cpu=0) < 0.5 * 472e6" "what is made up for the pause"
	assert "$(increase pmcd_cpu_cpu_clock_seconds_total cpu=0) > 1" "the software event"
	measure sleep 1
	assert_near "$(increase pmcd_cpu_l1i_hits_total cpu=0)" \
		"472e6 * $(increase pmcd_cpu_cpu_clock_seconds_total cpu=0)" 2 "the rate afterwards"
}

# guest: (nehalem)

test_every_scope_and_back_end_keeps_its_totals() {
	local scope metric first
	start_job
	for scope in "$(selector system)" "$(selector bpf)" "$(selector kernel)" \
		'scope: thread, match: [{comm: job}], backend: bpf' \
		'scope: process, match: [{comm: job}], backend: bpf' \
		'scope: process, match: [{comm: job}], backend: kernel'; do
		metric=${scope%%,*}
		metric=pmcd_${metric#scope: }
		start_pmcd <<-END
			groups: [{name: a, $scope, events: [l1i.hits, page-faults]}]
		END
		step spin 500
		scrape before
		first=$(value before "${metric}_l1i_hits_total")
		pmcd pause
		step faults 3000
		scrape after
		assert_absent after "${metric}_l1i_hits_total"
		assert_absent after "${metric}_enabled_seconds_total"
		assert_equal "$(value after pmcd_event_available event=l1i.hits reason=paused)" 0 "$scope"
		assert "$(increase "${metric}_page_faults_total") >= 3000" "page faults in $scope"
		assert_equal "$(least_share)" 100 "perf's share in $scope"
		pmcd resume
		step spin 100
		scrape
		assert "$(value metrics "${metric}_l1i_hits_total") > $first" "the total in $scope"
		stop_pmcd
	done
}

test_sampling_and_the_uncore_pause_too_also_across_a_reload() {
	start_pmcd <<-END
		groups:
		- {name: a, cpus: "0", sample: {kind: load_latency, threshold: 10, period: 100003}}
		- {preset: memory}
	END
	sleep 1
	scrape before
	pmcd pause --for 20s
	kill -HUP "$pmcd_pid"
	wait_until grep -q reloaded pmcd.log
	exported pmcd_event_available group=memory reason=paused
	assert_absent metrics pmcd_cpu_load_latency_cycles_count
	pmcd pause --for 1s
	ls -l "/proc/$pmcd_pid/fd" >descriptors
	! grep perf_event descriptors || fail "a counter is open"
	sleep 20
	wait_until exported pmcd_cpu_load_latency_cycles_count
	cp metrics after
	assert "$(increase pmcd_cpu_load_latency_cycles_count) >= 0" "the samples"
	is_available a load_latency
}
