#include "daemon/service/listeners.h"

#include <fcntl.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>

#include "daemon/log/log.h"

/* What a socket accepts connections for. */
struct endpoint {
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un local;
		struct sockaddr_storage room;
	};
	bool every_address;
};

struct listening_socket {
	struct endpoint asked;
	struct endpoint bound; /* with the port that the kernel chose for port 0 */
};

static struct endpoint endpoint_of(const struct listen_address *address)
{
	return (struct endpoint){.room = address->address, .every_address = address->every_address};
}

static in_port_t port_of(const struct endpoint *endpoint)
{
	return endpoint->any.sa_family == AF_INET ? endpoint->v4.sin_port : endpoint->v6.sin6_port;
}

static bool host_covers(const struct endpoint *wide, const struct endpoint *narrow)
{
	if (wide->every_address || narrow->every_address)
		return wide->every_address;
	if (wide->any.sa_family != narrow->any.sa_family)
		return false;
	if (wide->any.sa_family == AF_INET)
		return wide->v4.sin_addr.s_addr == htonl(INADDR_ANY) ||
		       wide->v4.sin_addr.s_addr == narrow->v4.sin_addr.s_addr;
	return IN6_IS_ADDR_UNSPECIFIED(&wide->v6.sin6_addr) ||
	       (IN6_ARE_ADDR_EQUAL(&wide->v6.sin6_addr, &narrow->v6.sin6_addr) &&
		wide->v6.sin6_scope_id == narrow->v6.sin6_scope_id);
}

/* Whether `wide` accepts every connection that `narrow` would. */
static bool covers(const struct endpoint *wide, const struct endpoint *narrow)
{
	return port_of(wide) == port_of(narrow) && host_covers(wide, narrow);
}

static bool same(const struct endpoint *a, const struct endpoint *b)
{
	return covers(a, b) && covers(b, a);
}

static bool has_fd(const struct listeners *set, int fd)
{
	for (size_t i = 0; set && i < set->count; i++)
		if (set->fds[i] == fd)
			return true;
	return false;
}

static int reserve(struct listeners *set, size_t count, struct error *error)
{
	CLEANUP(freep) struct listening_socket *items = calloc(count, sizeof(*items));
	CLEANUP(freep) int *fds = calloc(count, sizeof(*fds));

	*set = (struct listeners){0};
	if (!items || !fds)
		return error_no_memory(error);
	set->items = STEAL(items);
	set->fds = STEAL(fds);
	return 0;
}

/* The set owns the socket even on failure. */
static int add(struct listeners *set, int fd, const struct endpoint *asked)
{
	struct listening_socket *listener = &set->items[set->count];
	socklen_t length = sizeof(listener->bound.room);

	set->fds[set->count++] = fd;
	listener->asked = *asked;
	listener->bound.every_address = asked->every_address;
	return getsockname(fd, &listener->bound.any, &length) < 0 ? -errno : 0;
}

static void share(struct listeners *set, const struct listeners *from, size_t index)
{
	if (has_fd(set, from->fds[index]))
		return;
	set->items[set->count] = from->items[index];
	set->fds[set->count++] = from->fds[index];
}

static int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

static int open_socket(const struct endpoint *endpoint, bool overlaps)
{
	const bool v6 = endpoint->any.sa_family == AF_INET6;
	const int fd =
		socket(endpoint->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return -errno;
	if (set_option(fd, SOL_SOCKET, SO_REUSEADDR, true) < 0 ||
	    (overlaps && set_option(fd, SOL_SOCKET, SO_REUSEPORT, true) < 0) ||
	    (v6 && set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, !endpoint->every_address) < 0) ||
	    bind(fd, &endpoint->any, v6 ? sizeof(endpoint->v6) : sizeof(endpoint->v4)) < 0 ||
	    listen(fd, SOMAXCONN) < 0) {
		const int code = -errno;

		close(fd);
		return code;
	}
	if (overlaps)
		set_option(fd, SOL_SOCKET, SO_REUSEPORT, false);
	return fd;
}

/* Every address is one socket for both families, or for IPv4 where the kernel has no IPv6. */
static int open_endpoint(const struct endpoint *asked, bool overlaps)
{
	if (!asked->every_address)
		return open_socket(asked, overlaps);

	const struct endpoint both = {
		.v6 = {.sin6_family = AF_INET6, .sin6_port = port_of(asked)},
		.every_address = true,
	};
	const struct endpoint v4 = {.v4 = {.sin_family = AF_INET, .sin_port = port_of(asked)}};
	const int fd = open_socket(&both, overlaps);

	return fd == -EAFNOSUPPORT || fd == -EADDRNOTAVAIL ? open_socket(&v4, overlaps) : fd;
}

/*
 * 127.0.0.1:P and :P can only be bound at once if both allow it. They do so just for the moment
 * of the bind, as lasting SO_REUSEPORT would hide a second daemon. Returns whether any overlaps.
 */
