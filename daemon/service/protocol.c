#include "daemon/service/protocol.h"

#include <errno.h>
#include <sys/socket.h>

enum {
	HIGHEST_ERRNO = 4095,
};

bool message_send(int fd, const struct message *message)
{
	return TEMP_FAILURE_RETRY(send(fd, message, sizeof(*message), MSG_NOSIGNAL)) ==
	       sizeof(*message);
}

static bool is_valid(const struct message *message)
{
	switch (message->type) {
	case MESSAGE_DONE:
		return message->value <= HIGHEST_ERRNO;
	case MESSAGE_QUESTION:
		return message->value < N_SUBJECTS;
	case MESSAGE_ALIVE:
		return message->value == 0;
	default:
		return false;
	}
}

/* A Unix socket never splits so short a write, so a part of a message is a wrong message. */
int message_receive(int fd, struct message *ret)
{
	const ssize_t got = recv(fd, ret, sizeof(*ret), MSG_DONTWAIT);

	if (got <= 0)
		return got < 0 && errno == EAGAIN ? -EAGAIN : -EPIPE;
	return got == sizeof(*ret) && is_valid(ret) ? 0 : -EBADMSG;
}
