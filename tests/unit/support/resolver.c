#include "tests/unit/support/resolver.h"

#include "lib/host/detect.h"
#include <stdio.h>

struct resolver *resolver_new(struct sim *sim, const char *model)
{
	struct resolver *resolver = calloc(1, sizeof(*resolver));

	ck_assert_ptr_nonnull(resolver);
	resolver->sim = sim ? sim : sim_new("0");
	snprintf(resolver->directory, sizeof(resolver->directory), "%s/events",
		 resolver->sim->root);
	resolver->directories[0] = resolver->directory;
	ck_assert_msg(host_new(&resolver->sim->kernel, model, NULL, &resolver->host,
			       &resolver->error) == 0,
		      "%s", resolver->error.text);
	ck_assert_int_eq(catalog_new(resolver->host, resolver->directories, 1, &resolver->catalog),
			 0);
	return resolver;
}

void resolver_free(struct resolver *resolver)
{
	arena_release(&resolver->arena);
	catalog_free(resolver->catalog);
	host_free(resolver->host);
	sim_free(resolver->sim);
	free(resolver);
}

struct resolution resolved(struct resolver *resolver, const char *spelling)
{
	struct resolution resolution;
	const int r =
		catalog_resolve(resolver->catalog, &(struct event_request){.spelling = spelling},
				&resolver->arena, &resolution, &resolver->error);

	ck_assert_msg(r == 0, "%s: %s", spelling, resolver->error.text);
	return resolution;
}

const struct encoding *encoded(struct resolver *resolver, const char *spelling)
{
	const struct resolution resolution = resolved(resolver, spelling);

	ck_assert_msg(resolution.reason == REASON_NONE, "%s: %s", spelling, resolution.detail);
	ck_assert_uint_eq(resolution.n_routes, 1);
	return &resolution.routes[0].encodings[0];
}

const char *unavailable(struct resolver *resolver, const char *spelling, enum reason reason)
{
	const struct resolution resolution = resolved(resolver, spelling);

	ck_assert_msg(resolution.reason == reason, "%s is '%s', not '%s': %s", spelling,
		      reason_name(resolution.reason), reason_name(reason),
		      resolution.detail ? resolution.detail : "");
	for (size_t i = 0; i < resolution.n_routes; i++)
		ck_assert_uint_eq(resolution.routes[i].n_encodings, 0);
	ck_assert_ptr_nonnull(resolution.stem);
	return resolution.detail;
}

const char *refused(struct resolver *resolver, struct event_request request)
{
	struct resolution resolution;
	const int r = catalog_resolve(resolver->catalog, &request, &resolver->arena, &resolution,
				      &resolver->error);

	ck_assert_msg(r == -EINVAL, "%s gave %d", request.spelling, r);
	return resolver->error.text;
}

const char *typo_of(struct resolver *resolver, const char *spelling)
{
	struct nearest nearest;
	const int r = catalog_is_typo(resolver->catalog, spelling, &nearest);

	ck_assert_int_ge(r, 0);
	return r ? arena_strdup(&resolver->arena, nearest.name) : NULL;
}
