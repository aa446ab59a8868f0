# shellcheck shell=dash
# Every built-in event, one at a time, from its name to the registers and back to /metrics. The
# expected codes are those of encodings.tsv, which come from other sources than pmcd's tables.

# shellcheck source=tests/lab/guest/x86-helpers.sh
. /lab/x86-helpers.sh

# The bits that Linux sets in a PERFEVTSEL: user and kernel mode, the interrupt, and enable.
on=0x530000

# reload <CONFIG
reload() {
	local line
	cat >pmcd.yaml
	kill -HUP "$pmcd_pid"
	while read -r line <&5; do
		case $line in
		*reloaded*) return ;;
		*'reload failed'*) fail "$line" ;;
		esac
	done
	fail 'pmcd ended'
}

# The log comes through a pipe, since polling it would take most of the time.
start_counting() {
	set_watchdog 0
	defer pmu-model release
	pmu-model hold
	mkfifo log
	echo 'groups: []' >pmcd.yaml
	background sh -c 'exec pmcd -c pmcd.yaml 2>log'
	pmcd_pid=$!
	exec 5<log
	while read -r line <&5 && [ "${line#*is running}" = "$line" ]; do :; done
}

# count EVENT: sets $total, and leaves what the registers counted in the file "ledger". All counters
# stand still but for 2 ms, so the two must agree exactly.
count() {
	local scope='cpus: "0"'
	[ "${1#unc_}" = "$1" ] || scope='scope: uncore'
	reload <<-END
		groups: []
	END
	pmu-model sleep 100 ledger >/dev/null # the last event closes in the background
	reload <<-END
		groups: [{name: a, $scope, events: [{event: "$1", as: n}]}]
	END
	pmu-model sleep 1 release sleep 2 hold 'ledger' >ledger
	total=$(wget -qO- "$url/metrics" | sed -n 's/^pmcd_[a-z]*_n_[a-z_]*total.* //p')
}

# counted EVENT UNIT SELECT [EXTRA [SECOND_EXTRA]]: the total is the count of a counter so set.
counted() {
	local cpu unit select extra second count
	count "$1"
	while read -r cpu unit select extra second count; do
		if [ "$cpu $unit $total" = "0 $2 $count" ] &&
			[ $((select == $3 && extra == ${4:-0} && second == ${5:-0})) = 1 ]; then
			n_counted=$((${n_counted:-0} + 1))
			return
		fi
	done <ledger
	fail "$1 is '$total', and should be the count of '$2 $3 ${4-} ${5-}' in: $(cat ledger)"
}

# rows MODEL: "SPELLING CONFIG CONFIG1" for each event that can be counted.
rows() {
	awk -v model="@$1" '/^@/ { ours = $1 == model; next } ours && $2 != "-" { print $1, $2, $3 }' \
		/lab/encodings.tsv
}

# assert_rows_cover MODEL TABLE...: no event of those tables lacks a row.
assert_rows_cover() {
	local model=$1 table
	shift
	rows "$model" >covered
	for table; do
		pmcd list "$table" | awk -F '\t' -v table="$table" '$2 == table { print $1 }' >listed
		[ -s listed ] || fail "there is no table $table"
		awk 'NR == FNR { name = tolower($1); do seen[name]; while (sub(/[.:][^.:]*$/, "", name)); next }
			!($1 in seen) { print "no row for", $1; missing = 1 } END { exit missing }' \
			covered listed
	done
}

# count_evtsel_rows MODEL HAS_FIXED
count_evtsel_rows() {
	local event config config1
	rows "$1" | awk '!seen[$1 ~ /^unc_/, $2, $3]++' >events
	while read -r event config config1; do
		case $2:$event:$config in
		*:unc_*:0xff) counted "$event" uncore_clock 1 ;;
		*:unc_*) counted "$event" uncore "$config | 0x400000" ;;
		*:0x100b) count "$event" && assert_equal "$total" '' "$event, which only a sample counts" ;;
		yes:*:0xc0) counted "$event" fixed0 0xb ;;
		yes:*:0x3c) counted "$event" fixed1 0xb ;;
		yes:*:0x300) counted "$event" fixed2 0xb ;;
		*) counted "$event" general "$config | $on" "$config1" ;;
		esac
	done <events
	echo "$n_counted events"
}

