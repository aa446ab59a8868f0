/* A group's `counters`: weighted sums or other formulas, in variants for different CPUs. */

#include <string.h>

#include "daemon/config/loader.h"

enum {
	MAX_VARIANTS = 32,
};

enum {
	KEY_SUM,
	KEY_EVENT,
	KEY_FORMULA,
	KEY_EVENTS,
	KEY_TAKE_TURNS,
	KEY_WHEN,
	KEY_PMU,
	KEY_SMT,
	KEY_SCOPE,
	KEY_UNIT,
	KEY_HELP,
	KEY_OTHERWISE,
	KEY_VARIANTS,
	N_KEYS,
};

static const char *const keys[N_KEYS] = {
	[KEY_SUM] = "sum",
	[KEY_EVENT] = "event",
	[KEY_FORMULA] = "formula",
	[KEY_EVENTS] = "events",
	[KEY_TAKE_TURNS] = "take_turns",
	[KEY_WHEN] = "when",
	[KEY_PMU] = "pmu",
	[KEY_SMT] = "smt",
	[KEY_SCOPE] = "scope",
	[KEY_OTHERWISE] = "otherwise",
	[KEY_UNIT] = "unit",
	[KEY_HELP] = "help",
	[KEY_VARIANTS] = "variants",
};

static bool is_sum_of_stems(const struct config_variant *variant, double *weights)
{
	for (size_t i = 0; i < variant->formula->n_terms; i++)
		if (!formula_is_word(variant->formula->terms[i]))
			return false;
	return variant->n_events == 0 && !variant->take_turns &&
	       formula_weights(variant->formula, weights);
}

static const struct config_event *find_named_event(const struct config_variant *variant,
						   const char *name)
{
	for (size_t i = 0; i < variant->n_events; i++)
		if (strcmp(variant->events[i].name, name) == 0)
			return &variant->events[i];
	return NULL;
}

/* A formula that only adds up its named events is such a sum, which costs less to follow. */
static int turn_into_sum(struct loader *loader, struct config_variant *variant)
{
	const struct formula *formula = variant->formula;
	double weights[FORMULA_MAX_TERMS];

	for (size_t i = 0; i < formula->n_terms; i++)
		if (!find_named_event(variant, formula->terms[i]))
			return 0;
	if (variant->take_turns || !formula_weights(formula, weights))
		return 0;

	struct config_term *terms = LOADER_NEW(loader, struct config_term, formula->n_terms);
	if (!terms)
		return -ENOMEM;
	for (size_t i = 0; i < formula->n_terms; i++) {
		terms[i] = find_named_event(variant, formula->terms[i])->term;
		terms[i].weight = weights[i];
		terms[i].in_formula = true;
	}
	variant->terms = terms;
	variant->n_terms = formula->n_terms;
	variant->formula = NULL;
	return 0;
}

static int read_counter_formula(struct loader *loader, const struct yaml_field *field,
				struct config_variant *variant)
{
	struct formula *formula = LOADER_NEW(loader, struct formula, 1);
	double weights[FORMULA_MAX_TERMS];

	const int r = formula ? read_formula(loader, field, formula) : -ENOMEM;
	if (r < 0)
		return r;
	if (formula->n_terms == 0)
		return config_fail(loader->error, &field->value->origin,
				   "the formula of a counter needs an event");
	variant->formula = formula;
	variant->origin = loader_origin(loader, field->value);
	if (!is_sum_of_stems(variant, weights))
		return turn_into_sum(loader, variant);

	struct config_term *terms = LOADER_NEW(loader, struct config_term, formula->n_terms);
	if (!terms)
		return -ENOMEM;
	for (size_t i = 0; i < formula->n_terms; i++)
		terms[i] = (struct config_term){
			.weight = weights[i],
			.stem = formula->terms[i],
			.origin = variant->origin,
		};
	variant->terms = terms;
	variant->n_terms = formula->n_terms;
	return 0;
}

static int read_named_events(struct loader *loader, const struct yaml_field *field,
			     struct config_variant *variant)
{
	const struct yaml_pair *pairs = NULL;
	int r = yaml_pairs(field, &pairs, &variant->n_events, loader->error);

	if (r < 0 || variant->n_events == 0)
		return r;
	if (variant->n_events > FORMULA_MAX_TERMS)
		return config_fail(loader->error, &field->value->origin,
				   "a formula uses at most %d events", FORMULA_MAX_TERMS);

