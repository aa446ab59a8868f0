# shellcheck shell=dash
# Runs in the guest of try-in-guest, with the lab's helpers.

config=/etc/pmcd/pmcd.yaml

unit() {
	systemctl show --value --property "$1" pmcd-exporter.service
}

# assert_counts METRIC: one of page faults.
assert_counts() {
	scrape before
	dd if=/dev/zero of=/dev/null bs=4M count=1 status=none
	scrape after
	assert "$(increase "$1") > 0" "$1"
}

test_lifecycle() {
	local pid
	defer journalctl --no-pager --lines 30 --unit pmcd-exporter
	systemctl start pmcd.service

	dpkg --install /first.deb
	assert_equal "$(unit ActiveState)" active 'the service after installing'
	assert_equal "$(unit UnitFileState)" enabled 'the service after installing'
	assert_counts pmcd_cpu_page_faults_total

	echo 'groups: [{name: mine, scope: system, events: [page-faults]}]' | tee mine >$config
	pid=$(unit MainPID)
	dpkg --install /next.deb
	cmp mine $config
	assert "$(unit MainPID) != $pid" 'the upgrade restarts the service'
	assert_counts pmcd_system_page_faults_total
	pminfo --fetch hinv.ncpu

	dpkg --remove pmcd-exporter
	assert_equal "$(unit ActiveState)" inactive 'the service after removing'
	cmp mine $config
	dpkg --purge pmcd-exporter
	[ ! -e /etc/pmcd ] || fail 'purging left /etc/pmcd'
	pminfo --fetch hinv.ncpu
}
