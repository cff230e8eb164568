/* The Cortex-M0's prices: zero wait states, and the one-cycle multiplier. */
#include "thumb_driver.h"

static uc_err open_engine(uc_engine **engine) { return open_thumb(engine, UC_CPU_ARM_CORTEX_M0); }

static int is_push(uint32_t opcode) { return (opcode & 0xFE00) == 0xB400; }

static int is_multiple(uint32_t opcode) { return (opcode & 0xF000) == 0xC000; } /* ldm, stm */

static int is_single_access(uint16_t opcode) { return opcode >= 0x4800 && opcode < 0xA000; }

static struct access access_of(uint32_t opcode, uint32_t pc) { return short_access(opcode, pc); }

static int may_move_sp(uint32_t opcode)
{
    return (opcode & 0xF000) == 0xB000 || (opcode & 0xFD87) == 0x4485;
}

static int always_jumps(uint32_t opcode)
{
    return (opcode & 0xF800) == 0xE000     /* b */
           || (opcode & 0xFF00) == 0x4700  /* bx, blx */
           || (opcode & 0xFD87) == 0x4487  /* add pc, mov pc */
           || (opcode & 0xFF00) == 0xBD00  /* pop with pc */
           || (opcode & 0xF800) == 0xF000; /* bl */
}

/* The price, less the two cycles that any jump adds. */
static uint32_t base_cycles(uint32_t opcode)
{
    if ((opcode & 0xF600) == 0xB400) /* push, pop */
        return 1 + (uint32_t)__builtin_popcount(opcode & 0x1FF);
    if (is_multiple(opcode))
        return 1 + (uint32_t)__builtin_popcount(opcode & 0xFF);
    if (is_single_access(opcode))
        return 2;
    return (opcode & 0xF800) == 0xF000 ? 2 : 1;
}

static struct price price_of(uint32_t opcode, uint32_t advance, uint32_t before)
{
    uint32_t jumped = always_jumps(opcode) || advance != 2;
    (void)before;
    return (struct price){base_cycles(opcode) + 2 * jumped, jumped, (opcode & 0xFFC0) == 0x4340};
}
