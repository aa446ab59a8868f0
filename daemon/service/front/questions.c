#include "daemon/service/front/questions.h"

#include <poll.h>
#include <sys/socket.h>

enum {
	/* Most answers come sooner, and a wait costs less than suspending the request. */
	PROMPT_ANSWER_MSEC = 2,
	DISCARD_SIZE = 4096,
};

static struct buffer *destination(struct questions *questions, size_t index)
{
	if (questions->answer.subject != SUBJECT_METRICS)
		return &questions->status;
	return index == 0 ? &questions->snapshot.live : &questions->snapshot.steady;
}

static void make_room(struct buffer *buffer, size_t size)
{
	if (buffer_is_oversized(buffer, size))
		buffer_release(buffer);
	buffer_clear(buffer);
	if (buffer_reserve(buffer, size))
		buffer->length = size;
}

static void begin_answer(struct questions *questions)
{
	const struct answer *answer = &questions->answer;
	struct snapshot *snapshot = &questions->snapshot;

	questions->failed[answer->subject] = answer->failed;
	if (answer->failed || answer->subject == SUBJECT_HEALTH)
		return;
	make_room(destination(questions, 0), (size_t)answer->sizes[0]);
	if (answer->subject == SUBJECT_METRICS &&
	    answer->steady_version != snapshot->steady_version) {
		make_room(&snapshot->steady, (size_t)answer->sizes[1]);
		snapshot->steady_version =
			snapshot->steady.failed ? NO_STEADY_VERSION : answer->steady_version;
	}
}

/* Where the next bytes go. Records that got no memory have no place, and are discarded. */
static struct iovec next_piece(struct questions *questions)
{
	uint64_t offset = questions->received;

	if (offset < sizeof(questions->answer))
		return (struct iovec){(char *)&questions->answer + offset,
				      sizeof(questions->answer) - (size_t)offset};
	offset -= sizeof(questions->answer);

	const size_t index = offset >= questions->answer.sizes[0];
	const struct buffer *buffer = destination(questions, index);
	offset -= index * questions->answer.sizes[0];
	return (struct iovec){buffer->failed ? NULL : buffer->data + offset,
			      (size_t)(questions->answer.sizes[index] - offset)};
}

/* Takes what has arrived, up to the end of one answer. */
static void receive(struct questions *questions)
{
	const struct answer *answer = &questions->answer;
	char discarded[DISCARD_SIZE];

	do {
		struct iovec piece = next_piece(questions);

		if (!piece.iov_base)
			piece = (struct iovec){discarded, MIN(piece.iov_len, sizeof(discarded))};

		const ssize_t got =
			recv(FRONT_QUESTIONS_FD, piece.iov_base, piece.iov_len, MSG_DONTWAIT);
		if (got < 0 && errno == EAGAIN)
			return;
		if (got <= 0)
			_exit(EXIT_FAILURE);
		questions->received += (uint64_t)got;
		if (questions->received == sizeof(*answer))
			begin_answer(questions);
	} while (questions->received < sizeof(*answer) + answer->sizes[0] + answer->sizes[1]);

	questions->received = 0;
	questions->open[answer->subject] = false;
	http_answered(questions->http, answer->subject);
}

static void ask(void *data, enum subject subject)
{
	struct questions *questions = data;
	const struct message question = {MESSAGE_QUESTION, subject,
					 questions->snapshot.steady_version};
	struct pollfd answers = {.fd = FRONT_QUESTIONS_FD, .events = POLLIN};

	if (!message_send(FRONT_QUESTIONS_FD, &question))
		_exit(EXIT_FAILURE);
	questions->open[subject] = true;
	while (questions->open[subject] && poll(&answers, 1, PROMPT_ANSWER_MSEC) > 0)
		receive(questions);
}

static const struct snapshot *last_metrics(void *data)
{
	const struct questions *questions = data;
	const struct snapshot *snapshot = &questions->snapshot;

	return questions->failed[SUBJECT_METRICS] || snapshot->live.failed ||
			       snapshot->steady.failed
		       ? NULL
		       : snapshot;
}

static const struct buffer *last_status(void *data)
{
	const struct questions *questions = data;

	return questions->failed[SUBJECT_STATUS] || questions->status.failed ? NULL
									     : &questions->status;
}

struct http_backend questions_backend(struct questions *questions)
{
	return (struct http_backend){ask, last_metrics, last_status, questions};
}

static int on_answer(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events,
		     void *data)
{
	receive(data);
	return 0;
}

int questions_start(struct questions *questions, sd_event *loop, struct http *http)
{
	*questions = (struct questions){.http = http, .snapshot.steady_version = NO_STEADY_VERSION};
	return sd_event_add_io(loop, NULL, FRONT_QUESTIONS_FD, EPOLLIN, on_answer, questions);
}
