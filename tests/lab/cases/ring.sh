# shellcheck shell=dash
# guest: single

test_the_ring_delivers_every_overflow_of_a_real_counter() {
	ring-check cycles 20000 100003 100 >figures
	read -r cycles samples lost throttles <figures
	assert "$samples > 1000 && $lost == 0 && $throttles == 0" "$(cat figures)"
	assert_near "$((samples * 100003))" "$cycles" 0.5 "samples times the period"
}

test_overflows_that_find_the_ring_full_are_reported_as_lost() {
	ring-check cycles 20000 100003 9500 >figures
	read -r cycles samples lost throttles <figures
	assert "$lost > 0" "$(cat figures)"
	assert_near "$(((samples + lost) * 100003))" "$cycles" 2 "samples and losses times the period"
}
