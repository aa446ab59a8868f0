#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "daemon/http/server.h"

#define ACCEPT_PAUSE (100 * USEC_PER_MSEC)

static void pause_accepting(struct http *http)
{
	listeners_enable(http, false);
	http->accept_again_at = http->now + ACCEPT_PAUSE;
}

/* Returns whether to try again at once. Otherwise the waiting client would spin the loop. */
static bool recover(struct http *http, int cause)
{
	const bool no_descriptor = cause == EMFILE || cause == ENFILE;

	if (cause == EAGAIN)
		return false;
	if (cause == EINTR || cause == ECONNABORTED)
		return true;
	http_warn(http, &http->accept_log, "cannot accept a connection: %s%s", strerror(cause),
		  no_descriptor ? "; raise LimitNOFILE, or count fewer events or targets" : "");
	if (no_descriptor && http->spare_fd >= 0) {
		close(http->spare_fd);
		http->spare_fd = -1;
		return true;
	}
	if (no_descriptor)
		clients_evict(http, http->limits.reply_grace);
	pause_accepting(http);
	return false;
}

void listener_accept(struct listener *listener, size_t at_most)
{
	struct http *http = listener->http;

	for (size_t accepted = 0, tries = 0; accepted < at_most && tries < 2 * at_most; tries++) {
		struct sockaddr_storage peer = {0};
		socklen_t length = sizeof(peer);
		const int fd =
			accept4(sd_event_source_get_io_fd(listener->source),
				(struct sockaddr *)&peer, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (fd < 0) {
			if (!recover(http, errno))
				return;
			continue;
		}
		accepted++;
		if (http->n_clients >= http->limits.connections)
			clients_evict(http, 0);
		http->accepting = listener->cookie;
		/* It closes the descriptor if it fails. */
		if (MHD_add_connection(http_current_daemon(http), fd, (struct sockaddr *)&peer,
				       length) != MHD_YES)
			http_warn(http, &http->accept_log, "cannot take a connection: %s",
				  strerror(errno));
	}
}

int listener_open(struct listener *listener, struct http *http, int socket,
		  sd_event_io_handler_t on_connection)
{
	socklen_t length = sizeof(listener->cookie);

	if (getsockopt(socket, SOL_SOCKET, SO_COOKIE, &listener->cookie, &length) < 0 ||
	    fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_NONBLOCK) < 0)
		return -errno;
	listener->http = http;

	const int fd = fcntl(socket, F_DUPFD_CLOEXEC, 3);
	if (fd < 0)
		return -errno;

	/* It joins the loop now, with no events, as that could fail at the commit. */
	const int r =
		sd_event_add_io(http->loop, &listener->source, fd, 0, on_connection, listener);
	if (r < 0) {
		close(fd);
		return r;
	}
	return sd_event_source_set_io_fd_own(listener->source, true);
}

void listeners_free(struct listener *listeners, size_t count)
{
	for (size_t i = 0; i < count; i++)
		sd_event_source_disable_unref(listeners[i].source);
	free(listeners);
}

void listeners_enable(struct http *http, bool enabled)
{
	for (size_t i = 0; i < http->n_listeners; i++)
		sd_event_source_set_io_events(http->listeners[i].source, enabled ? EPOLLIN : 0);
	http->accept_again_at = NEVER;
}

uint64_t listeners_tend(struct http *http)
{
	if (http->spare_fd < 0 && http->n_listeners > 0)
		http->spare_fd = eventfd(0, EFD_CLOEXEC);
	if (http->accept_again_at <= http->now)
		listeners_enable(http, true);
	return http->accept_again_at;
}
