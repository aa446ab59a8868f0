#include "daemon/service/notify.h"

#include <inttypes.h>
#include <stdio.h>
#include <systemd/sd-daemon.h>

#include "lib/base/text.h"

/* Messages are made on the stack, so that a lack of memory can be reported too. */
enum {
	MESSAGE_SIZE = sizeof(struct error) + 128,
};

/* A newline in the text would start another assignment. */
static void send_with_text(const char *start, const char *text)
{
	char message[MESSAGE_SIZE];
	const size_t used = (size_t)snprintf(message, sizeof(message), "%s", start);

	text_printable(text, message + used, sizeof(message) - used);
	sd_notify(false, message);
}

void notify_reloading(uint64_t now)
{
	char message[MESSAGE_SIZE];

	snprintf(message, sizeof(message),
		 "RELOADING=1\nMONOTONIC_USEC=%" PRIu64 "\nSTATUS=Reloading", now / NSEC_PER_USEC);
	sd_notify(false, message);
}

void notify_ready(size_t n_groups, const struct error *failure)
{
	char message[MESSAGE_SIZE];

	if (failure) {
		send_with_text("READY=1\nSTATUS=Reload failed, the old config stays: ",
			       failure->text);
		return;
	}
	snprintf(message, sizeof(message), "READY=1\nSTATUS=Serving %zu group%s", n_groups,
		 n_groups == 1 ? "" : "s");
	sd_notify(false, message);
}

void notify_failed_start(const struct error *failure)
{
	send_with_text("STATUS=Cannot start: ", failure->text);
}

void notify_stopping(void)
{
	sd_notify(false, "STOPPING=1\nSTATUS=Stopping");
}
