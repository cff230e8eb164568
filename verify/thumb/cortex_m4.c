/* The Cortex-M4's prices, with zero wait states. An instruction that `it` skips reaches no hook,
 * so its cycle goes to the instruction before it. */
#include "thumb_driver.h"

static uc_err open_engine(uc_engine **engine) { return open_thumb(engine, UC_CPU_ARM_CORTEX_M4); }

static int is_wide(uint32_t opcode) { return (opcode & 0xFFFF) >= 0xE800; }

static int is_single_access(uint32_t opcode)
{
    return ((opcode & 0xFFFF) >= 0x4800 && (opcode & 0xFFFF) < 0xA000) || (opcode & 0xFE00) == 0xF800;
}

static int is_single_load(uint32_t opcode)
{
    if (is_wide(opcode))
        return (opcode & 0xFE10) == 0xF810;
    return is_single_access(opcode) && ((opcode & 0x800) || (opcode & 0xFE00) == 0x5600);
}

static int is_pair(uint32_t opcode) { return (opcode & 0xFE40) == 0xE840 && (opcode & 0x120); }

/* The registers of ldm, stm, push and pop. */
static uint32_t listed(uint32_t opcode)
{
    if ((opcode & 0xFE40) == 0xE800)
        return opcode >> 16;
    if ((opcode & 0xF600) == 0xB400)
        return opcode & 0x1FF;
    return (opcode & 0xF000) == 0xC000 ? opcode & 0xFF : 0;
}

static int is_push(uint32_t opcode)
{
    return (opcode & 0xFE00) == 0xB400           /* push */
           || (opcode & 0xFFFF) == 0xE92D        /* stmdb sp! */
           || (opcode & 0xFFFF) == 0xE96D        /* strd [sp, #-n]! */
           || (opcode & 0xF00FFFF) == 0xD00F84D; /* str [sp, #-n]! */
}

/* The second half has the offset, or the register that holds it. */
static struct access single_access(uint32_t first, uint32_t second, uint32_t pc)
{
    uint32_t size = 1u << (first >> 5 & 3), base = first & 15;
    uint32_t twelve = second & 0xFFF, eight = second & 0xFF;
    if (size < 4 && first & 0x10 && second >> 12 == 15) /* pld, pli */
        return (struct access){0};
    if (base == 15)
        return from_base(1, size, NO_REGISTER, literal_base(pc) + (first & 0x80 ? twelve : -twelve));
    if (first & 0x80)
        return from_base(1, size, base, twelve);
    if (second & 0x800)
        return from_base(1, size, base, !(second & 0x400) ? 0 : second & 0x200 ? eight : -eight);
    return indexed(size, base, second & 15, second >> 4 & 3);
}

static struct access access_of(uint32_t opcode, uint32_t pc)
{
    uint32_t first = opcode & 0xFFFF, second = opcode >> 16, base = first & 15, start = 0;
    uint32_t count = (uint32_t)__builtin_popcount(second), words = second & 0xFF;
    uint32_t offset = !(first & 0x100) ? 0 : first & 0x80 ? 4 * words : -4 * words;
    if (!is_wide(opcode))
        return short_access(opcode, pc);
    if (is_single_access(opcode))
        return single_access(first, second, pc);
    if (base == 15)
        base = NO_REGISTER, start = literal_base(pc);
    if ((first & 0xFE40) == 0xE800) /* ldm, stm */
        return from_base(count, 4, base, first & 0x100 ? -4 * count : 0);
    if (is_pair(opcode))
        return from_base(2, 4, base, start + offset);
    if ((first & 0xFFE0) == 0xE840) /* ldrex, strex */
        return from_base(1, 4, base, 4 * words);
    if ((first & 0xFFE0) == 0xE8C0) { /* their narrow forms, and tbb and tbh */
        uint32_t is_half = second >> 4 & 1;
        struct access table = indexed(1 + is_half, base, second & 15, is_half);
        table.offset = base == NO_REGISTER ? pc + 4 : 0;
        return second & 0x40 ? from_base(1, 1 + is_half, base, 0) : table;
    }
    if ((first & 0xFE00) == 0xEC00 && first & 0x180) { /* vldr and vstr; vldm and vstm */
        count = (first & 0x120) == 0x100 ? 1 + (second >> 8 & 1) : words;
        return from_base(count, 4, base, start + offset);
    }
    return (struct access){0};
}

static int may_move_sp(uint32_t opcode)
{
    if (is_wide(opcode))
        return (opcode & 15) == 13 || (opcode >> 24 & 15) == 13;
    return (opcode & 0xF000) == 0xB000 || (opcode & 0xFD87) == 0x4485;
}

static int always_jumps(uint32_t opcode)
{
    if (is_wide(opcode))
        return (opcode & 0x9000F800) == 0x9000F000     /* b, bl */
               || (opcode & 0x8000FE50) == 0x8000E810  /* ldm with pc */
               || (opcode & 0xF000FF70) == 0xF000F850; /* ldr pc */
    return (opcode & 0xF800) == 0xE000                 /* b */
           || (opcode & 0xFF00) == 0x4700              /* bx, blx */
           || (opcode & 0xFD87) == 0x4487              /* add pc, mov pc */
           || (opcode & 0xFF00) == 0xBD00;             /* pop with pc */
}

static int may_branch(uint32_t opcode)
{
    if (is_wide(opcode))
        return (opcode & 0x8000F800) == 0x8000F000 || (opcode & 0xFFF0) == 0xE8D0; /* and tbb */
    return (opcode & 0xF000) == 0xD000 || (opcode & 0xF500) == 0xB100;             /* and cbz */
}

static int multiplies(uint32_t opcode)
{
    return (opcode & 0xFF00) == 0xFB00 || (opcode & 0xFFC0) == 0x4340;
}

static struct price price_of(uint32_t opcode, uint32_t advance, uint32_t before)
{
    uint32_t size = is_wide(opcode) ? 4 : 2;
    uint32_t jumped = always_jumps(opcode) || (may_branch(opcode) && advance != size);
    uint32_t cycles = 1 + (uint32_t)__builtin_popcount(listed(opcode)) + 2 * is_pair(opcode);
    cycles += is_single_load(opcode) && !is_single_load(before);
    /* Skipped instructions, as if all were short: never too few. */
    cycles += jumped ? 2 : (advance - size) / 2;
    return (struct price){cycles, jumped, multiplies(opcode)};
}
