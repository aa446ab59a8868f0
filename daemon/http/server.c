#include "daemon/http/server.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "daemon/log/log.h"

#define LOG_PAUSE (60 * USEC_PER_SEC)

void http_read_clock(struct http *http)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	http->now = (uint64_t)now.tv_sec * USEC_PER_SEC + (uint64_t)now.tv_nsec / NSEC_PER_USEC;
}

void http_warn(struct http *http, struct log_limit *limit, const char *format, ...)
{
	char text[512];
	va_list arguments;

	if (http->now < limit->next) {
		limit->held_back++;
		return;
	}
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (limit->held_back > 0)
		log_warning("%s (and %lu more like it)", text, limit->held_back);
	else
		log_warning("%s", text);
	*limit = (struct log_limit){.next = http->now + LOG_PAUSE};
}

/* The timer is never put off, as an early wake-up costs less than a system call a scrape. */
void http_wake_by(struct http *http, uint64_t due)
{
	if (due >= http->timer_due)
		return;
	http->timer_due = due;
	sd_event_source_set_time(http->timer, due);
	sd_event_source_set_enabled(http->timer, SD_EVENT_ONESHOT);
}

/* By the timer, as a defer source that is enabled over and over starves the rest of the loop. */
void http_pass_soon(struct http *http)
{
	http->passes_without_progress = 0;
	http_wake_by(http, 0);
}

struct MHD_Daemon *http_current_daemon(const struct http *http)
{
	return web_config_uses_tls(http->web) ? http->secure.daemon : http->plain.daemon;
}
