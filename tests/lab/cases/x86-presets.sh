# shellcheck shell=dash
# The default config and the presets against `perf stat`, with the NMI watchdog on. The model's
# counters move at steady rates, so perf measures each event's rate once, with a counter to itself.
# A total must then be its sum of events at those rates, however it was multiplexed.

# shellcheck source=tests/lab/guest/x86-helpers.sh
. /lab/x86-helpers.sh

presets='ipc branch cache tlb stalls topdown flops frequency'

# list_terms: "METRIC WEIGHT PMU EVENT COVERAGE" for each event behind a total of pmcd.yaml.
list_terms() {
	pmcd check -c pmcd.yaml 2>/dev/null | awk '
		/^group/ { group++ }
		/^  [^ ]*: pmcd_.*_total$/ { metric = $2; event = substr($1, 1, length($1) - 1) }
		/^      .*part [0-9]+, via/ {
			weight = $2 == "*" ? $1 : 1
			for (i = 1; $i != "part"; i++) spelling = substr($i, 1, length($i) - 1)
			sub(/\/name=.*/, "", spelling)
			part = group " " ($(i + 1) + 0)
			if (metric in owner && owner[metric] != group) next
			owner[metric] = group
			line[n] = metric " " weight " " $(i + 4) " " (i > 1 ? spelling : event)
			parts[n++] = part
		}
		/^  part/ { coverage[group " " ($2 + 0)] = $NF / 100 }
		BEGIN { n = 0 }
		END { for (i = 0; i < n; i++) print line[i], coverage[parts[i]] }'
}

# perf_rate PMU EVENT: counts a nanosecond.
perf_rate() {
	local event=$2 leader=slots cpu=0
	case $1:$2 in
	cpu_*:cache-misses) event=$1/r412e/ ;;
	cpu_*:cache-references) event=$1/r4f2e/ ;;
	cpu_*) event=$1/$2/ leader=$1/slots/ ;;
	esac
	[ "$1" != cpu_atom ] || cpu=1
	case $2 in topdown-*) event="{$leader,$event}" ;; esac
	# On a Pentium 4, perf is right only from a counter's second use.
	[ "$lab" != pentium4 ] || perf stat -o /dev/null -C $cpu -e "$event" true
	perf stat -x , -o perf -C $cpu -e "$event" sleep 0.05
	awk -F , '$1 ~ /^[0-9]/ && $5 == 100 { rate = $1 / $4 } END { print rate; exit !rate }' perf ||
		fail "perf cannot count $event: $(cat perf)"
}

# learn_rates: adds to the file "rates" those that the file "terms" needs.
learn_rates() {
	local pmu event rate
	touch rates
	awk '$5 > 0 { print $3, $4 }' terms | sort -u | grep -vxF -f known >new || return 0
	while read -r pmu event; do
		rate=$(perf_rate "$pmu" "$event")
		echo "$pmu $event $rate" >>rates
	done <new
	cat new >>known
}

# compare SCOPE SECONDS: holds each total's increase to its terms. The job ran for that long.
compare() {
	awk -v scope="$1" -v job="$2" -v n_cpus="$(nproc)" '
		FILENAME == "rates" { rate[$1, $2] = $3 }
		FILENAME == "terms" {
			first[$1] += $3 == "cpu_atom" ? 0 : $2 * rate[$3, $4]
			second[$1] += $3 == "cpu_core" ? 0 : $2 * rate[$3, $4]
			size[$1] += ($2 < 0 ? -$2 : $2) * rate[$3, $4]
			if (!($1 in coverage) || $5 < coverage[$1]) coverage[$1] = $5
		}
		FILENAME ~ /before|after/ && /^pmcd/ && (scope != "cpu" || /cpu="0"/) {
			name = $1
			sub(/\{.*/, "", name)
			gain[name] += FILENAME == "after" ? $NF : -$NF
			present[name] = FILENAME == "after"
		}
		END {
			seconds = scope == "cpu" ? gain["pmcd_cpu_wall_seconds_total"] : job
			if (scope == "system") seconds = gain["pmcd_system_wall_seconds_total"] / n_cpus
			for (metric in coverage) {
				if (metric ~ /_wall_/) continue
				expected = first[metric] + (scope == "system") * (n_cpus - 1) * second[metric]
				expected = (expected > 0 ? expected : 0) * seconds * 1e9
				error = gain[metric] - expected
				allowed = (coverage[metric] < 1 ? 0.06 : 0.01) * expected
				allowed += 0.001 * size[metric] * seconds * 1e9
				if (coverage[metric] == 0)
					wrong = present[metric]
				else
					wrong = !present[metric] || error > allowed || -error > allowed
				if (wrong)
					printf "%s rose by %.0f, not %.0f; expected coverage %g\n", metric,
						gain[metric], expected, coverage[metric]
				failed += wrong
				n++
			}
			printf "%d ", n
			exit failed > 0
		}' rates terms before after
}

# count_presets SCOPE MILLISECONDS PRESET...
count_presets() {
	local scope=$1 time=$2 preset
	shift 2
	{
		echo groups:
		for preset; do
			echo "- {preset: $preset, $(selector "$scope")}"
		done
		echo "- {name: wall, $(selector "$scope"), events: [{event: cpu-clock, as: wall}]}"
	} >config
	cp config pmcd.yaml
	list_terms | grep -v ' software ' >terms || return 0
	learn_rates
	start_pmcd <config
	# A pinned part that was stopped at first runs again after a reading, and then catches up.
	step spin 50
	scrape
	step spin 50
	measure step spin "$time"
	compare "$scope" "$(calc "$time / 1000")" || fail "$* in $scope"
	stop_pmcd
}

begin() {
	assert_equal "$(cat /proc/sys/kernel/nmi_watchdog)" 1 'the watchdog'
	echo none >known
	start_job
}

# Debian's 32-bit kernel has no BPF back end.
scopes() {
	echo cpu system process kernel
	[ "$lab" = p6 ] || echo bpf
}

# guest: p6 pentium4 nehalem icelake alder zen4 icelake-6.1 (core2 atom haswell-smt skylake sapphire zen3 zen5 zen3-6.1 skylake-vm icelake-vm zen4-vm)

test_default_config_gives_ipc_as_perf_does() {
	local pmu=cpu cycles instructions
	[ "$lab" != alder ] || pmu=cpu_core
	case $lab in p6 | pentium4) set_watchdog 0 ;; esac # it leaves them no room for IPC
	cycles=$(perf_rate $pmu cycles)
	instructions=$(perf_rate $pmu instructions)
	start_pmcd </etc/pmcd/pmcd.yaml
	measure sleep 2
	assert_near "$(value after pmcd_cpu_ipc cpu=0)" "$instructions / $cycles" 0.1 IPC
	assert_near "$(increase pmcd_cpu_cycles_total cpu=0)" \
		"$cycles * 1e9 * $(increase pmcd_cpu_enabled_seconds_total cpu=0 group=ipc)" 0.1 cycles
	assert_equal "$(grep -c warning pmcd.log)" 0 warnings
}