static bool allow_overlap(const struct listeners *set, const struct endpoint *asked, bool allow)
{
	bool any = false;

	for (size_t i = 0; i < set->count; i++) {
		if (covers(asked, &set->items[i].bound) || covers(&set->items[i].bound, asked)) {
			set_option(set->fds[i], SOL_SOCKET, SO_REUSEPORT, allow);
			any = true;
		}
	}
	return any;
}

static int serve_endpoint(struct listeners *set, const struct listeners *current,
			  const struct endpoint *asked)
{
	bool served = false;

	for (size_t i = 0; i < current->count; i++) {
		const struct listening_socket *old = &current->items[i];
		const bool equal = same(asked, &old->asked) || same(asked, &old->bound);

		/* A narrower socket stays too: closing it would reset connections on their way. */
		if (equal || covers(asked, &old->bound))
			share(set, current, i);
		served |= equal;
	}
	if (served)
		return 0;

	const int fd = open_endpoint(asked, allow_overlap(current, asked, true));
	allow_overlap(current, asked, false);
	return fd < 0 ? fd : add(set, fd, asked);
}

/* Whether another address of the list takes all of this one's connections. */
static bool is_redundant(const struct listen_address *addresses, size_t n, size_t index)
{
	const struct endpoint asked = endpoint_of(&addresses[index]);

	for (size_t i = 0; i < n; i++) {
		const struct endpoint other = endpoint_of(&addresses[i]);

		if (same(&other, &asked) ? i < index : port_of(&asked) && covers(&other, &asked))
			return true;
	}
	return false;
}

static const char *bind_remedy(int code)
{
	switch (code) {
	case -EADDRINUSE:
		return "; stop the program that has the port, or choose another with `listen` or "
		       "--web.listen-address";
	case -EACCES:
		return "; a port below 1024 needs CAP_NET_BIND_SERVICE or socket activation";
	case -EADDRNOTAVAIL:
		return "; this host has no such address";
	default:
		return "";
	}
}

int listeners_bind(const struct listeners *current, const struct listen_address *addresses,
		   size_t n_addresses, struct listeners *ret, struct error *error)
{
	int r = reserve(ret, current->count + n_addresses, error);

	for (size_t i = 0; r == 0 && i < n_addresses; i++) {
		const struct endpoint asked = endpoint_of(&addresses[i]);

		if (!is_redundant(addresses, n_addresses, i))
			r = serve_endpoint(ret, current, &asked);
		if (r < 0) {
			error_format(error, "cannot listen on %s: %s%s", addresses[i].text,
				     strerror(-r), bind_remedy(r));
			listeners_release(ret, current);
		}
	}
	return r == -EINVAL ? -EADDRNOTAVAIL : r;
}

static int inherit_one(struct listeners *set, int fd, struct error *error)
{
	if (sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, true) <= 0)
		return error_set(error, -ENOTSOCK,
				 "descriptor %d from systemd is not a listening stream socket; the "
				 "socket unit needs ListenStream= and Accept=no",
				 fd);
	if (add(set, fd, &(struct endpoint){0}) < 0 || fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
		return error_set(error, -EIO, "cannot use descriptor %d from systemd: %m", fd);
	return 0;
}

int listeners_inherit(struct listeners *ret, struct error *error)
{
	const int n = sd_listen_fds(true);

	*ret = (struct listeners){0};
	if (n < 0)
		return error_set(error, -EBADF, "cannot take the sockets of LISTEN_FDS: %s",
				 strerror(-n));
	if (n == 0)
		return 0;

	int r = reserve(ret, (size_t)n, error);
	for (int i = 0; r == 0 && i < n; i++)
		r = inherit_one(ret, SD_LISTEN_FDS_START + i, error);
	if (r < 0)
		listeners_release(ret, NULL);
	return r;
}

static void announce(const struct endpoint *bound, const char *scheme)
{
	const bool v6 = bound->any.sa_family == AF_INET6;
	char host[INET6_ADDRSTRLEN + IF_NAMESIZE + 1];

	if (bound->any.sa_family == AF_UNIX) {
		const char *path = bound->local.sun_path;

		log_info("listening on the socket %s%s", *path ? "" : "@", path + !*path);
	} else if (getnameinfo(&bound->any, sizeof(bound->room), host, sizeof(host), NULL, 0,
			       NI_NUMERICHOST) == 0) {
		log_info("listening on %s://%s%s%s:%u/metrics", scheme, v6 ? "[" : "", host,
			 v6 ? "]" : "", ntohs(port_of(bound)));
	}
}

void listeners_announce(const struct listeners *set, const struct listeners *known, bool tls)
{
	for (size_t i = 0; i < set->count; i++)
		if (!has_fd(known, set->fds[i]))
			announce(&set->items[i].bound, tls ? "https" : "http");
}

void listeners_release(struct listeners *set, const struct listeners *keep)
{
	for (size_t i = 0; i < set->count; i++)
		if (!has_fd(keep, set->fds[i]))
			close(set->fds[i]);
	free(set->items);
	free(set->fds);
	*set = (struct listeners){0};
}
