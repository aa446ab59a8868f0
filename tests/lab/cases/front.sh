# shellcheck shell=dash
# shellcheck disable=SC2154 # the helpers set pmcd_pid and url
# The front's filter on each architecture, as each has other system calls.

# shellcheck source=tests/lab/guest/front-helpers.sh
. /lab/front-helpers.sh

# guest: (single p6 nehalem icelake-6.1)

# fetch PATH FILE
fetch() {
	wget -q -O "$2" "https://ann:sesame:1@${url#*//}$1" 2>wget.log || fail "$1: $(cat wget.log)"
}

test_a_confined_front_serves_tls_passwords_and_the_page() {
	cat >web.yaml <<-'END'
		tls_server_config: {cert_file: /lab/server.crt, key_file: /lab/server.key}
		basic_auth_users:
		  ann: $2b$04$Uo3yq4VH6v90kHzcQCgZjet9HE2QSl01MekL58PJAgxZ3XwC.lcGu
	END
	start_pmcd --web.config.file=web.yaml <<-END
		groups: [{name: a, events: [instructions]}]
	END
	assert_front_is_confined 65534
	assert_contains "$(wget -q -O - "https://${url#*//}/metrics" 2>&1)" 401
	fetch / page
	grep -q '</html>' page
	fetch /status.json status
	grep -q instructions status
	fetch /metrics before

	kill -HUP "$pmcd_pid"
	wait_until grep -q reloaded pmcd.log
	kill -KILL "$(pidof pmcd-front)"
	wait_until grep -q 'starting another' pmcd.log
	fetch /metrics after
	assert_front_is_confined 65534
	assert_equal "$(value after pmcd_front_restarts_total)" 1 restarts
	assert "$(increase pmcd_cpu_instructions_total) > 0" "the total"
	assert "$(value after process_open_fds) > 10" "the descriptors of both"
	stop_pmcd
}

# guest: p6 (single nehalem icelake-6.1)

test_each_forbidden_thing_fails() {
	echo 'groups: [{name: a, events: [instructions]}]' >pmcd.yaml
	chmod 777 .
	: >pmcd.log
	background env PMCD_TEST_ROGUE=escape PMCD_TEST_DIRECTORY="$PWD" PMCD_TEST_PORT="${url##*:}" \
		pmcd-rogue -c pmcd.yaml 2>>pmcd.log
	pmcd_pid=$!
	wait_until is_listening
	assert_nothing_escaped pmcd.log
	exported pmcd_cpu_instructions_total
}
