# shellcheck shell=dash
# guest: single
# Names from each source, counted on the guest's Cortex-A57.

# counts_the_loop EVENT STEM: the event must count instructions in user mode.
counts_the_loop() {
	start_workload
	start_pmcd <<EOF
groups:
  - {name: named, scope: system, events: ["$1"]}
EOF
	scrape before
	step loop 200000000
	scrape after
	assert_near "$(increase "pmcd_system_$2_total")" 2e8 3 "$1"
}

test_libpfm_name_counts_a_loop() {
	# sysfs has INST_RETIRED too, and comes first; only libpfm4 takes the prefix.
	counts_the_loop arm_ac57::INST_RETIRED:u arm_ac57_inst_retired_user
	series after pmcd_event_info via=libpfm config=0x8 || fail "not through libpfm4"
}

test_sysfs_name_counts_a_loop() {
	counts_the_loop INST_RETIRED:u inst_retired_user
	series after pmcd_event_info via=sysfs config=0x8 || fail "not through sysfs"
}

test_raw_code_counts_a_loop() {
	counts_the_loop r08:u r08_user
}

test_common_event_that_would_read_zero_is_absent() {
	start_pmcd <<EOF
groups:
  - {name: named, scope: system, events: [r03, L1D_CACHE_REFILL, cycles]}
EOF
	scrape
	assert_equal "$(value metrics pmcd_event_available reason=unsupported)" 0 "their availability"
	assert_equal "$(series metrics pmcd_event_available reason=unsupported | wc -l)" 2 "unsupported events"
	assert_absent metrics pmcd_system_r03_total
	assert_absent metrics pmcd_system_l1d_cache_refill_total
	series metrics pmcd_system_cycles_total || fail "cycles are not counted"
}
