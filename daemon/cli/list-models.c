#include "daemon/cli/list-models.h"

#include "daemon/cli/describe.h"
#include "daemon/cli/list-print.h"
#include "lib/cpu/cpuid.h"
#include "lib/cpu/products.h"

static bool is_wanted(const struct cpu_product *product, const char *pattern)
{
	char name[PRODUCT_WORD_SIZE];

	for (const char *names = product->names; cpu_product_next_word(&names, name);)
		if (list_matches(pattern, name))
			return true;
	return list_matches(pattern, product->title) || list_matches(pattern, product->model);
}

static json_t *describe_product(const struct cpu_product *product, const struct cpu_identity *cpu)
{
	const char *aliases = product->names;
	char name[PRODUCT_WORD_SIZE];

	cpu_product_next_word(&aliases, name);
	return json_pack("{s:s, s:s, s:s, s:s, s:o, s:s, s:b}", "name", name, "kind", "model",
			 "source", "model", "description", product->title, "aliases",
			 describe_words(aliases, " "), "model", product->model, "matches",
			 cpu_matches(cpu, name));
}

int list_models(const struct cpu_identity *cpu, const char *pattern, json_t *entries)
{
	for (size_t i = 0; i < n_cpu_products; i++)
		if (is_wanted(&cpu_products[i], pattern) &&
		    json_array_append_new(entries, describe_product(&cpu_products[i], cpu)) < 0)
			return -ENOMEM;
	return 0;
}
