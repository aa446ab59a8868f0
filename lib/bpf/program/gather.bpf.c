/* Runs in the kernel, on the CPU that the daemon names. It copies that CPU's counters to its sheet.
 */
#include "lib/bpf/program/prelude.h"
#include "lib/bpf/sheet.h"

MAP(pmcd_sheets, BPF_MAP_TYPE_ARRAY, sizeof(__u32), sizeof(struct sheet), BPF_F_MMAPABLE);
/* By CPU, then word. */
MAP(pmcd_gathered, BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(__u32), sizeof(__u32), 0);
MAP(pmcd_meter, BPF_MAP_TYPE_PROG_ARRAY, sizeof(__u32), sizeof(__u32), 0);

static __always_inline void read_word(struct sheet *sheet, __u32 first, __u32 word)
{
	struct bpf_perf_event_value value;

	if (bpf_perf_event_read_value(&pmcd_gathered, first + word, &value, sizeof(value)) != 0)
		value.counter = WORD_UNREAD;
	sheet->words[word] = value.counter;
	if (sheet->roles[word] & WORD_LEADS) {
		sheet->words[word - 2] = value.enabled;
		sheet->words[word - 1] = value.running;
	}
}

SEC("raw_tp") int pmcd_gather(__u64 *arguments)
{
	const __u32 zero = 0;
	const __u32 cpu = bpf_get_smp_processor_id();
	const struct sheet *first = bpf_map_lookup_elem(&pmcd_sheets, &zero);
	struct sheet *sheet = bpf_map_lookup_elem(&pmcd_sheets, &cpu);

	if (first && sheet) {
		const __u32 asked = first->with_resting ? WORD_COUNTS : WORD_COUNTS | WORD_RESTS;

		sheet->read_at = bpf_ktime_get_ns();
		if (asked == WORD_COUNTS)
			sheet->resting_read_at = sheet->read_at;
		for (__u32 word = 2; word < SHEET_WORDS && word < sheet->n_words; word++)
			if ((sheet->roles[word] & asked) == WORD_COUNTS)
				read_word(sheet, cpu * SHEET_WORDS, word);
	}
	if (arguments[0] == GATHER_ONLY)
		return 0;
	bpf_tail_call(arguments, &pmcd_meter, 0);
	return GATHER_FOUND_NO_METER;
}
