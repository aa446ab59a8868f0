# shellcheck shell=bash
# Ways to run a test that end in the verdict lines that tests/tally counts. Each is called from
# the top of the sources, keeps a log in build/logs, and shows it on a failure.

logs=$PWD/build/logs
mkdir -p "$logs"

show_log() {
	grep -vE '^(PASS|SKIP): |^ok ' "$1" | tail -n 200 | sed 's/^/    /'
}

# verdict NAME COMMAND...: one verdict, from the exit status.
verdict() {
	local log=$logs/$1.log start=$SECONDS
	if "${@:2}" >"$log" 2>&1; then
		echo "PASS: $1 ($((SECONDS - start)) s)"
	else
		echo "FAIL: $1"
		show_log "$log"
		return 1
	fi
}

# tap_verdicts NAME COMMAND...: for a command that speaks TAP.
tap_verdicts() {
	local base=$logs/$1
	rm -f "$base.trs"
	sh build-aux/tap-driver.sh --test-name "$1" --log-file "$base.log" --trs-file "$base.trs" \
		--color-tests no -- "${@:2}" || echo "ERROR: $1"
	grep -qE '^:recheck: no' "$base.trs" || show_log "$base.log"
}

# make_verdicts DIRECTORY [VARIABLE=VALUE...]: for `make check` there.
make_verdicts() {
	local result explained=
	find "$1/tests" -name '*.trs' -delete 2>/dev/null
	make -s -C "$1" -j"$(nproc)" -Otarget check "${@:2}" 2>&1 |
		grep --line-buffered -vE '^(  [A-Z]+ +\S+$|===|# [A-Z]+: |Testsuite summary)'
	((PIPESTATUS[0])) || return 0
	while read -r result; do
		explained=yes
		show_log "${result%.trs}.log"
	done < <(grep -rl --include='*.trs' '^:recheck: yes' "$1/tests")
	[[ $explained ]] || echo "FAIL: make check in $1"
}
