# shellcheck shell=dash
# guest: single
# What the other cases take for granted, shown without pmcd.

test_perf_counts_the_workloads_loop() {
	perf stat -x , -o counts -e instructions:u,cycles:u workload 'loop 100000000' >/dev/null
	assert_near "$(awk -F , '/instructions/ { print $1 }' counts)" 1e8 0.5 instructions
	assert_near "$(awk -F , '/cycles/ { print $1 }' counts)" 2e8 0.5 cycles
}
