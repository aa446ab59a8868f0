# shellcheck shell=bash disable=SC2154 # tests/lab/run sets the directories
# The x86 guests of guests.tsv: real kernels, in a QEMU that has the model of the PMU preloaded.

x86_has_guest() {
	cut -f 1 "$here/x86/guests.tsv" | grep -qxF "$1"
}

build_model() {
	mkdir -p "$work/x86"
	cc -std=gnu11 -D_GNU_SOURCE -O2 -I"$srcdir" -shared -fPIC -ftls-model=initial-exec \
		-o "$work/x86/model.so" "$here"/x86/model/*.c
}

x86_why_not() {
	if [[ $(uname -m) != x86_64 ]]; then
		echo "the model of the PMU needs an x86-64 host"
	elif ! "$here/debian-sources" | grep -q bookworm-security; then
		echo "the x86 kernels come from Debian 12 and its security updates, which apt does not list here"
	elif ! first_missing qemu-system-x86_64 i686-linux-gnu-gcc cpio zstd lz4 unxz perf | grep .; then
		# A model that does not build is a failure, which x86_prepare shows.
		! build_model 2>/dev/null ||
			{ LD_PRELOAD=$work/x86/model.so qemu-system-x86_64 --version >/dev/null || :; } 2>&1
	fi
}

# copy_libraries SYSROOT ROOT NAME...: those libraries, and all that they need.
copy_libraries() {
	local name path
	for name in "${@:3}"; do
		[[ ! -e $2/lib/$name ]] || continue
		for path in "$1"/{,usr/}lib/{i386,x86_64}-linux-gnu/"$name"; do
			[[ ($1 || $path != *i386*) && -e $path ]] || continue
			cp -L "$path" "$2/lib"
			# shellcheck disable=SC2046 # a word for each library
			copy_libraries "$1" "$2" $(needed_libraries "$path")
			break
		done
	done
}

needed_libraries() {
	objdump -p "$@" | awk '$1 == "NEEDED" { print $2 }'
}

# add_vendor_metrics ROOT: the guests' core event files, and the perf of that Linux if it was fetched.
add_vendor_metrics() {
	local from=$builddir/events/x86 perf=$work/perf/amd64
	[[ -d $from ]] || return 0
	mkdir "$1/lab/events"
	tar -c -C "$from" --exclude='uncore*' mapfile.csv skylakex icelakex sapphirerapids amdzen4 |
		tar -x -C "$1/lab/events"
	[[ -d $perf ]] || return 0
	cp "$perf/usr/bin/perf" "$1/lab"
	# shellcheck disable=SC2046 # a word for each library
	copy_libraries "$perf" "$1" $(needed_libraries "$1/lab/perf")
}

# make_initramfs NAME COMPILER BUILD BUSYBOX [SYSROOT]
make_initramfs() {
	local root=$work/x86/$1 sysroot=${5-}
	local programs=("$3/pmcd" "$3"/tests/system/{workload,pmcd-rogue} "$sysroot/usr/bin/perf")
	rm -rf "$root"
	mkdir -p "$root"/{bin,lib,dev,proc,sys,tmp,etc/pmcd}
	ln -s lib "$root/lib64"
	cp "${programs[@]}" "$4" "$root/bin"
	$2 -std=gnu11 -D_GNU_SOURCE -O2 -I"$srcdir" ${sysroot:+"--sysroot=$sysroot"} -static \
		-o "$root/bin/pmu-model" "$here/x86/pmu-model.c"
	strip -g "$root"/bin/{pmcd,pmcd-rogue,workload,pmu-model}
	# shellcheck disable=SC2046 # a word for each library
	copy_libraries "$sysroot" "$root" $(needed_libraries "${programs[@]}") libbpf.so.1 libpfm.so.4
	cp "$srcdir/conf/pmcd.yaml" "$root/etc/pmcd"
	install "$here/x86/init" "$root"
	add_cases "$root"
	cp "$srcdir/tests/unit/data/encodings.tsv" "$root/lab"
	[[ $sysroot ]] || add_vendor_metrics "$root"
	(cd "$root" && find . | cpio -o -H newc --quiet) >"$root.cpio"
}

# x86_prepare GUEST...
x86_prepare() {
	local kernels i386
	build_model
	kernels=$(cached x86 "$here/x86/make-kernels")
	ln -sf -t "$work/x86" "$kernels"/6.*
	make_initramfs amd64-root cc "$builddir" "$kernels/busybox"
	[[ " $* " == *" p6 "* ]] || return 0
	i386=$(cached i386 "$here/x86/make-i386")
	ln -sfT "$i386" "$work/x86/i386"
	cross_build i686-linux-gnu "$i386/root" "$work/x86/cross"
	make_initramfs i386-root i686-linux-gnu-gcc "$work/x86/cross/build" "$i386/root/bin/busybox" \
		"$i386/root"
}

x86_boot() {
	local guest kernel family numbers leaf capabilities smp traits cpu root=amd64-root
	read -r guest kernel family numbers leaf capabilities smp traits \
		< <(grep "^$1"$'\t' "$here/x86/guests.tsv")
	IFS=, read -ra numbers <<<"$numbers"
	case $family in
	p6) cpu=pentium3 root=i386-root ;;
	amd) cpu=EPYC,xlevel=0x80000022,-avx,-avx2,-fma,-f16c ;;
	*) cpu=Nehalem ;;
	esac
	# With CMPXCHG16B, this QEMU now and then leaves garbage in EFLAGS.
	cpu+=,family=${numbers[0]},model=${numbers[1]},stepping=${numbers[2]},level=${numbers[3]},-cx16
	[[ $traits == vm ]] || cpu+=,-hypervisor

	# There is no disk, as the clock leaps while the host does I/O.
	(cd "$work/x86/$kernel" && find modules | cpio -o -H newc --quiet) |
		cat "$work/x86/$root.cpio" - >"$work/x86/$guest.initrd"
	timeout --foreground 900 env LD_PRELOAD="$work/x86/model.so" PMU_FAMILY="$family" \
		PMU_LEAF="$leaf" PMU_CAPABILITIES="$capabilities" \
		PMU_EFFICIENT="$([[ $traits != hybrid ]] || echo 1)" \
		qemu-system-x86_64 -accel tcg,thread=single -icount shift=1,sleep=off -M q35 \
		-cpu "$cpu,check=off" -smp "$smp" -m 512M -nodefaults -display none -no-reboot \
		-serial "file:$work/$guest.log" -kernel "$work/x86/$kernel/vmlinux" \
		-initrd "$work/x86/$guest.initrd" -append "console=ttyS0 quiet oops=panic panic=-1 \
			mitigations=off nokaslr tsc=reliable tsc_early_khz=1000000 no_timer_check \
			cryptomgr.notests initcall_blacklist=jent_mod_init init_on_alloc=0 \
			intel_pstate=disable $([[ $traits != isolated ]] || echo isolcpus=1) lab=$guest"
	rm "$work/x86/$guest.initrd"
}