# count_evtsel_modifiers EVENT CODE: by the layout of PERFEVTSEL in Intel's manual.
count_evtsel_modifiers() {
	counted "$1:u" general "$2 | 0x510000"
	counted "$1:k" general "$2 | 0x520000"
	counted "$1:edge" general "$2 | $on | 1 << 18"
	counted "$1:cmask=255" general "$2 | $on | 255 << 24"
	counted "$1:cmask=2:inv:edge:u" general "$2 | 0x510000 | 2 << 24 | 1 << 23 | 1 << 18"
	counted "$1:umask=0x21" general "($2 & 0xff) | 0x2100 | $on"
}

count_architectural_events() {
	counted unhalted_core_cycles fixed1 0xb
	counted instructions_retired:u fixed0 0xa
	counted unhalted_reference_cycles:k fixed2 0x9
	counted cycles:cmask=1 general "0x3c | $on | 1 << 24"
	counted cpu_clk_unhalted.ref_p general "0x13c | $on"
	counted llc_references general "0x4f2e | $on"
	counted llc_misses general "0x412e | $on"
	counted branch_instructions_retired general "0xc4 | $on"
}

# guest: p6

test_p6_events_and_modifiers() {
	assert_rows_cover GenuineIntel-6-1 p6
	start_counting
	count_evtsel_rows GenuineIntel-6-1 no
	count_evtsel_modifiers ld_blocks 0x03
	counted cycles general "0x79 | $on"
}

# guest: (core2)

test_core2_events_and_modifiers() {
	assert_rows_cover GenuineIntel-6-F core2
	start_counting
	count_evtsel_rows GenuineIntel-6-F yes
	count_evtsel_modifiers baclears 0xe6
	count_architectural_events
	counted branch_misses_retired general "0xc5 | $on"
}

# guest: (atom)

test_atom_events_and_modifiers() {
	assert_rows_cover GenuineIntel-6-1C atom
	start_counting
	count_evtsel_rows GenuineIntel-6-1C yes
	count_evtsel_modifiers store_forwards.good 0x8102
	count_architectural_events
	counted branch_misses_retired general "0xc5 | $on"
	counted store_forwards.good:any general "0x8102 | $on | 1 << 21"
}

# guest: (nehalem)

test_nehalem_events() {
	assert_rows_cover GenuineIntel-6-1A nehalem nehalem_uncore
	start_counting
	count_evtsel_rows GenuineIntel-6-1A yes
}

# guest: nehalem

test_nehalem_modifiers_offcore_and_uncore() {
	start_counting
	count_evtsel_modifiers l1i.hits 0x180
	count_architectural_events
	counted l1i.hits:any general "0x180 | $on | 1 << 21"
	counted inst_retired.x87:p general "0x2c0 | $on"
	counted offcore_response:offcore_rsp=0x2233 general "0x1b7 | $on" 0x2233
	counted unc_dram_open.ch1:cmask=3:inv:edge uncore '0x260 | 0x400000 | 3 << 24 | 1 << 23 | 1 << 18'
	counted unc_clk_unhalted uncore_clock 1
}

# guest: pentium4

