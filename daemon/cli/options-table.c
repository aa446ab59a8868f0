#include "daemon/cli/options-table.h"

#include <limits.h>

enum {
	SERVE = 1 << COMMAND_SERVE,
	STAT = 1 << COMMAND_STAT,
	TOP = 1 << COMMAND_TOP,
	CHECK = 1 << COMMAND_CHECK,
	ONCE = 1 << COMMAND_ONCE,
	LIST = 1 << COMMAND_LIST,
	ENCODE = 1 << COMMAND_ENCODE,
	PROBE = 1 << COMMAND_PROBE,
	RELOAD = 1 << COMMAND_RELOAD,
	PAUSE = 1 << COMMAND_PAUSE,
	RESUME = 1 << COMMAND_RESUME,
	EVERY = (1 << N_COMMANDS) - 1,
	/* These only ask a daemon to do something. */
	REQUESTS = RELOAD | PAUSE | RESUME,

	HELP_COLUMN = 32,
};

const struct command_spec command_specs[N_COMMANDS] = {
	[COMMAND_SERVE] = {"", "", 0, 0, "Serve CPU performance counters as Prometheus metrics"},
	[COMMAND_STAT] = {"stat", " [-- COMMAND...]", 0, UINT_MAX,
			  "Count a command, a process, a cgroup or the host, and print a table"},
	[COMMAND_TOP] = {"top", " [URL]", 0, 1,
			 "Watch the figures of a running daemon in the terminal"},
	[COMMAND_CHECK] = {"check", "", 0, 0, "Validate the config and print what it would count"},
	[COMMAND_ONCE] = {"once", " [-- COMMAND...]", 0, UINT_MAX,
			  "Count for a while, or count a command, and print the metrics"},
	[COMMAND_LIST] = {"list", " [metrics|models] [PATTERN]", 0, 1,
			  "List this CPU's events and presets, its metrics, or the CPU models"},
	[COMMAND_ENCODE] = {"encode", " EVENT...", 1, UINT_MAX,
			    "Show the perf_event_attr of each event"},
	[COMMAND_PROBE] = {"probe", "", 0, 0,
			   "Diagnose this host, and give the fix for each problem"},
	[COMMAND_RELOAD] = {"reload", " PID", 1, 1,
			    "Reload a running daemon, and fail if its reload fails"},
	[COMMAND_PAUSE] = {"pause", " [-- COMMAND...]", 0, UINT_MAX,
			   "Borrow a daemon's hardware counters, for a while or for a command"},
	[COMMAND_RESUME] = {"resume", "", 0, 0, "End every pause, so that the daemon counts again"},
};

#define AT(member) offsetof(struct invocation, member)

