#include "lib/cpu/products.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/macros.h"

/* A generation's name covers all its parts, and its server stands for it. */
/* clang-format off */
const struct cpu_product cpu_products[] = {
	{"pentium4 netburst", "Intel Pentium 4", "GenuineIntel-15-4", "tag:pentium4"},
	{"core2", "Intel Core 2", "GenuineIntel-6-17", "tag:core2"},
	{"nehalem", "Intel Nehalem", "GenuineIntel-6-1A", "tag:nehalem"},
	{"westmere", "Intel Westmere", "GenuineIntel-6-2C", "tag:westmere"},
	{"sandybridge", "Intel Sandy Bridge", "GenuineIntel-6-2D", "tag:sandy_bridge"},
	{"sandybridgex sandybridgeep jaketown", "Intel Sandy Bridge-EP (Xeon E5)",
	 "GenuineIntel-6-2D", "GenuineIntel-6-2D"},
	{"ivybridge", "Intel Ivy Bridge", "GenuineIntel-6-3E", "tag:ivy_bridge"},
	{"ivybridgex ivybridgeep ivytown", "Intel Ivy Bridge-EP (Xeon E5 v2)",
	 "GenuineIntel-6-3E", "GenuineIntel-6-3E"},
	{"haswell", "Intel Haswell", "GenuineIntel-6-3F", "tag:haswell"},
	{"haswellx haswellep", "Intel Haswell-EP (Xeon E5 v3)",
	 "GenuineIntel-6-3F", "GenuineIntel-6-3F"},
	{"broadwell", "Intel Broadwell", "GenuineIntel-6-4F", "tag:broadwell"},
	{"broadwellx broadwellep", "Intel Broadwell-EP (Xeon E5 v4)",
	 "GenuineIntel-6-4F", "GenuineIntel-6-4F"},
	{"skylake", "Intel Skylake",
	 "GenuineIntel-6-55-4", "GenuineIntel-6-4E GenuineIntel-6-5E GenuineIntel-6-55-[0-4]"},
	{"skylakex skylakesp skylakeserver skx", "Intel Skylake-SP (1st generation Xeon Scalable)",
	 "GenuineIntel-6-55-4", "GenuineIntel-6-55-[0-4]"},
	{"skylakeclient", "Intel Skylake, Kaby Lake, Coffee Lake and Comet Lake (Core)",
	 "GenuineIntel-6-5E", "tag:skylake_client"},
	{"cascadelake cascadelakex clx", "Intel Cascade Lake (2nd generation Xeon Scalable)",
	 "GenuineIntel-6-55-7", "GenuineIntel-6-55-[5-7]"},
	{"cooperlake", "Intel Cooper Lake (3rd generation Xeon Scalable)",
	 "GenuineIntel-6-55-B", "GenuineIntel-6-55-[AB]"},
	{"icelake", "Intel Ice Lake",
	 "GenuineIntel-6-6A", "GenuineIntel-6-6[AC] GenuineIntel-6-7[DE]"},
	{"icelakex icelakesp icelakeserver icx", "Intel Ice Lake-SP (3rd generation Xeon Scalable)",
	 "GenuineIntel-6-6A", "GenuineIntel-6-6[AC]"},
	{"icelakeclient", "Intel Ice Lake (Core)", "GenuineIntel-6-7E", "GenuineIntel-6-7[DE]"},
	{"tigerlake", "Intel Tiger Lake", "GenuineIntel-6-8C", "GenuineIntel-6-8[CD]"},
	{"rocketlake", "Intel Rocket Lake", "GenuineIntel-6-A7", "GenuineIntel-6-A7"},
	{"sapphirerapids spr", "Intel Sapphire Rapids (4th generation Xeon Scalable)",
	 "GenuineIntel-6-8F", "GenuineIntel-6-8F"},
	{"emeraldrapids emr", "Intel Emerald Rapids (5th generation Xeon Scalable)",
	 "GenuineIntel-6-CF", "GenuineIntel-6-CF"},
	{"graniterapids gnr", "Intel Granite Rapids (Xeon 6 with P-cores)",
	 "GenuineIntel-6-AD", "GenuineIntel-6-A[DE]"},
	{"diamondrapids dmr", "Intel Diamond Rapids", "GenuineIntel-19-1", "tag:diamond_rapids"},
	{"snowridge snowridgex", "Intel Snow Ridge", "GenuineIntel-6-86", "GenuineIntel-6-86"},
	{"elkhartlake", "Intel Elkhart Lake", "GenuineIntel-6-96", "GenuineIntel-6-96"},
	{"grandridge", "Intel Grand Ridge", "GenuineIntel-6-B6", "GenuineIntel-6-B6"},
	{"sierraforest srf", "Intel Sierra Forest (Xeon 6 with E-cores)",
	 "GenuineIntel-6-AF", "GenuineIntel-6-AF"},
	{"clearwaterforest cwf", "Intel Clearwater Forest",
	 "GenuineIntel-6-DD", "GenuineIntel-6-DD"},
	{"alderlake", "Intel Alder Lake", "GenuineIntel-6-97", "GenuineIntel-6-9[7A]"},
	{"alderlaken", "Intel Alder Lake-N", "GenuineIntel-6-BE", "GenuineIntel-6-BE"},
	{"raptorlake", "Intel Raptor Lake", "GenuineIntel-6-B7", "GenuineIntel-6-B[7AF]"},
	{"meteorlake", "Intel Meteor Lake", "GenuineIntel-6-AA", "GenuineIntel-6-A[AC]"},
	{"lunarlake", "Intel Lunar Lake", "GenuineIntel-6-BD", "GenuineIntel-6-BD"},
	{"arrowlake", "Intel Arrow Lake",
	 "GenuineIntel-6-C6", "GenuineIntel-6-B5 GenuineIntel-6-C[56]"},
	{"pantherlake", "Intel Panther Lake",
	 "GenuineIntel-6-CC", "GenuineIntel-6-CC GenuineIntel-6-E5"},
	{"novalake", "Intel Nova Lake", "GenuineIntel-18-1", "tag:nova_lake"},

	{"zen1 amdzen1 znver1", "AMD Zen 1 and Zen+",
	 "AuthenticAMD-23-1", "AuthenticAMD-23-? AuthenticAMD-23-[125]?"},
	{"naples", "AMD Naples (EPYC 7001)", "AuthenticAMD-23-1", "AuthenticAMD-23-1"},
	{"zen2 amdzen2 znver2", "AMD Zen 2", "AuthenticAMD-23-31", "tag:zen2"},
	{"rome", "AMD Rome (EPYC 7002)", "AuthenticAMD-23-31", "AuthenticAMD-23-3[01]"},
	{"zen3 amdzen3 znver3", "AMD Zen 3", "AuthenticAMD-25-1", "tag:zen3"},
	{"milan", "AMD Milan (EPYC 7003)", "AuthenticAMD-25-1", "AuthenticAMD-25-[01]"},
	{"zen4 amdzen4 znver4", "AMD Zen 4", "AuthenticAMD-25-11", "tag:zen4"},
	{"genoa", "AMD Genoa (EPYC 9004)", "AuthenticAMD-25-11", "AuthenticAMD-25-1[01]"},
	{"bergamo siena", "AMD Bergamo and Siena (EPYC 97x4 and 8004)",
	 "AuthenticAMD-25-A0", "AuthenticAMD-25-A?"},
	{"zen5 amdzen5 znver5", "AMD Zen 5", "AuthenticAMD-26-2", "tag:zen5"},
	{"turin", "AMD Turin (EPYC 9005)",
	 "AuthenticAMD-26-2", "AuthenticAMD-26-[0-2] AuthenticAMD-26-1[01]"},
	{"zen6 amdzen6 znver6", "AMD Zen 6", "AuthenticAMD-26-50", "tag:zen6"},
	{"hygon", "Hygon", "HygonGenuine-24-0", "HygonGenuine-*"},

	{"neoversen1 graviton2 altra", "Arm Neoverse N1 (Graviton 2, Ampere Altra)",
	 "0x413fd0c1", "tag:neoverse_n1"},
	{"neoversev1 graviton3", "Arm Neoverse V1 (Graviton 3)", "0x411fd401", "tag:neoverse_v1"},
	{"neoversen2 yitian710", "Arm Neoverse N2 (Yitian 710)", "0x410fd490", "tag:neoverse_n2"},
	{"cobalt100", "Microsoft Cobalt 100", "0x6d0fd490", "0x6d0fd490"},
	{"neoversev2 graviton4 grace", "Arm Neoverse V2 (Graviton 4, NVIDIA Grace)",
	 "0x410fd4f1", "tag:neoverse_v2"},
	{"neoversen3", "Arm Neoverse N3", "0x410fd8e0", "tag:neoverse_n3"},
	{"neoversev3", "Arm Neoverse V3", "0x410fd840", "tag:neoverse_v3"},
	{"ampereone", "AmpereOne", "0xc00fac30", "tag:ampere_one"},
	{"a64fx", "Fujitsu A64FX", "0x461f0010", "0x460f0010"},
};
/* clang-format on */

