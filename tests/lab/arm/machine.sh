# shellcheck shell=bash disable=SC2154 # tests/lab/run sets the directories
# The Arm guests: single (1 CPU), smp (4 CPUs) and systemd (2 CPUs).

arm_why_not() {
	first_missing qemu-system-aarch64 aarch64-linux-gnu-gcc mke2fs debugfs
}

# arm_prepare GUEST...
arm_prepare() {
	local tree payload=$work/arm/payload
	tree=$(cached arm "$here/arm/make-guest")
	cross_build aarch64-linux-gnu "$tree/root" "$work/arm"
	rm -rf "$payload"
	make -s -C "$work/arm/build" install DESTDIR="$payload"
	install -D -t "$payload/usr/bin" "$work"/arm/build/tests/system/{workload,ring-check,pmcd-rogue}
	install -D -m 644 -t "$payload/etc/systemd/system" "$here/guest/lab.service"
	add_cases "$payload"
	tar -cf "$work/arm/payload.tar" -C "$payload" .
	cp --sparse=always "$tree/root.img" "$tree/vmlinuz" "$work/arm"
	debugfs -w -R "write $work/arm/payload.tar payload.tar" "$work/arm/root.img"
}

# -icount gives the PMU its instructions event; at shift=1 each instruction takes two cycles.
arm_boot() {
	local -A default_cpus=([single]=1 [smp]=4 [systemd]=2)
	local guest=$1 smp=${default_cpus[$1]}
	[[ $guest == single ]] || smp=${cpus:-$smp}
	timeout --foreground $((600 + 20 * smp)) qemu-system-aarch64 -accel tcg \
		-M virt,gic-version=3 -cpu cortex-a57 -smp "$smp" -m 1G -icount shift=1,sleep=off \
		-nic none -display none -monitor none -serial "file:$work/$guest.log" -no-reboot \
		-drive "file=$work/arm/root.img,format=raw,if=none,id=disk,snapshot=on" \
		-device nvme,drive=disk,serial=lab -kernel "$work/arm/vmlinuz" \
		-append "console=ttyAMA0 quiet panic=-1 root=/dev/nvme0n1 rootwait rw init=/unpack \
			lab=$guest"
}
