/* What the Thumb cores share of a driver for Unicorn. */
#include "unicorn_driver.h"

static int unicorn_register(int number)
{
    switch (number) {
    case 13:
    case REGISTER_SP:
        return UC_ARM_REG_SP;
    case 14:
        return UC_ARM_REG_LR;
    case 15:
    case REGISTER_PC:
        return UC_ARM_REG_PC;
    case REGISTER_FLAGS:
        return UC_ARM_REG_APSR_NZCV;
    default:
        return UC_ARM_REG_R0 + number;
    }
}

static uint32_t code_address(uint32_t address) { return address | 1; } /* in Thumb state */

static struct access indexed(uint32_t size, uint32_t base, uint32_t index, uint32_t shift)
{
    return (struct access){1, (uint8_t)size, (uint8_t)base, (uint8_t)index, (uint8_t)shift, 0};
}

static uint32_t literal_base(uint32_t pc) { return (pc + 4) & ~3u; }

/* Of the 16-bit instructions. */
static struct access short_access(uint32_t opcode, uint32_t pc)
{
    static const uint8_t sizes[] = {4, 2, 1, 1, 4, 2, 1, 2};
    uint32_t base = opcode >> 3 & 7, five = opcode >> 6 & 31, eight = opcode & 0xFF;
    uint32_t stacked = (uint32_t)__builtin_popcount(opcode & 0x1FF);
    if ((opcode & 0xF800) == 0x4800)
        return from_base(1, 4, NO_REGISTER, literal_base(pc) + 4 * eight);
    if ((opcode & 0xF600) == 0xB400) /* pop, push */
        return from_base(stacked, 4, 13, opcode & 0x800 ? 0 : -4 * stacked);
    switch (opcode >> 12 & 15) {
    case 0x5:
        return indexed(sizes[opcode >> 9 & 7], base, five & 7, 0);
    case 0x6:
        return from_base(1, 4, base, 4 * five);
    case 0x7:
        return from_base(1, 1, base, five);
    case 0x8:
        return from_base(1, 2, base, 2 * five);
    case 0x9:
        return from_base(1, 4, 13, 4 * eight);
    case 0xC: /* ldm, stm */
        return from_base((uint32_t)__builtin_popcount(eight), 4, opcode >> 8 & 7, 0);
    default:
        return (struct access){0};
    }
}

static uc_err open_thumb(uc_engine **engine, int model)
{
    uc_err error = uc_open(UC_ARCH_ARM, UC_MODE_THUMB, engine);
    return error ? error : uc_ctl_set_cpu_model(*engine, model);
}
