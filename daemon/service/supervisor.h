#pragma once

/* Keeps a front running, with the sockets and the web config that are in force. */

#include "daemon/service/answers.h"
#include "daemon/service/front-process.h"
#include "daemon/service/listeners.h"
#include "daemon/service/process.h"

/* Fill in the first four members, which outlive it, and zero the rest. */
struct supervisor {
	const struct listeners *listeners;
	const struct buffer *packed_web_config;
	struct process_metrics *process;
	struct answers answers; /* only its source */

	struct front_process front;
	struct series *restarts;
	sd_event_source *timer; /* for the next start, or the next look for a sign of life */
	uint64_t started_at;
	uint64_t restart_delay;
	uint64_t heartbeat; /* 0 without systemd's watchdog */
	unsigned missed_beats;
	bool has_served;
};

/* Starts the first front, which serves nothing before a commit. Returns 0 or -errno. */
int supervisor_start(struct supervisor *supervisor, sd_event *loop, struct store *store,
		     struct error *error);
void supervisor_stop(struct supervisor *supervisor);

/* The front's half of a reload. Returns 0, or -errno with nothing changed. */
int supervisor_prepare(struct supervisor *supervisor, const struct listeners *listeners,
		       const struct buffer *packed_web_config, struct error *error);

/* Ends a prepared reload. It cannot fail, as a front that does is replaced. */
void supervisor_conclude(struct supervisor *supervisor, bool commit);