# counted_on_netburst EVENT CONFIG [TAGGER]: CONFIG is in Linux's packing, which has an index in
# place of the event. The ESCR has the event at bit 25, the mask at 9 and the modes at 2. The CCCR
# has the choice of ESCR at bit 13, and Linux adds enable, both threads and the interrupt.
counted_on_netburst() {
	local event choice modes=0xc
	case $(($2 >> 57)) in
	1) event=0x03 choice=0 ;;
	9) event=0x0c choice=7 ;;
	12) event=0x17 choice=6 ;;
	18) event=0x0a choice=1 ;;
	19) event=0x0e choice=1 ;;
	22) event=0x04 choice=1 ;;
	24) event=0x13 choice=6 ;;
	27) event=0x05 choice=2 ;;
	28) event=0x04 choice=2 ;;
	35) event=0x08 choice=5 ;;
	36) event=0x0c choice=5 ;;
	37) event=0x09 choice=5 ;;
	38) event=0x02 choice=4 ;;
	39) event=0x01 choice=4 ;;
	40) event=0x02 choice=2 ;;
	esac
	case $1 in *:u) modes=0x4 ;; *:k) modes=0x8 ;; esac
	counted "$1" general "0x4031000 | $choice << 13 | ($2 & 0x1fc0000)" \
		"$event << 25 | ($2 >> 32 & 0x1fffff0) | $modes" "${3:-0}"
}

# What tags the micro-ops: an ESCR, or for replays PEBS_ENABLE << 8 | PEBS_MATRIX_VERT.
tagger_of() {
	case $1 in
	loads_retired) echo '0x02 << 25 | 0x2 << 9 | 0xc' ;;
	stores_retired) echo '0x02 << 25 | 0x4 << 9 | 0xc' ;;
	x87_fp_retired) echo '0x04 << 25 | 0x8000 << 9 | 0x30 | 0xc' ;;
	scalar_sp_retired) echo '0x0a << 25 | 0x8000 << 9 | 0x30 | 0xc' ;;
	scalar_dp_retired) echo '0x0e << 25 | 0x8000 << 9 | 0x30 | 0xc' ;;
	replay_event.nbogus | replay_event.bogus | replay_event.all) echo second ;; # Linux leaves any earlier tags set
	*.l1_ld_miss) echo '0x1000001 << 8 | 1' ;;
	*.l2_ld_miss) echo '0x1000002 << 8 | 1' ;;
	*.dtlb_ld_miss) echo '0x1000004 << 8 | 1' ;;
	*.dtlb_st_miss) echo '0x1000004 << 8 | 2' ;;
	*.dtlb_all_miss) echo '0x1000004 << 8 | 3' ;;
	esac
}

test_pentium4_events_and_modifiers() {
	local event config
	assert_rows_cover GenuineIntel-15-2 netburst
	start_counting
	rows GenuineIntel-15-2 >events
	while read -r event config _; do
		counted_on_netburst "$event" "$config" "$(tagger_of "$event")"
	done <events
	counted_on_netburst uops_retired.nbogus:u 0x4e00020000000000
	counted_on_netburst uops_retired.nbogus:k 0x4e00020000000000
	counted_on_netburst uops_retired.nbogus:compare '(0x4e00020000000000 | 1 << 18)'
	counted_on_netburst uops_retired.nbogus:edge '(0x4e00020000000000 | 1 << 24 | 1 << 18)'
	counted_on_netburst uops_retired.nbogus:thr=9:cmpl '(0x4e00020000000000 | 9 << 20 | 3 << 18)'
	echo "$n_counted events"
}

# The fallback, where CPUID denies a rung. Each total is again the count of that register.

# guest: skylake-denied

test_fixed_counters_serve_where_the_architectural_events_are_denied() {
	start_counting
	counted cycles fixed1 0xb
	counted instructions fixed0 0xb
	counted ref-cycles fixed2 0xb
	count llc_misses
	assert_equal "$total" '' 'an event that has no other rung'
}

# guest: nehalem-no-fixed

# Bit 23 keeps Linux from using a fixed counter that is not there.
test_architectural_events_serve_where_there_is_no_fixed_counter() {
	start_counting
	counted cycles general "0x3c | $on | 1 << 23"
	counted instructions general "0xc0 | $on | 1 << 23"
	count ref-cycles
	assert_equal "$total" '' 'reference cycles, which no other event stands in for'
}

# guest: (nehalem-denied)

test_the_models_own_events_serve_where_both_are_denied() {
	start_counting
	counted cycles general "0x3c | $on | 1 << 23"
	counted instructions general "0x1c0 | $on"
	counted branches general "0x4c4 | $on"
	counted llc_misses general "0x412e | $on"
}
