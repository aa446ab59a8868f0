/* Arm's common events: the numbers that mean the same on every core that has them. */
#include "lib/host/pmu-arm.h"

const struct arm_event arm_events[] = {
	{"l1i_cache_refill", 0x0001},
	{"l1i_tlb_refill", 0x0002},
	{"l1d_cache_refill", 0x0003},
	{"l1d_cache", 0x0004},
	{"l1d_tlb_refill", 0x0005},
	{"ld_retired", 0x0006},
	{"st_retired", 0x0007},
	{"inst_retired", 0x0008},
	{"exc_taken", 0x0009},
	{"exc_return", 0x000a},
	{"cid_write_retired", 0x000b},
	{"pc_write_retired", 0x000c},
	{"br_immed_retired", 0x000d},
	{"br_return_retired", 0x000e},
	{"unaligned_ldst_retired", 0x000f},
	{"br_mis_pred", 0x0010},
	{"cpu_cycles", 0x0011},
	{"br_pred", 0x0012},
	{"mem_access", 0x0013},
	{"l1i_cache", 0x0014},
	{"l1d_cache_wb", 0x0015},
	{"l2d_cache", 0x0016},
	{"l2d_cache_refill", 0x0017},
	{"l2d_cache_wb", 0x0018},
	{"bus_access", 0x0019},
	{"memory_error", 0x001a},
	{"inst_spec", 0x001b},
	{"ttbr_write_retired", 0x001c},
	{"bus_cycles", 0x001d},
	{"l1d_cache_allocate", 0x001f},
	{"l2d_cache_allocate", 0x0020},
	{"br_retired", 0x0021},
	{"br_mis_pred_retired", 0x0022},
	{"stall_frontend", 0x0023},
	{"stall_backend", 0x0024},
	{"l1d_tlb", 0x0025},
	{"l1i_tlb", 0x0026},
	{"l2i_cache", 0x0027},
	{"l2i_cache_refill", 0x0028},
	{"l3d_cache_allocate", 0x0029},
	{"l3d_cache_refill", 0x002a},
	{"l3d_cache", 0x002b},
	{"l3d_cache_wb", 0x002c},
	{"l2d_tlb_refill", 0x002d},
	{"l2i_tlb_refill", 0x002e},
	{"l2d_tlb", 0x002f},
	{"l2i_tlb", 0x0030},
	{"remote_access", 0x0031},
	{"ll_cache", 0x0032},
	{"ll_cache_miss", 0x0033},
	{"dtlb_walk", 0x0034},
	{"itlb_walk", 0x0035},
	{"ll_cache_rd", 0x0036},
	{"ll_cache_miss_rd", 0x0037},
	{"remote_access_rd", 0x0038},
	{"l1d_cache_lmiss_rd", 0x0039},
	{"op_retired", 0x003a},
	{"op_spec", 0x003b},
	{"stall", 0x003c},
	{"stall_slot_backend", 0x003d},
	{"stall_slot_frontend", 0x003e},
	{"stall_slot", 0x003f},
	{"sample_pop", 0x4000},
	{"sample_feed", 0x4001},
	{"sample_filtrate", 0x4002},
	{"sample_collision", 0x4003},
	{"cnt_cycles", 0x4004},
	{"stall_backend_mem", 0x4005},
	{"l1i_cache_lmiss", 0x4006},
	{"l2d_cache_lmiss_rd", 0x4009},
	{"l2i_cache_lmiss", 0x400a},
	{"l3d_cache_lmiss_rd", 0x400b},
	{"trb_wrap", 0x400c},
	{"trb_trig", 0x400e},
	{"trcextout0", 0x4010},
	{"trcextout1", 0x4011},
	{"trcextout2", 0x4012},
	{"trcextout3", 0x4013},
	{"cti_trigout4", 0x4018},
	{"cti_trigout5", 0x4019},
	{"cti_trigout6", 0x401a},
	{"cti_trigout7", 0x401b},
	{"ldst_align_lat", 0x4020},
	{"ld_align_lat", 0x4021},
	{"st_align_lat", 0x4022},
	{"mem_access_checked", 0x4024},
	{"mem_access_checked_rd", 0x4025},
	{"mem_access_checked_wr", 0x4026},
};

const size_t n_arm_events = ARRAY_SIZE(arm_events);

bool arm_event_assumed(uint64_t midr, unsigned number)
{
	/* A bit for each of the events from 0 and from 0x4000, by implementer and part. */
	static const struct {
		uint32_t part;
		uint64_t events[2];
	} cores[] = {
		{0x4100d0c0, {0x00f2ae7f3fff0f3f, 0xf}},          /* Neoverse N1 */
		{0x4100d400, {0xfef2ae7f3fff0f3f, 0xa7f}},        /* Neoverse V1 */
		{0x4100d490, {0xfef2ae7f3fff0f3f, 0x770f0f1a7f}}, /* Neoverse N2 */
		{0x4100d4f0, {0xfef2ae7f3fff0f3f, 0x770f0f1a7f}}, /* Neoverse V2 */
		{0x4100d070, {0x3fff0f3f, 0}},                    /* Cortex-A57 */
		{0x4100d080, {0x3fff0f3f, 0}},                    /* Cortex-A72 */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		if (cores[i].part == (midr & 0xff00fff0))
			return cores[i].events[number >= 0x4000] >> (number & 63) & 1;
	}
	return true;
}
