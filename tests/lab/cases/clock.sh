# shellcheck shell=dash
# guest: single
# The guest's wall clock may be set at will.

# samples_reach N: for wait_until.
samples_reach() {
	scrape after && [ "$(value after pmcd_samples_total)" -ge "$1" ]
}

uptime_seconds() {
	cut -d ' ' -f 1 /proc/uptime
}

test_a_step_of_the_wall_clock_causes_no_spike_and_no_gap() {
	local began seconds count
	start_pmcd <<-END
		interval: 200ms
		groups:
		  - name: clock
		    events: [cpu-clock]
		    metrics: {pace: cpu_clock / seconds}
		    histograms: {pace: [0.5, 2]}
	END
	wait_until exported pmcd_cpu_pace
	for seconds in +86400 -172800 +86400; do
		began=$(uptime_seconds)
		scrape before
		date -s "@$(($(date +%s) + seconds))" >/dev/null
		wait_until samples_reach $(($(value before pmcd_samples_total) + 3))
		seconds=$(calc "$(uptime_seconds) - $began + 0.02")
		assert "$(increase pmcd_cpu_cpu_clock_seconds_total) <= $seconds" 'the counter'
		assert "$(increase pmcd_samples_total) <= $seconds / 0.2 + 1" 'the samples'
		assert_near "$(value after pmcd_cpu_pace)" 1 20 'the formula'
		assert_near "$(value after pmcd_cpu_pace_average)" 1 20 'its average'
	done
	count=$(value after pmcd_cpu_pace_distribution_count)
	assert_equal "$(value after pmcd_cpu_pace_distribution_bucket le=0.5)" 0 dips
	assert_equal "$(series after pmcd_cpu_pace_distribution_bucket | sed -n '2s/.* //p')" "$count" \
		'values up to 2'
	stop_pmcd
}
