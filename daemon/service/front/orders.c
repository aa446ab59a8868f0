#include "daemon/service/front/orders.h"

#include <sys/socket.h>

#include "daemon/http/web-pack.h"
#include "daemon/log/log.h"

void orders_read(void *into, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t got = TEMP_FAILURE_RETRY(
			recv(FRONT_ORDERS_FD, (char *)into + done, size - done, 0));

		if (got <= 0)
			_exit(EXIT_FAILURE);
		done += (size_t)got;
	}
}

void orders_report(int result)
{
	const struct message done = {.type = MESSAGE_DONE,
				     .value = result < 0 ? (uint32_t)-result : 0};

	if (!message_send(FRONT_ORDERS_FD, &done))
		_exit(EXIT_FAILURE);
}

/* -1 if no descriptor was free for it. */
static int read_socket(void)
{
	int socket = -1;
	union {
		char room[CMSG_SPACE(sizeof(socket))];
		struct cmsghdr header;
	} rights;
	struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
				 .msg_iovlen = 1,
				 .msg_control = &rights,
				 .msg_controllen = sizeof(rights)};

	if (TEMP_FAILURE_RETRY(recvmsg(FRONT_ORDERS_FD, &message, MSG_CMSG_CLOEXEC)) != 1)
		_exit(EXIT_FAILURE);
	if (CMSG_FIRSTHDR(&message) && !(message.msg_flags & MSG_CTRUNC))
		memcpy(&socket, CMSG_DATA(&rights.header), sizeof(socket));
	return socket;
}

/* Even when memory has run out, the whole order is read, so that the next can be. */
static void read_into(struct buffer *buffer, size_t size)
{
	char *room = buffer_reserve(buffer, size);

	if (room) {
		orders_read(room, size);
		buffer->length += size;
	}
	for (size_t i = 0; !room && i < size; i++)
		orders_read(&(char){0}, 1);
}

static int prepare(struct orders *orders, const struct order *order)
{
	CLEANUP(freep) int *sockets = calloc(order->n_sockets + 1, sizeof(*sockets));
	CLEANUP(packed_web_config_release) struct buffer packed = {0};
	struct web_config *web = NULL;
	struct error error = {""};
	int r = sockets ? 0 : -ENOMEM;

	for (size_t i = 0; i < order->n_sockets; i++) {
		const int socket = read_socket();

		if (socket < 0)
			r = -EMFILE;
		if (sockets)
			sockets[i] = socket;
		else
			closep(&socket);
	}
	read_into(&packed, order->web_size);
	r = r ?: web_config_unpack(&packed, &web, &error);
	r = r
		    ?: http_prepare(orders->http, sockets, order->n_sockets, web, &orders->prepared,
				    NULL);
	/* Only a number goes back to the collector. */
	if (error.text[0])
		log_warning("the front cannot use the web config: %s", error.text);
	for (size_t i = 0; sockets && i < order->n_sockets; i++)
		closep(&sockets[i]);
	return r;
}

static int on_order(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events,
		    void *data)
{
	struct orders *orders = data;
	struct order order;
	int r = 0;

	orders_read(&order, sizeof(order));
	if (order.type == ORDER_PREPARE)
		r = prepare(orders, &order);
	else if (order.type == ORDER_COMMIT)
		http_commit(orders->http, STEAL(orders->prepared));
	else
		http_discard(STEAL(orders->prepared));
	orders_report(r);
	return 0;
}

/* The collector waits for each order, so orders come before clients. */
int orders_start(struct orders *orders, sd_event *loop, struct http *http)
{
	sd_event_source *source;

	*orders = (struct orders){.http = http};

	const int r = sd_event_add_io(loop, &source, FRONT_ORDERS_FD, EPOLLIN, on_order, orders);
	return r < 0 ? r : sd_event_source_set_priority(source, SD_EVENT_PRIORITY_IMPORTANT);
}