	struct config_event *events = LOADER_NEW(loader, struct config_event, variant->n_events);
	if (!events)
		return -ENOMEM;
	for (size_t i = 0; i < variant->n_events && r == 0; i++) {
		const struct yaml_field name = {"a name", pairs[i].key, pairs[i].key};
		const struct yaml_field event = {"an event", pairs[i].key, pairs[i].value};

		events[i].term.weight = 1;
		events[i].term.origin = loader_origin(loader, pairs[i].value);
		r = read_name(loader, &name, &events[i].name)
			    ?: read_spelling(loader, &event, &events[i].term.spelling);
	}
	variant->events = events;
	return r;
}

static int read_sum_of_events(struct loader *loader, const struct yaml_pair *pairs, size_t count,
			      struct config_variant *variant)
{
	struct config_term *terms = LOADER_NEW(loader, struct config_term, count);
	int r = terms ? 0 : -ENOMEM;

	for (size_t i = 0; i < count && r == 0; i++) {
		const struct yaml_field event = {"an event", pairs[i].key, pairs[i].key};
		const struct yaml_field weight = {"a weight", pairs[i].key, pairs[i].value};

		terms[i].weight = 1;
		terms[i].origin = loader_origin(loader, pairs[i].key);
		r = read_spelling(loader, &event, &terms[i].spelling)
			    ?: yaml_number(&weight, &terms[i].weight, loader->error);
	}
	variant->terms = terms;
	variant->n_terms = count;
	return r;
}

static int check_weights(struct loader *loader, const struct config_variant *variant,
			 const struct origin *origin)
{
	bool rises = variant->n_terms == 0 && variant->formula;

	for (size_t i = 0; i < variant->n_terms; i++) {
		const struct config_term *term = &variant->terms[i];

		if (term->weight == 0)
			return config_fail(loader->error, origin,
					   "the weight of %s is 0: leave it out",
					   term->stem ? term->stem : term->spelling);
		rises |= term->weight > 0;
	}
	if (!rises)
		return config_fail(loader->error, origin,
				   "a counter never falls, so its sum needs a positive weight");
	return 0;
}

static int read_sum(struct loader *loader, const struct yaml_field *field,
		    struct config_variant *variant)
{
	const struct yaml_node *node = field->value;

	if (node->kind == NODE_MAPPING && node->count > FORMULA_MAX_TERMS)
		return config_fail(loader->error, &node->origin, "a sum has at most %d terms",
				   FORMULA_MAX_TERMS);

	const int r = node->kind == NODE_MAPPING
			      ? read_sum_of_events(loader, node->pairs, node->count, variant)
			      : read_counter_formula(loader, field, variant);
	return r ?: check_weights(loader, variant, &node->origin);
}

/* These keys describe the counter, whichever variant they are written in. */
static int read_description(struct loader *loader, const struct yaml_field *fields,
			    struct config_count *count)
{
	const char *unit = count->unit;
	const int r = read_name(loader, &fields[KEY_UNIT], &count->unit)
			      ?: read_help(loader, &fields[KEY_HELP], &count->help) ?: read_help(loader, &fields[KEY_OTHERWISE], &count->otherwise);

	if (r == 0 && unit && strcmp(unit, count->unit) != 0)
		return config_fail(loader->error, &fields[KEY_UNIT].value->origin,
				   "a counter has one unit, and this one's is already %s", unit);
	return r;
}

/* Sets *scope to NULL if there is such a key and it does not list that scope. */
static int read_scopes(struct loader *loader, const struct yaml_field *field,
		       const struct scope **scope)
{
	struct yaml_list list = {0};
	int r = yaml_list(field, &loader->scratch, &list, loader->error);
	bool listed = list.count == 0;

	for (size_t i = 0; i < list.count && r == 0; i++) {
		const struct scope *named = NULL;

		r = read_scope(loader, &list.items[i], &named);
		listed |= named == *scope;
	}
	if (!listed)
		*scope = NULL;
	return r;
}

static int read_conditions(struct loader *loader, const struct yaml_field *fields,
			   struct config_variant *variant, const struct scope **scope)
{
	bool smt = false;
	const int r = read_when(loader, &fields[KEY_WHEN], &variant->when)
		?: yaml_strings(&fields[KEY_PMU], loader->arena, &variant->pmus, loader->error)
		?: yaml_bool(&fields[KEY_SMT], &smt, loader->error)
		?: read_scopes(loader, &fields[KEY_SCOPE], scope);

	if (fields[KEY_SMT].value)
		variant->smt = smt ? SMT_ON : SMT_OFF;
	return r;
}