const size_t n_cpu_products = ARRAY_SIZE(cpu_products);

bool cpu_product_next_word(const char **list, char word[PRODUCT_WORD_SIZE])
{
	const size_t length = strcspn(*list, " ");

	snprintf(word, PRODUCT_WORD_SIZE, "%.*s", (int)length, *list);
	*list += length + ((*list)[length] == ' ');
	return length > 0;
}

/* False if nothing is left of the text, or too much for any name. */
static bool fold_name(const char *text, char word[PRODUCT_WORD_SIZE])
{
	size_t length = 0;

	for (; *text && length < PRODUCT_WORD_SIZE - 1; text++)
		if (!strchr(" -_", *text))
			word[length++] = (char)tolower((unsigned char)*text);
	word[length] = '\0';
	return length > 0 && !*text;
}

static bool lists(const char *list, const char *word)
{
	const size_t length = strlen(word);

	for (const char *at = list; (at = strstr(at, word)); at++)
		if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
			return true;
	return false;
}

const struct cpu_product *cpu_product_find(const char *name)
{
	char word[PRODUCT_WORD_SIZE];

	if (!fold_name(name, word))
		return NULL;
	for (size_t i = 0; i < n_cpu_products; i++)
		if (lists(cpu_products[i].names, word))
			return &cpu_products[i];
	return NULL;
}

void cpu_products_offer(struct nearest *nearest)
{
	char word[PRODUCT_WORD_SIZE];

	for (size_t i = 0; i < n_cpu_products; i++)
		for (const char *names = cpu_products[i].names;
		     cpu_product_next_word(&names, word);)
			nearest_offer(nearest, word);
}
