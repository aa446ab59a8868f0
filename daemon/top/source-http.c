#include <curl/curl.h>
#include <string.h>

#include "daemon/top/source.h"
#include "lib/base/text.h"

enum {
	CONNECT_SECONDS = 5,
	REQUEST_SECONDS = 15,
	MAX_BODY_MIB = 256,
};

struct http_source {
	struct reading_source source;
	struct kernel *kernel;
	struct arena arena;
	CURL *curl;
	CURLU *url;
	const char *base_path; /* ends in no slash */
	char curl_error[CURL_ERROR_SIZE];

	/* Of the request that is under way. */
	struct buffer *body;
	uint64_t first_byte_time;
};

static size_t take_body(char *bytes, UNUSED size_t one, size_t length, void *data)
{
	struct http_source *http = data;

	if (http->body->length == 0)
		http->first_byte_time = http->kernel->now(http->kernel);
	if (http->body->length + length > (size_t)MAX_BODY_MIB << 20)
		return 0;
	buffer_append(http->body, bytes, length);
	return http->body->failed ? 0 : length;
}

static int is_cancelled(void *data, UNUSED curl_off_t download_size, UNUSED curl_off_t downloaded,
			UNUSED curl_off_t upload_size, UNUSED curl_off_t uploaded)
{
	return atomic_load(&((struct http_source *)data)->source.cancelled);
}

static int explain(const struct http_source *http, CURLcode code, struct error *error)
{
	const char *cause = http->curl_error[0] ? http->curl_error : curl_easy_strerror(code);

	switch (code) {
	case CURLE_COULDNT_CONNECT:
		return error_set(error, -ECONNREFUSED, "nothing answers there");
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE:
		return error_set(error, -EIO, "%s; --cacert names the authority to trust", cause);
	case CURLE_GOT_NOTHING:
	case CURLE_RECV_ERROR:
	case CURLE_SEND_ERROR:
	case CURLE_SSL_CONNECT_ERROR:
	case CURLE_UNSUPPORTED_PROTOCOL:
		return error_set(
			error, -EIO, "%s; %s", cause,
			text_after(http->source.name, "https:")
				? "if it asks for a client certificate, give --cert and --key"
				: "if it serves TLS, start its URL with https://");
	case CURLE_WRITE_ERROR:
		return error_set(error, -EFBIG, "its answer is over %d MiB, or memory ran out",
				 MAX_BODY_MIB);
	default:
		return error_set(error, -EIO, "%s", cause);
	}
}

static int get(struct http_source *http, const char *file, struct buffer *body, struct error *error)
{
	CLEANUP(buffer_release) struct buffer path = {0};
	long status = 0;

	buffer_printf(&path, "%s/%s", http->base_path, file);
	if (!buffer_text(&path) ||
	    curl_url_set(http->url, CURLUPART_PATH, path.data, 0) != CURLUE_OK)
		return error_no_memory(error);
	buffer_clear(body);
	http->body = body;
	curl_easy_setopt(http->curl, CURLOPT_CURLU, http->url);

	const CURLcode code = curl_easy_perform(http->curl);
	if (code != CURLE_OK)
		return explain(http, code, error);
	curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
	if (status == 401)
		return error_set(error, -EACCES,
				 "it wants a user name and the right password: write USER@ before "
				 "the host, or put both in ~/.netrc");
	return status == 200
		       ? 0
		       : error_set(error, -EIO, "it answers %s with status %ld", path.data, status);
}

static int http_read(struct reading_source *source, struct answer *answer, struct error *error)
{
	struct http_source *http = CONTAINER_OF(source, struct http_source, source);
	const int r = get(http, "metrics", &answer->metrics, error);

	/* The daemon reads its counters just before it answers, however long the request waited. */
	answer->time = http->first_byte_time;
	if (r == 0 && get(http, "status.json", &answer->status, NULL) < 0)
		buffer_clear(&answer->status);
	return r;
}

