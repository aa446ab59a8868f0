#include "daemon/http/bcrypt.h"

#include <crypt.h>
#include <errno.h>
#include <gnutls/gnutls.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "lib/base/macros.h"
#include "lib/base/thread.h"

#define BCRYPT_ALPHABET "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

struct bcrypt {
	sd_event_source *source;
	int finished_fd;
	bcrypt_done *done;
	void *data;
	bool busy;
	pthread_t thread;

	/* The thread's own while it runs. */
	char password[BCRYPT_MAX_PASSWORD + 1];
	char hash[BCRYPT_HASH_LENGTH + 1];
	int result;
};

/* $2y$10$ and then the salt and the digest. */
int bcrypt_cost(const char *hash)
{
	if (strlen(hash) != BCRYPT_HASH_LENGTH || strncmp(hash, "$2", 2) != 0 ||
	    !strchr("aby", hash[2]) || hash[3] != '$' || strspn(hash + 4, "0123456789") != 2 ||
	    hash[6] != '$' || hash[7 + strspn(hash + 7, BCRYPT_ALPHABET)] != '\0')
		return -EINVAL;
	return (hash[4] - '0') * 10 + hash[5] - '0';
}

static void *check(void *data)
{
	struct bcrypt *bcrypt = data;
	struct crypt_data scratch = {0};
	const char *hash = crypt_rn(bcrypt->password, bcrypt->hash, &scratch, sizeof(scratch));

	bcrypt->result = hash ? gnutls_memcmp(hash, bcrypt->hash, BCRYPT_HASH_LENGTH) == 0 : -errno;
	explicit_bzero(bcrypt->password, sizeof(bcrypt->password));
	eventfd_write(bcrypt->finished_fd, 1);
	return NULL;
}

static int on_finished(UNUSED sd_event_source *source, int fd, UNUSED uint32_t events, void *data)
{
	struct bcrypt *bcrypt = data;
	eventfd_t count;

	if (eventfd_read(fd, &count) < 0)
		return 0;
	pthread_join(bcrypt->thread, NULL);
	bcrypt->busy = false;
	bcrypt->done(bcrypt->result, bcrypt->data);
	return 0;
}

int bcrypt_new(sd_event *loop, bcrypt_done *done, void *data, struct bcrypt **ret)
{
	struct bcrypt *bcrypt = malloc(sizeof(*bcrypt));

	if (!bcrypt)
		return -ENOMEM;

	const int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	*bcrypt = (struct bcrypt){.finished_fd = fd, .done = done, .data = data};

	const int r =
		fd < 0 ? -errno
		       : sd_event_add_io(loop, &bcrypt->source, fd, EPOLLIN, on_finished, bcrypt);
	if (r < 0) {
		bcrypt_free(bcrypt);
		return r;
	}
	*ret = bcrypt;
	return 0;
}

void bcrypt_free(struct bcrypt *bcrypt)
{
	if (!bcrypt)
		return;
	if (bcrypt->busy)
		pthread_join(bcrypt->thread, NULL);
	sd_event_source_disable_unref(bcrypt->source);
	closep(&bcrypt->finished_fd);
	free(bcrypt);
}

bool bcrypt_is_busy(const struct bcrypt *bcrypt)
{
	return bcrypt->busy;
}

int bcrypt_start(struct bcrypt *bcrypt, const char *password, const char *hash)
{
	snprintf(bcrypt->password, sizeof(bcrypt->password), "%s", password);
	snprintf(bcrypt->hash, sizeof(bcrypt->hash), "%s", hash);

	bcrypt->busy = thread_start(&bcrypt->thread, check, bcrypt);
	return bcrypt->busy ? 0 : -EAGAIN;
}