/* Sets *scope to NULL if the variant is for other scopes only. */
static int read_variant(struct loader *loader, const struct yaml_field *field,
			struct config_count *count, struct config_variant *variant,
			const struct scope **scope)
{
	const struct yaml_node *node = field->value;
	struct yaml_field fields[N_KEYS];

	if (node->kind != NODE_MAPPING)
		return read_sum(loader, field, variant);

	const int r = yaml_fields(node, "a variant", YAML_WORDS("key", keys), fields, loader->error)
		?: read_description(loader, fields, count)
		?: read_conditions(loader, fields, variant, scope);
	if (r < 0)
		return r;
	if (fields[KEY_VARIANTS].value ||
	    !fields[KEY_SUM].value + !fields[KEY_EVENT].value + !fields[KEY_FORMULA].value != 2)
		return config_fail(loader->error, &node->origin,
				   "a variant takes either sum or event or formula");
	if (fields[KEY_FORMULA].value)
		return read_named_events(loader, &fields[KEY_EVENTS], variant)
			?: yaml_bool(&fields[KEY_TAKE_TURNS], &variant->take_turns, loader->error)
			?: read_counter_formula(loader, &fields[KEY_FORMULA], variant)
			?: check_weights(loader, variant, &fields[KEY_FORMULA].value->origin);
	if (fields[KEY_EVENTS].value || fields[KEY_TAKE_TURNS].value)
		return config_fail(loader->error, &node->origin,
				   "events and take_turns go with formula");
	if (fields[KEY_SUM].value)
		return read_sum(loader, &fields[KEY_SUM], variant);
	return read_sum_of_events(loader, &(struct yaml_pair){fields[KEY_EVENT].value, NULL}, 1,
				  variant);
}

/* Steps from {unit, help, variants} to the variants. Any other form is left as it is. */
static int unwrap_variants(struct loader *loader, struct yaml_field *field,
			   struct config_count *count)
{
	struct yaml_field fields[N_KEYS];

	if (field->value->kind != NODE_MAPPING)
		return 0;

	const int r = yaml_fields(field->value, "a counter", YAML_WORDS("key", keys), fields,
				  loader->error);
	if (r < 0 || !fields[KEY_VARIANTS].value)
		return r;
	for (size_t key = 0; key < KEY_UNIT; key++)
		if (fields[key].value)
			return config_fail(loader->error, &fields[key].key->origin,
					   "%s belongs inside each of the variants", keys[key]);
	*field = fields[KEY_VARIANTS];
	return read_description(loader, fields, count);
}

static int read_counter(struct loader *loader, const struct yaml_pair *pair,
			const struct scope *scope, struct count_list *list)
{
	struct config_count count = {.origin = loader_origin(loader, pair->key)};
	struct yaml_field field = {pair->key->text, pair->key, pair->value};
	struct yaml_list entries = {0};

	int r = read_name(loader, &(struct yaml_field){"a name", pair->key, pair->key}, &count.as)
		?: unwrap_variants(loader, &field, &count)
		?: yaml_list(&field, &loader->scratch, &entries, loader->error);
	if (r < 0)
		return r;
	if (entries.count == 0 || entries.count > MAX_VARIANTS)
		return config_fail(loader->error, &pair->key->origin,
				   "the counter %s needs a sum, or from 1 to %d variants", count.as,
				   MAX_VARIANTS);

	struct config_variant *variants = LOADER_NEW(loader, struct config_variant, entries.count);
	if (!variants)
		return -ENOMEM;
	for (size_t i = 0; i < entries.count && r == 0; i++) {
		struct config_variant variant = {0};
		const struct scope *applies = scope;

		r = read_variant(loader, &entries.items[i], &count, &variant, &applies);
		if (applies)
			variants[count.n_variants++] = variant;
	}
	count.variants = variants;
	/* Some of a preset's counters mean nothing in some scopes, and are not missed there. */
	if (loader->preset_origin && count.n_variants == 0 && !count.otherwise)
		return r;
	return r ?: count_list_add(loader, list, &count);
}

int read_counters(struct loader *loader, const struct yaml_field *field, const struct scope *scope,
		  struct count_list *list)
{
	const struct yaml_pair *pairs = NULL;
	size_t count = 0;
	int r = yaml_pairs(field, &pairs, &count, loader->error);

	for (size_t i = 0; i < count && r == 0; i++)
		r = read_counter(loader, &pairs[i], scope, list);
	return r;
}