const struct flag_spec flag_specs[] = {
	{"config.file", 'c', FLAG_TEXT, AT(options.config_file), SERVE | CHECK | ONCE, "FILE",
	 "config (default " SYSCONFDIR "/pmcd/pmcd.yaml)"},
	{"config.watch", 0, FLAG_SWITCH, AT(options.config_watch), SERVE, NULL,
	 "reload when the config's files change"},
	{"web.listen-address", 0, FLAG_LIST, AT(options.listen), SERVE, "ADDR",
	 "HOST:PORT or :PORT (default 127.0.0.1:19185)"},
	{"web.config.file", 0, FLAG_TEXT, AT(options.web_config_file), SERVE | CHECK, "FILE",
	 "TLS and passwords, in exporter-toolkit format"},
	{"for", 0, FLAG_DURATION, AT(options.duration), STAT | ONCE | PAUSE, "DURATION",
	 "how long (default 1s for once, 10m for pause)"},
	{"event", 'e', FLAG_LIST, AT(options.events), STAT | ONCE, "EVENTS",
	 "events to count, with commas between them"},
	{"preset", 0, FLAG_LIST, AT(options.presets), STAT | ONCE, "NAME", "a preset to count"},
	{"metrics", 'M', FLAG_LIST, AT(options.metrics), STAT, "METRICS",
	 "the vendor's metrics or their groups, such as TopdownL2"},
	{"all-cpus", 'a', FLAG_SWITCH, AT(options.all_cpus), STAT, NULL, "count the whole host"},
	{"pid", 'p', FLAG_NUMBER, AT(options.pid), STAT | PAUSE | RESUME, "PID",
	 "the process to count, or the daemon to ask"},
	{"cgroup", 'G', FLAG_TEXT, AT(options.cgroup), STAT, "CGROUP",
	 "count this cgroup, given by its path or its name"},
	{"interval", 'I', FLAG_INTERVAL, AT(options.interval), STAT | TOP, "DURATION",
	 "show new figures this often"},
	{"output", 'o', FLAG_TEXT, AT(options.output), STAT, "FILE",
	 "write the figures to this file"},
	{"batch", 0, FLAG_SWITCH, AT(options.batch), TOP, NULL,
	 "print plain frames, one after another"},
	{"frames", 'n', FLAG_NUMBER, AT(options.frames), TOP, "N", "stop after N frames"},
	{"filter", 0, FLAG_TEXT, AT(options.filter), TOP, "TEXT",
	 "show only the targets with this in their name"},
	{"cacert", 0, FLAG_TEXT, AT(options.cacert), TOP, "FILE",
	 "trust this authority for the daemon's certificate"},
	{"cert", 0, FLAG_TEXT, AT(options.cert), TOP, "FILE", "a client certificate"},
	{"key", 0, FLAG_TEXT, AT(options.key), TOP, "FILE", "its private key"},
	{"strict", 0, FLAG_SWITCH, AT(options.strict), CHECK, NULL,
	 "also fail if an event is unavailable"},
	{"json", 0, FLAG_SWITCH, AT(options.json), STAT | CHECK | LIST | ENCODE | PROBE, NULL,
	 "print JSON"},
	{"model", 0, FLAG_TEXT, AT(options.model), CHECK | LIST | ENCODE, "MODEL",
	 "answer for another CPU, as in genoa or GenuineIntel-6-55"},
	{"leaf-0a", 0, FLAG_TEXT, AT(options.leaf_0a), CHECK | LIST | ENCODE, "EAX,EBX,EDX",
	 "that CPU's CPUID leaf 0xA (default: the model's)"},
	{"counters", 0, FLAG_COUNTERS, AT(options.counters), CHECK, "N",
	 "plan for at most N general counters"},
	{"event-dir", 0, FLAG_LIST, AT(options.event_dirs), EVERY & ~(PROBE | REQUESTS), "DIR",
	 "also read event files from here"},
	{"path.sysfs", 0, FLAG_DIRECTORY, AT(options.sysfs), EVERY & ~REQUESTS, "DIR",
	 "where sysfs is mounted (default /sys)"},
	{"path.procfs", 0, FLAG_DIRECTORY, AT(options.procfs), EVERY & ~REQUESTS, "DIR",
	 "where procfs is mounted (default /proc)"},
	{"log.level", 0, FLAG_TEXT, AT(options.log_level), EVERY, "LEVEL",
	 "debug, info, warn or error (default info)"},
	{"help", 'h', FLAG_SWITCH, AT(help), EVERY, NULL, "show this help"},
	{"version", 0, FLAG_SWITCH, AT(version), EVERY, NULL, "show the version"},
	{0},
};

static void print_flag(const struct flag_spec *flag, FILE *out)
{
	int width = flag->letter ? fprintf(out, "  -%c, ", flag->letter) : fprintf(out, "      ");

	width += fprintf(out, "--%s", flag->name);
	if (flag->value)
		width += fprintf(out, "=%s", flag->value);
	fprintf(out, "%*s%s\n", MAX(HELP_COLUMN - width, 1), "", flag->help);
}

void options_print_help(enum command command, FILE *out)
{
	const struct command_spec *spec = &command_specs[command];

	if (command == COMMAND_SERVE) {
		fprintf(out, "Usage: pmcd [FLAGS]\n       pmcd COMMAND [FLAGS] [ARGUMENTS]\n\n");
		fprintf(out, "%s.\n\nCommands:\n", spec->summary);
		for (size_t i = COMMAND_SERVE + 1; i < N_COMMANDS; i++)
			fprintf(out, "  %-8s%s\n", command_specs[i].name, command_specs[i].summary);
	} else {
		fprintf(out, "Usage: pmcd %s [FLAGS]%s\n\n%s.\n", spec->name, spec->operands,
			spec->summary);
	}

	fprintf(out, "\nFlags:\n");
	for (const struct flag_spec *flag = flag_specs; flag->name; flag++)
		if (flag_applies(flag, command))
			print_flag(flag, out);
	fprintf(out, "\nSee %s`man 8 pmcd`.\n",
		command == COMMAND_SERVE ? "`pmcd COMMAND --help` and " : "");
}
