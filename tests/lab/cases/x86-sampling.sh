# shellcheck shell=dash
# From the model's PEBS records and LBR stack, through the driver, to /metrics. intel-pebs.c and
# intel-lbr.c list the loads and the branches that the guest seems to run.

# shellcheck source=tests/lab/guest/x86-helpers.sh
. /lab/x86-helpers.sh

# guest: nehalem icelake (haswell-smt skylake icelake-6.1)

# loads SOURCE LOWER UPPER SHARE LATENCY: all of that source have that latency, and its bucket.
loads() {
	local metric=pmcd_cpu_load_latency_cycles count
	count=$(value metrics ${metric}_count "source=$1")
	assert_near "$count / $(value metrics ${metric}_count)" "$4" 1 "the share of $1"
	assert_equal "$(value metrics ${metric}_bucket "source=$1" "le=$2")" 0 "$1 up to $2"
	assert_equal "$(value metrics ${metric}_bucket "source=$1" "le=$3")" "$count" "$1 up to $3"
	assert_equal "$(value metrics ${metric}_sum "source=$1")" $((count * $5)) "the sum of $1"
}

test_loads_arrive_in_the_buckets_of_their_latency_and_source() {
	start_pmcd <<-END
		groups: [{name: a, cpus: "0", sample: {kind: load_latency, threshold: 10, period: 100003}}]
	END
	sleep 1
	assert_equal "$(taskset 1 pmu-model register 0x3f6)" 0xa 'the threshold'
	scrape
	assert "$(value metrics pmcd_cpu_load_latency_cycles_count) > 900" samples
	assert_equal "$(value metrics pmcd_cpu_samples_lost_total)" 0 lost
	assert_absent metrics pmcd_cpu_load_latency_cycles_count source=l1
	loads l2 8 16 '1 / 9' 14
	loads l3 32 64 '2 / 9' 40
	loads other_core 64 128 '1 / 9' 75
	loads fill_buffer 64 128 '1 / 9' 100
	loads local_dram 128 256 '3 / 9' 200
	loads remote_dram 512 1024 '1 / 9' 600
}

test_one_load_in_a_period_is_sampled() {
	local counted
	start_pmcd <<-END
		groups: [{name: a, cpus: "0", sample: {kind: load_latency, threshold: 3, period: 50021}}]
	END
	defer pmu-model release
	pmu-model hold ledger >/dev/null
	scrape before
	counted=$(pmu-model release sleep 500 hold ledger | awk '$4 == "0x3" { print $6 }')
	scrape after
	assert_near "$(increase pmcd_cpu_load_latency_cycles_count)" "$counted / 50021" 0.5 samples
}

# sample_branches KEYS
sample_branches() {
	start_pmcd <<-END
		groups: [{name: a, cpus: "0", sample: {kind: branches, period: 200003, $1}}]
	END
	filter=$(taskset 1 pmu-model branch 300 register 0x1c8)
	scrape
	stop_pmcd
	assert "$(value metrics pmcd_cpu_branch_samples_total) > 1000" samples
}

# branches KIND OUTCOME SHARE
branches() {
	local metric=pmcd_cpu_branch_samples_total
	assert_near "$(value metrics $metric "kind=$1" "outcome=$2") / $(value metrics $metric)" "$3" \
		0.001 "$1, $2"
}

# A bit of LBR_SELECT leaves something out: 0 is kernel mode, 2 conditional branches, 3 calls,
# 4 indirect calls, 5 returns, and 6 to 8 jumps.
test_branches_arrive_with_their_kind_and_outcome() {
	sample_branches 'filter: any, mode: user'
	assert_equal $((filter & 0x1ff)) 1 LBR_SELECT
	branches cond predicted '3 / 8'
	branches cond mispredicted '1 / 8'
	branches call predicted '1 / 8'
	branches indirect_call mispredicted '1 / 8'
	branches return predicted '1 / 8'
	branches uncond predicted '1 / 8'
}

test_branch_filter_reaches_its_register() {
	sample_branches 'filter: cond'
	assert_equal $((filter & 0x1ff)) $((0x1f8)) LBR_SELECT
	branches cond predicted '3 / 4'
	branches cond mispredicted '1 / 4'
}
