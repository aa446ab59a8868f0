# shellcheck shell=dash
# guest: single

test_probe_finds_the_pmu_sound() {
	pmcd probe >report || fail "$(cat report)"
	grep '^ok  *self-test' report
	assert_near "$(sed -n 's/.*instructions counted as \([0-9]*\),.*/\1/p' report)" 1e8 0.01 \
		"the loop"
}