static void http_free(struct reading_source *source)
{
	struct http_source *http = CONTAINER_OF(source, struct http_source, source);

	curl_easy_cleanup(http->curl);
	curl_url_cleanup(http->url);
	arena_release(&http->arena);
	free(http);
}

/* NULL if the URL lacks that part. */
static char *url_part(struct http_source *http, CURLUPart part, unsigned flags)
{
	char *text = NULL;
	char *copy = curl_url_get(http->url, part, &text, flags) == CURLUE_OK
			     ? arena_strdup(&http->arena, text)
			     : NULL;

	curl_free(text);
	return copy;
}

/* Also takes the URL of the metrics or of the page, HOST alone, and :PORT. */
static int set_url(struct http_source *http, const char *address, struct error *error)
{
	const bool has_scheme = strstr(address, "://");
	const char *url = has_scheme ? address
				     : arena_printf(&http->arena, "http://%s%s",
						    *address == ':' ? "127.0.0.1" : "", address);

	if (!url || curl_url_set(http->url, CURLUPART_URL, url, 0) != CURLUE_OK ||
	    (strncasecmp(url, "http:", 5) != 0 && strncasecmp(url, "https:", 6) != 0))
		return error_set(error, -EINVAL,
				 "the daemon's address must be HOST:PORT, or a URL that starts "
				 "with http:// or https://");
	if (!has_scheme && !url_part(http, CURLUPART_PORT, 0))
		curl_url_set(http->url, CURLUPART_PORT, strchr(DEFAULT_ADDRESS, ':') + 1, 0);

	char *path = url_part(http, CURLUPART_PATH, 0);
	const char *scheme = url_part(http, CURLUPART_SCHEME, 0);
	const char *host = url_part(http, CURLUPART_HOST, 0);
	const char *port = url_part(http, CURLUPART_PORT, CURLU_DEFAULT_PORT);

	if (!path || !scheme || !host || !port)
		return error_no_memory(error);
	if (text_ends_with(path, "/metrics") || text_ends_with(path, "/"))
		*strrchr(path, '/') = '\0';
	http->base_path = path;
	http->source.name = arena_printf(&http->arena, "%s://%s:%s%s", scheme, host, port, path);
	return http->source.name ? 0 : error_no_memory(error);
}

static void configure(struct http_source *http, const struct options *options)
{
	const char *authority = options->cacert ?: getenv("CURL_CA_BUNDLE") ?: getenv("SSL_CERT_FILE");
	CURL *curl = http->curl;

	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->curl_error);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, http);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_cancelled);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, http);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)REQUEST_SECONDS);
	curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "pmcd-top/" PACKAGE_VERSION);
	curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
	/* A proxy for the web is no way to a daemon, and Prometheus takes none either. */
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_SSLCERT, options->cert);
	curl_easy_setopt(curl, CURLOPT_SSLKEY, options->key);
	if (authority)
		curl_easy_setopt(curl, CURLOPT_CAINFO, authority);
}

int http_source_new(const char *address, const struct options *options, struct kernel *kernel,
		    struct reading_source **ret, struct error *error)
{
	struct http_source *http = calloc(1, sizeof(*http));

	if (!http)
		return error_no_memory(error);
	http->source.read = http_read;
	http->source.free = http_free;
	http->kernel = kernel;
	http->curl = curl_easy_init();
	http->url = curl_url();

	const int r =
		http->curl && http->url ? set_url(http, address, error) : error_no_memory(error);
	if (r < 0) {
		http_free(&http->source);
		return r;
	}
	configure(http, options);
	*ret = &http->source;
	return 0;
}

bool http_source_ask_password(struct reading_source *source)
{
	struct http_source *http = CONTAINER_OF(source, struct http_source, source);

	if (!isatty(STDIN_FILENO) || !url_part(http, CURLUPART_USER, 0) ||
	    url_part(http, CURLUPART_PASSWORD, 0))
		return false;

	const char *password = getpass("Password: ");
	return password &&
	       curl_url_set(http->url, CURLUPART_PASSWORD, password, CURLU_URLENCODE) == CURLUE_OK;
}
