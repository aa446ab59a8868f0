/*
 * The least that an exporter could do: read the groups, and send a body that is already written.
 *
 *   floor INTERVAL_MS HEAD TAIL GROUP...
 *
 * A GROUP is TYPE:CONFIG,TYPE:CONFIG... and is opened on every CPU. With an interval above 0 the
 * groups are also read that often. The body is the two files, and as in pmcd, the tail is
 * compressed only once where the library can splice it. Prints its port, and serves one
 * connection at a time.
 */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

#include "daemon/http/gzip.h"
#include "lib/base/file.h"
#include "lib/count/counter.h"
#include "lib/host/topology.h"

static struct kernel kernel;
static int *leaders;
static size_t n_leaders;
static size_t leader_capacity;

static struct buffer head;
static struct gzip_tail tail;
static struct buffer whole;
static struct buffer packed;
static struct gzip *gzip;

static uint64_t interval;
static uint64_t next_sample;

static void open_group(char *list, int cpu)
{
	const struct counter_place place = {.kind = PLACE_CPU, .cpu = cpu};
	struct event_code codes[PART_MAX_MEMBERS] = {0};
	int fds[PART_MAX_MEMBERS];
	size_t refused;
	size_t n = 0;

	for (char *at = list; *at && n < PART_MAX_MEMBERS; at += *at == ',', n++) {
		codes[n].type = (uint32_t)strtoul(at, &at, 0);
		codes[n].config = strtoull(at + (*at == ':'), &at, 0);
	}
	if (counter_open(&kernel, codes, n, &place, fds, &refused) < 0 ||
	    ARRAY_RESERVE(leaders, leader_capacity, n_leaders + 1) < 0)
		errx(EXIT_FAILURE, "cannot open %s on CPU %d", list, cpu);
	leaders[n_leaders++] = fds[0];
}

static void read_groups(void)
{
	struct reading reading;

	for (size_t i = 0; i < n_leaders; i++)
		if (read(leaders[i], &reading, sizeof(reading)) <= 0)
			err(EXIT_FAILURE, "reading a group");
}

static void sample_until_readable(int fd)
{
	while (interval > 0) {
		const uint64_t now = kernel.now(&kernel);
		struct pollfd input = {.fd = fd, .events = POLLIN};

		if (now >= next_sample) {
			read_groups();
			next_sample += interval;
		} else if (poll(&input, 1, (int)howmany(next_sample - now, NSEC_PER_MSEC)) > 0) {
			return;
		}
	}
}

static const struct buffer *compress(void)
{
	const size_t length = head.length;

	buffer_clear(&packed);
	if (gzip_pack(gzip, &head, &tail, &packed) < 0)
		errx(EXIT_FAILURE, "out of memory");
	head.length = length;
	return &packed;
}

static bool answer(int fd)
{
	char text[1024];

	sample_until_readable(fd);

	const ssize_t got = recv(fd, text, sizeof(text), 0);
	if (got <= 0)
		return false;
	read_groups();

	const bool zipped = memmem(text, (size_t)got, "gzip", 4);
	const struct buffer *body = zipped ? compress() : &whole;
	const int length = sprintf(text, "HTTP/1.1 200 OK\r\n%sContent-Length: %zu\r\n\r\n",
				   zipped ? "Content-Encoding: gzip\r\n" : "", body->length);
	const struct iovec reply[] = {{text, (size_t)length}, {body->data, body->length}};
	return writev(fd, reply, ARRAY_SIZE(reply)) > 0;
}

static int listen_on_loopback(void)
{
	struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(address);
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
	    bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, 1) < 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &size) < 0)
		err(EXIT_FAILURE, "listening");
	printf("port %u\n", ntohs(address.sin_port));
	fflush(stdout);
	return fd;
}

static void load_body(const char *head_path, const char *tail_path)
{
	if (file_read(head_path, SIZE_MAX, &head) < 0 ||
	    file_read(tail_path, SIZE_MAX, &tail.text) < 0)
		errx(EXIT_FAILURE, "cannot read the body");
	buffer_append(&whole, head.data, head.length);
	buffer_append(&whole, tail.text.data, tail.text.length);
	gzip = gzip_new();
	if (!gzip || whole.failed)
		errx(EXIT_FAILURE, "out of memory");
}

int main(int argc, char **argv)
{
	struct cpuset cpus;

	if (argc < 5)
		errx(2, "usage: floor INTERVAL_MS HEAD TAIL GROUP...");
	kernel_init_linux(&kernel, NULL, NULL);
	load_body(argv[2], argv[3]);
	if (topology_select(&kernel, NULL, &cpus) < 0)
		errx(EXIT_FAILURE, "cannot list the CPUs");
	CPUSET_FOREACH (cpu, &cpus)
		for (int i = 4; i < argc; i++)
			open_group(argv[i], cpu);
	interval = strtoull(argv[1], NULL, 10) * NSEC_PER_MSEC;
	next_sample = kernel.now(&kernel) + interval;

	for (const int listener = listen_on_loopback();;) {
		sample_until_readable(listener);

		CLEANUP(closep) const int fd = accept(listener, NULL, NULL);
		while (fd >= 0 && answer(fd))
			continue;
	}
}
