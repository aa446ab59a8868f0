# shellcheck shell=dash
# More helpers, for the process that serves HTTP.

# field PID NAME: the first value of that line of /proc/PID/status.
field() {
	awk -v name="$2:" '$1 == name { print $2 }' "/proc/$1/status"
}

# assert_front_is_confined USER
assert_front_is_confined() {
	local front set
	front=$(pidof pmcd-front)
	assert_equal "$(field "$front" Uid)" "$1" "the front's user"
	assert_equal "$(field "$front" NoNewPrivs) $(field "$front" Seccomp)" "1 2" "the filter"
	for set in CapInh CapPrm CapEff CapAmb; do
		assert_equal "$(field "$front" $set)" 0000000000000000 $set
	done
	ls -l "/proc/$front/fd" >descriptors
	grep -q socket descriptors
	! grep -e perf_event -e bpf descriptors || fail "the front holds a counter or BPF"
}

# assert_nothing_escaped LOG: of pmcd-rogue.
assert_nothing_escaped() {
	assert "$(grep -c 'tried ' "$1") >= 25" attempts
	! grep 'tried ' "$1" | grep -v ': Operation not permitted' || fail "the front got through"
}
