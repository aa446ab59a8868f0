#include "daemon/service/answers.h"

#include <errno.h>
#include <sys/socket.h>

static void attach(struct answers *answers, size_t index, const struct buffer *records)
{
	answers->answer.sizes[index] = records->length;
	answers->unsent[index + 1] = (struct iovec){records->data, records->length};
}

static bool attach_metrics(struct answers *answers)
{
	const struct snapshot *snapshot = answers->source.metrics(answers->source.data);

	if (!snapshot)
		return false;
	answers->answer.steady_version = snapshot->steady_version;
	attach(answers, 0, &snapshot->live);
	if (snapshot->steady_version != answers->steady_version)
		attach(answers, 1, &snapshot->steady);
	return true;
}

static bool attach_status(struct answers *answers)
{
	answers->source.status(answers->source.data, &answers->status);
	if (!answers->status.failed)
		attach(answers, 0, &answers->status);
	return !answers->status.failed;
}

static bool begin_next(struct answers *answers)
{
	enum subject subject = 0;

	while (subject < N_SUBJECTS && answers->questions[subject] != QUESTION_DUE)
		subject++;
	if (subject == N_SUBJECTS)
		return false;
	answers->sending = true;
	answers->answer = (struct answer){.subject = subject};
	answers->unsent[0] = (struct iovec){&answers->answer, sizeof(answers->answer)};
	if (subject == SUBJECT_METRICS)
		answers->answer.failed = !attach_metrics(answers);
	if (subject == SUBJECT_STATUS)
		answers->answer.failed = !attach_status(answers);
	return true;
}

/* Returns 0 when all is sent, -EAGAIN or -EPIPE. */
static int send_more(struct answers *answers)
{
	const struct msghdr header = {.msg_iov = answers->unsent,
				      .msg_iovlen = ARRAY_SIZE(answers->unsent)};
	const ssize_t result = sendmsg(answers->fd, &header, MSG_DONTWAIT | MSG_NOSIGNAL);
	size_t left = 0;

	if (result < 0)
		return errno == EAGAIN ? -EAGAIN : -EPIPE;
	for (size_t i = 0, sent = (size_t)result; i < ARRAY_SIZE(answers->unsent); i++) {
		struct iovec *piece = &answers->unsent[i];
		const size_t taken = MIN(sent, piece->iov_len);

		sent -= taken;
		piece->iov_len -= taken;
		piece->iov_base = piece->iov_len > 0 ? (char *)piece->iov_base + taken : NULL;
		left += piece->iov_len;
	}
	return left > 0 ? -EAGAIN : 0;
}

/* Returns 0 or -EPIPE. */
static int send_due(struct answers *answers)
{
	int r = 0;

	while ((answers->sending || begin_next(answers)) && (r = send_more(answers)) == 0) {
		answers->questions[answers->answer.subject] = QUESTION_NONE;
		answers->sending = false;
		buffer_release(&answers->status);
	}
	sd_event_source_set_io_events(answers->throttle.source,
				      answers->sending ? EPOLLIN | EPOLLOUT : EPOLLIN);
	return r == -EAGAIN ? 0 : r;
}

static int take_message(struct answers *answers)
{
	struct message message;
	const int r = message_receive(answers->fd, &message);

	if (r < 0)
		return r == -EAGAIN ? 0 : r;
	answers->heard = true;
	throttle_count(&answers->throttle);
	if (message.type == MESSAGE_ALIVE)
		return 0;
	if (message.type != MESSAGE_QUESTION || answers->questions[message.value] != QUESTION_NONE)
		return -EBADMSG;
	answers->questions[message.value] = QUESTION_DUE;
	if (message.value != SUBJECT_METRICS)
		return 0;
	answers->steady_version = message.steady_version;
	if (!answers->source.refresh(answers->source.data))
		answers->questions[SUBJECT_METRICS] = QUESTION_AWAITS_READING;
	return 0;
}

static int on_ready(UNUSED sd_event_source *source, UNUSED int fd, uint32_t events, void *data)
{
	struct answers *answers = data;
	const int r = (events == EPOLLOUT ? 0 : take_message(answers)) ?: send_due(answers);

	if (r < 0)
		answers->on_failure(answers, r);
	return 0;
}

void answers_reading_done(struct answers *answers)
{
	if (answers->questions[SUBJECT_METRICS] != QUESTION_AWAITS_READING)
		return;
	answers->questions[SUBJECT_METRICS] = QUESTION_DUE;

	const int r = send_due(answers);
	if (r < 0)
		answers->on_failure(answers, r);
}

int answers_start(struct answers *answers, sd_event *loop, int fd)
{
	answers->fd = fd;
	answers->throttle =
		(struct throttle){.spacing = MESSAGE_SPACING_USEC, .burst = MESSAGE_BURST};
	return throttle_start(&answers->throttle, loop, fd, on_ready, answers);
}

void answers_stop(struct answers *answers)
{
	throttle_stop(&answers->throttle);
	buffer_release(&answers->status);
	*answers = (struct answers){.source = answers->source, .on_failure = answers->on_failure};
}