test_probe_finds_the_pmu_sound() {
	[ "$lab" != pentium4 ] || set_watchdog 0
	pmcd probe >report || fail "$(cat report)"
	grep '^ok  *self-test' report
}

# guest: icelake zen4 (p6 pentium4 core2 atom nehalem haswell-smt skylake sapphire alder zen3 zen5 icelake-early icelake-6.1 zen3-6.1 skylake-vm icelake-vm zen4-vm)

test_all_presets_together_in_every_scope() {
	local scope
	begin
	for scope in $(scopes); do
		# shellcheck disable=SC2086 # a word for each
		count_presets "$scope" 1500 $presets
	done
	echo totals
	grep -q ' instructions ' rates
}

# guest: (p6 pentium4 core2 atom nehalem haswell-smt skylake icelake sapphire alder zen3 zen4 zen5 icelake-6.1 zen3-6.1 skylake-vm icelake-vm zen4-vm)

test_each_preset_alone_in_every_scope() {
	local scope preset
	begin
	for preset in $presets; do
		for scope in $(scopes); do
			count_presets "$scope" 300 "$preset"
		done
	done
	echo totals
	grep -q ' instructions ' rates
}

# guest: nehalem icelake zen4 (p6 core2 atom skylake sapphire alder zen3 zen5 icelake-6.1 zen3-6.1)

test_driver_takes_every_event_that_the_model_is_said_to_have() {
	local preset model
	set_watchdog 0
	for preset in $presets topdown2 numa; do
		echo "- preset: $preset"
	done | sed '1i groups:' >pmcd.yaml
	model=$(pmcd check -c pmcd.yaml 2>/dev/null | sed -n '1s/.* for \(.*\):$/\1/p')
	pmcd check -c pmcd.yaml --model "$model" 2>/dev/null | grep -o 'pmcd_[a-z0-9_]*' >said
	pmcd check -c pmcd.yaml 2>/dev/null | grep -o 'pmcd_[a-z0-9_]*' | diff said -
}

# uncore_agrees PRESET METRIC PERF_EVENT WEIGHT
uncore_agrees() {
	local count
	start_pmcd <<-END
		groups: [{preset: $1}]
	END
	measure sleep 1
	stop_pmcd
	perf stat -x , -o perf -a -e "$3" sleep 1
	count=$(awk -F , '$1 ~ /^[0-9]/ { sum += $1 } END { printf "%.15g", sum }' perf)
	assert_near "$(increase "pmcd_uncore_$2_total")" "$4 * $count" 4 "$2"
}

# guest: nehalem

test_memory_on_nehalem() {
	uncore_agrees memory memory_read_bytes uncore/qmc_normal_reads_any/ 64
	uncore_agrees memory memory_write_bytes uncore/qmc_writes_full_any/ 64
}

# guest: zen4 (zen5)

test_memory_on_zen() {
	local read=event=0x0a,rdwrmask=1 write=event=0x0a,rdwrmask=2
	uncore_agrees memory memory_read_bytes "amd_umc_0/$read/,amd_umc_1/$read/" 64
	uncore_agrees memory memory_write_bytes "amd_umc_0/$write/,amd_umc_1/$write/" 64
}

# guest: (zen3)

test_memory_on_milan() {
	local event events=
	for event in 0x007 0x047 0x087 0x0c7 0x107 0x147 0x187 0x1c7; do
		events=$events,amd_df/event=$event,umask=0x38/
	done
	uncore_agrees memory memory_traffic_bytes "${events#,}" 64
}

# guest: icelake zen4 (haswell-smt skylake sapphire alder zen3 zen5 icelake-6.1 zen3-6.1)

test_power() {
	uncore_agrees power package_energy_joules power/energy-pkg/ 1
	assert_near "$(increase pmcd_uncore_package_energy_joules_total)" 50 4 "the model's 50 W"
	[ ! -e /sys/devices/power/events/energy-ram ] ||
		uncore_agrees power dram_energy_joules power/energy-ram/ 1
}
