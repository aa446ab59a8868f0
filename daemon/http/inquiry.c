/* Shares the backend's answers among requests, and gives none an answer that is older than it. */

#include "daemon/http/server.h"

/* A new question takes the last answer away, so those who were woken for that go first. */
static bool may_ask(const struct http *http, enum subject subject)
{
	const struct inquiry *inquiry = &http->inquiries[subject];
	const struct client *client;

	TAILQ_FOREACH (client, &http->clients, link)
		if (client->state == CLIENT_RESUMED && client->request.subject == subject &&
		    client->request.answer_needed > 0)
			return false;
	return inquiry->asked == inquiry->answered;
}

static void ask(struct http *http, enum subject subject)
{
	http->inquiries[subject].asked++;
	http->inquiries[subject].wanted_again = false;
	http->backend.ask(http->backend.data, subject);
}

bool inquiry_is_answered(struct client *client, enum subject subject)
{
	struct inquiry *inquiry = &client->http->inquiries[subject];

	if (client->request.answer_needed == 0) {
		if (!inquiry->asked_in_this_pass && may_ask(client->http, subject)) {
			inquiry->asked_in_this_pass = true;
			ask(client->http, subject);
		}
		inquiry->wanted_again = !inquiry->asked_in_this_pass;
		client->request.subject = subject;
		client->request.answer_needed = inquiry->asked + inquiry->wanted_again;
	}
	return inquiry->answered >= client->request.answer_needed;
}

void inquiry_end(struct http *http, enum subject subject)
{
	struct inquiry *inquiry = &http->inquiries[subject];
	struct client *client;

	inquiry->answered++;
	TAILQ_FOREACH (client, &http->clients, link)
		if (client->state == CLIENT_AWAITS_ANSWER && client->request.subject == subject &&
		    client->request.answer_needed <= inquiry->answered)
			client_resume(client);
	if (inquiry->wanted_again)
		http_pass_soon(http);
}

void inquiries_tend(struct http *http)
{
	for (enum subject subject = 0; subject < N_SUBJECTS; subject++) {
		http->inquiries[subject].asked_in_this_pass = false;
		if (http->inquiries[subject].wanted_again && may_ask(http, subject))
			ask(http, subject);
	}
}
