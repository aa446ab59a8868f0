#include "daemon/cli/probe-findings.h"
#include "daemon/service/front-process.h"

void probe_front(struct probe *probe)
{
	struct front_process front = {0};
	struct error story;
	const int r = -front_process_spawn(&front) ?: front_process_confine(&front, 0);
	bool confined = true;

	front_process_end(&front, r, &story);
	if (r != 0) {
		probe_note(probe, "front", FINDING_WARNING,
			   "let pmcd run its own program as a second process",
			   "the process that would serve HTTP %s", story.text);
		return;
	}
	for (size_t i = 0; i < N_MEASURES; i++) {
		if (front.refusals[i] == 0)
			continue;
		probe_note(probe, "front", FINDING_WARNING, measure_texts[i].fix,
			   "the process that serves HTTP %s (%s)", measure_texts[i].lack,
			   strerror(front.refusals[i]));
		confined = false;
	}
	if (confined)
		probe_note(
			probe, "front", FINDING_OK, NULL,
			"HTTP is served without root or capabilities, under a system call filter");
}
