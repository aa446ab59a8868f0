# shellcheck shell=dash
# The vendors' top-down metrics on Linux's real drivers.

# shellcheck source=tests/lab/guest/x86-helpers.sh
. /lab/x86-helpers.sh

# count_metrics SECONDS METRICS: pmcd's values over that time, in the file "metrics".
count_metrics() {
	[ -d /lab/events ] || skip "needs the event files that ./bootstrap fetches"
	echo "groups: [{name: tree, scope: system, vendor_metrics: [$2]}]" >pmcd.yaml
	pmcd once -c pmcd.yaml --event-dir /lab/events --for "$1s" >metrics 2>pmcd.log ||
		fail "$(cat pmcd.log)"
}

# guest: icelake (sapphire)

test_level_1_gives_the_shares_of_the_model() {
	count_metrics 1 TopdownL1
	assert_near "$(value metrics pmcd_system_tma_retiring_ratio)" '102 / 255' 1 retiring
	assert_equal "$(grep -c '^pmcd_system_tma_.*_ratio ' metrics)" 4 nodes
	assert_equal "$(value metrics pmcd_system_tma_retiring_ratio_coverage)" 1 coverage
}

# guest: (sapphire)

test_the_driver_takes_every_part_of_the_whole_tree() {
	count_metrics 2 Topdown
	assert_equal "$(grep unavailable pmcd.log | grep -v 'uses no event')" '' "unavailable nodes"
	assert_equal "$(grep -c '^pmcd_system_tma_.*_ratio ' metrics)" \
		"$(grep -c '^pmcd_metric_available.*reason=""' metrics)" "nodes with a value"
}

test_the_whole_tree_of_a_process_needs_bpf() {
	local node
	count_metrics 1 'tma_retiring, tma_dram_bound'
	mv metrics whole
	start_job
	start_pmcd --event-dir /lab/events <<-END
		groups:
		  - {name: a, $(selector process-bpf), interval: 1s, vendor_metrics: Topdown}
		  - {name: b, $(selector thread), vendor_metrics: tma_retiring}
	END
	measure step spin 2500
	for node in retiring dram_bound; do
		assert_near "$(value after pmcd_process_tma_${node}_ratio)" \
			"$(value whole pmcd_system_tma_${node}_ratio)" 5 $node
	done
	assert_equal "$(value after pmcd_metric_available group=b reason=unsupported)" 0 "back end kernel"
}

# guest: (skylake zen4)

# The model's counters move at fixed rates, so a share is the same in each scope.
test_a_share_is_counted_in_every_scope_and_an_idle_job_has_none() {
	local node scope name label whole
	node=$(grep -q AMD /proc/cpuinfo && echo retiring || echo tma_retiring)
	set_watchdog 0
	count_metrics 1 "$node"
	whole=$(value metrics "pmcd_system_${node}_ratio")
	start_job
	for scope in cpu thread process thread-bpf process-bpf kernel bpf; do
		case $scope in
		cpu) name=pmcd_cpu label=cpu=0 ;;
		thread* | process*) name=pmcd_${scope%-bpf} label= ;;
		*) name=pmcd_cgroup label= ;;
		esac
		name=${name}_${node}_ratio
		start_pmcd --event-dir /lab/events <<-END
			groups: [{name: a, $(selector $scope), interval: 200ms, vendor_metrics: $node}]
		END
		measure step spin 600
		assert_near "$(value after "$name" $label)" "$whole" 1 "$scope"
		[ $scope = cpu ] || wait_until gone "$name"
		stop_pmcd
	done
}

# guest: (skylake icelake sapphire zen4)

# All three levels take turns in pmcd, while perf gets one node at a time. The two agree within 0.01,
# or 1% of a value above 1.
test_levels_1_to_3_agree_with_perf_stat() {
	local node theirs ours n=0
	[ -x /lab/perf ] || skip "needs the perf of the event files; make check-vendor-metrics fetches it"
	set_watchdog 0
	count_metrics 4 'TopdownL1, TopdownL2, TopdownL3'
	sed -n 's/^pmcd_system_\([a-z0-9_]*\)_ratio /\1 /p' metrics >nodes
	while read -r node ours; do
		/lab/perf stat -j -o perf --metric-no-threshold -M "$node" -a sleep 0.3
		theirs=$(sed -n "s/.*\"metric-value\" : \"\([-0-9.]*\)\".* $node\".*/\1/p" perf | head -n 1)
		[ -n "$theirs" ] || fail "perf gives no $node: $(cat perf)"
		echo "$node $ours $(calc "$theirs / 100")"
		n=$((n + 1))
	done <nodes >both
	assert "$n >= 13" "the number of nodes"
	awk '{ d = $2 - $3; room = 0.01 * ($3 > 1 ? $3 : $3 < -1 ? -$3 : 1) } d > room || -d > room' both >differ
	[ ! -s differ ] || fail "$(cat differ)"
}
