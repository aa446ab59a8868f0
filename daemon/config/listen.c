#include <arpa/inet.h>
#include <string.h>

#include "daemon/config/listen.h"
#include "lib/base/text.h"

static bool set_ipv4(struct listen_address *listen, const char *host, uint16_t port)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};

	if (inet_pton(AF_INET, host, &address.sin_addr) != 1)
		return false;
	memcpy(&listen->address, &address, sizeof(address));
	listen->length = sizeof(address);
	return true;
}

static bool set_ipv6(struct listen_address *listen, const char *host, uint16_t port)
{
	struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_port = htons(port)};

	if (inet_pton(AF_INET6, host, &address.sin6_addr) != 1)
		return false;
	memcpy(&listen->address, &address, sizeof(address));
	listen->length = sizeof(address);
	return true;
}

static bool set_host(struct listen_address *listen, size_t length, uint16_t port)
{
	char host[INET6_ADDRSTRLEN + sizeof("[]")] = "";

	if (length >= sizeof(host))
		return false;
	memcpy(host, listen->text, length);
	if (length == 0) {
		listen->every_address = true;
		return set_ipv4(listen, "0.0.0.0", port);
	}
	if (host[0] == '[' && host[length - 1] == ']') {
		host[length - 1] = '\0';
		return set_ipv6(listen, host + 1, port);
	}
	return set_ipv4(listen, strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host, port);
}

int listen_address_parse(const char *text, struct listen_address *ret, struct error *error)
{
	struct listen_address listen = {.text = text};
	const char *colon = strrchr(text, ':');
	char shown[96];
	uint64_t port;

	text_printable(text, shown, sizeof(shown));
	if (!colon || text_ends_with(text, "]"))
		return error_set(error, -EINVAL,
				 "\"%s\" is not ADDRESS:PORT: write 127.0.0.1:19185, or \":19185\" "
				 "for every address",
				 shown);
	if (strpbrk(colon, "xX") || text_to_u64(colon + 1, &port) < 0 || port > UINT16_MAX)
		return error_set(error, -EINVAL, "the port of \"%s\" must be a number up to 65535",
				 shown);
	if (!set_host(&listen, (size_t)(colon - text), (uint16_t)port))
		return error_set(error, -EINVAL,
				 "\"%s\" needs an IPv4 address, an IPv6 address in brackets, or "
				 "localhost before its port",
				 shown);
	*ret = listen;
	return 0;
}
