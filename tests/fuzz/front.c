/* All that the collector reads from the front, through a real socket and loop. */
#include <sys/socket.h>

#include "daemon/service/answers.h"
#include "tests/fuzz/fuzz.h"

enum {
	MESSAGE_SIZE = 16,
	/* So that the throttle never makes the fuzzer wait. */
	MOST_BYTES = (MESSAGE_BURST - 1) * MESSAGE_SIZE,
	STEADY_VERSION = 7,
};

static struct snapshot snapshot = {
	.live = {.data = (char[]){"live"}, .length = 4},
	.steady = {.data = (char[]){"steady"}, .length = 6},
	.steady_version = STEADY_VERSION,
};
static unsigned n_readings;
static int failure;

static bool refresh(UNUSED void *data)
{
	return n_readings++ % 2 == 0;
}

static const struct snapshot *take_metrics(UNUSED void *data)
{
	return &snapshot;
}

static void put_status(UNUSED void *data, struct buffer *out)
{
	buffer_puts(out, "status!");
}

static void on_failure(struct answers *answers, int code)
{
	failure = code;
	answers_stop(answers);
}

/* What should come of the bytes: whether all are allowed, and the size of the answers until then.
 */
static bool predict(const char *bytes, size_t size, size_t *answered)
{
	for (; size >= MESSAGE_SIZE; bytes += MESSAGE_SIZE, size -= MESSAGE_SIZE) {
		struct message message;

		memcpy(&message, bytes, MESSAGE_SIZE);
		if (message.type == MESSAGE_ALIVE && message.value == 0)
			continue;
		if (message.type != MESSAGE_QUESTION || message.value > SUBJECT_HEALTH)
			return false;
		*answered += sizeof(struct answer);
		if (message.value == SUBJECT_METRICS)
			*answered += strlen(
				message.steady_version == STEADY_VERSION ? "live" : "livesteady");
		if (message.value == SUBJECT_STATUS)
			*answered += strlen("status!");
	}
	return size == 0;
}

void fuzz_front(char *text, size_t size)
{
	struct answers answers = {.source = {refresh, take_metrics, put_status, NULL},
				  .on_failure = on_failure};
	size_t expected = 0, received = 0;
	sd_event *loop;
	int ends[2];

	size = MIN(size, MOST_BYTES);
	failure = 0;
	n_readings = 0;
	REQUIRE(sd_event_new(&loop) >= 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	REQUIRE(answers_start(&answers, loop, ends[0]) >= 0);
	REQUIRE(send(ends[1], text, size, 0) == (ssize_t)size);
	while (sd_event_run(loop, 0) > 0) {
		char bytes[256];

		answers_reading_done(&answers);

		const ssize_t got = recv(ends[1], bytes, sizeof(bytes), MSG_DONTWAIT);
		received += (size_t)MAX(got, 0);
	}
	REQUIRE(failure == (predict(text, size, &expected) ? 0 : -EBADMSG));
	REQUIRE(received == expected);
	answers_stop(&answers);
	sd_event_unref(loop);
	close(ends[0]);
	close(ends[1]);
}
