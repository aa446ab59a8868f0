# shellcheck shell=dash
# How often pmcd, on CPU 0, interrupts CPU 1.

# shellcheck source=tests/lab/guest/x86-helpers.sh
. /lab/x86-helpers.sh

# interrupts_during COMMAND...
interrupts_during() {
	perf stat -x , -o calls -p "${pmcd_pid:?}" -e csd:csd_queue_cpu -- "$@"
	sed -n 's/,.*csd.*//p' calls
}

interrupts_in_20_scrapes() {
	scrape
	sleep 0.011
	scrape
	interrupts_during sh -c "for _ in $(seq -s ' ' 20); do sleep 0.011; wget -q -O metrics ${url:?}/metrics; done"
}

# Two of them take turns at the four general counters.
start_groups_of_cpus() {
	start_pmcd <<-END
		interval: 1h
		groups:
		- {name: a, events: [l1i.hits, l1i.misses, l1i.reads]}
		- {name: b, events: [ild_stall.any, ild_stall.lcp, ild_stall.mru]}
		- {name: c, pinned: true, events: [instructions]}
		- {name: d, scope: system, events: [cpu-clock, page-faults]}
		- {name: e, $(selector bpf), events: [cpu-clock]}
	END
}

begin() {
	start_job
	taskset -p 1 $$ >/dev/null
}

# assert_rate METRIC GROUP RATE PERCENT: on CPU 1. All its counters stop briefly at each turn.
assert_rate() {
	assert_near "$(increase "$1" cpu=1)" \
		"$3 * $(increase pmcd_cpu_enabled_seconds_total cpu=1 "group=$2")" "$4" "$1"
}

# guest: nehalem

test_a_reading_of_all_bpf_groups_takes_one() {
	begin
	start_pmcd <<-END
		interval: 1h
		groups:
		- {name: a, $(selector bpf), events: [cycles, instructions, page-faults]}
		- {name: b, $(selector bpf), events: [l1i.hits, cpu-clock]}
		- {name: c, $(selector process-bpf), events: [cycles, l1i.misses, context-switches]}
	END
	step cpu 1
	# The maps of tasks are also read once a second.
	assert_near "$(interrupts_in_20_scrapes)" 25 20 'interrupts in 20 scrapes'
}

test_a_tick_of_a_bpf_group_takes_one_with_its_check_for_hotplug() {
	begin
	start_pmcd <<-END
		interval: 1s
		groups: [{name: a, $(selector bpf), events: [cycles, instructions]}]
	END
	sleep 2
	assert_near "$(interrupts_during sleep 20)" 20 10 'interrupts in 20 ticks'
}

# guest: nehalem-early

test_a_reading_of_all_groups_and_parts_takes_one() {
	begin
	start_groups_of_cpus
	assert_near "$(interrupts_in_20_scrapes)" 20 10 'interrupts in 20 scrapes'
	measure sleep 4
	assert_rate pmcd_cpu_instructions_total c 664e6 1
	assert_rate pmcd_cpu_l1i_hits_total a 472e6 5
	assert_near "$(increase pmcd_cpu_running_seconds_total cpu=1 group=a)" 2 5 'its turns'
}

test_gathered_counters_go_on_after_hotplug_that_no_reading_saw() {
	begin
	start_groups_of_cpus
	interrupts_in_20_scrapes >/dev/null
	kill -STOP "$pmcd_pid"
	set_online 1 0
	set_online 1 1
	kill -CONT "$pmcd_pid"
	interrupts_in_20_scrapes >/dev/null
	measure sleep 1
	assert_near "$(increase pmcd_cpu_instructions_total cpu=1)" 664e6 5 instructions
}

# guest: (nehalem)

# Debian's current 6.12 lends no BPF program the helper that reads a counter's times.
test_groups_of_cpus_are_read_one_by_one_where_they_cannot_be_gathered() {
	begin
	start_groups_of_cpus
	echo "$(interrupts_in_20_scrapes) interrupts in 20 scrapes"
	measure sleep 4
	assert_rate pmcd_cpu_instructions_total c 664e6 1
	assert_equal "$(grep -c 'warning.*BPF' pmcd.log)" 0 warnings
}
