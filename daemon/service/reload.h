#pragma once

#include "daemon/service/deployment.h"
#include "daemon/service/outcome.h"

/* Loads the config, one load at a time, and reports how each went. Start from {0}. */
struct reloader {
	struct deployment *deployment;
	struct executor *executor;
	uint64_t files_digest; /* under --config.watch: of the files as the last load found them */
	bool running;
	bool again; /* asked for while running, so the files may be newer than what was read */
	bool wants_replan;
	bool wants_pause; /* of each plan that is begun from now on */
	bool cancelled;
	/* Called after each reload and new plan. `failure` is the cause if a new plan failed. */
	void (*on_finished)(void *data, const struct error *failure);
	void *data;

	/* The worker's while `running`. */
	struct job job;
	struct candidate candidate;
	struct outcome outcome;
	int result;
};

/* Makes the first load, on this thread. Returns as candidate_load(). */
int reloader_start(struct reloader *reloader, struct deployment *deployment,
		   struct executor *executor, struct error *error);

/* Any number of requests during a reload make one more after it. */
void reloader_request(struct reloader *reloader);

/* Plans the running config anew, and reads no file of it. Groups that come out the same go on. */
void reloader_replan(struct reloader *reloader);

/* A reload under way is thrown away when its job ends, and no other starts. */
void reloader_cancel(struct reloader *reloader);

/* A digest of every file that a reload would read. It blocks. Returns 0 or -ENOMEM. */
int reloader_digest_files(const struct service_settings *settings, uint64_t *ret);
