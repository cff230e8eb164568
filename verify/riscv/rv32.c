/* RV32IMC's prices, simplified from Hazard3's: a cycle for each instruction, and one more for a
 * jump, a taken branch, or the use of a load's result by the very next instruction. */
#define ERASED 0xFF
#define IGNORES_ALIGNMENT /* Hazard3 and many other small cores trap a misaligned access */
#include "unicorn_driver.h"

enum { SP = 2 };
enum kind { OTHER, LOAD, STORE, JUMP, MULTIPLY };

/* Register 0 also stands for none. */
struct decoded {
    enum kind kind;
    uint32_t result, first, second;
};

static uc_err open_engine(uc_engine **engine)
{
    return uc_open(UC_ARCH_RISCV, UC_MODE_RISCV32, engine);
}

static int unicorn_register(int number)
{
    switch (number) {
    case REGISTER_SP:
        return UC_RISCV_REG_SP;
    case REGISTER_PC:
        return UC_RISCV_REG_PC;
    case REGISTER_FLAGS:
        return UC_RISCV_REG_X0; /* there are none */
    default:
        return UC_RISCV_REG_X0 + number;
    }
}

static uint32_t code_address(uint32_t address) { return address; }

static int is_long(uint32_t opcode) { return (opcode & 3) == 3; }

static struct decoded decode_long(uint32_t opcode)
{
    uint32_t d = opcode >> 7 & 31, a = opcode >> 15 & 31, b = opcode >> 20 & 31;
    switch (opcode & 0x7F) {
    case 0x03:
        return (struct decoded){LOAD, d, a, 0};
    case 0x13: /* with a constant */
        return (struct decoded){OTHER, d, a, 0};
    case 0x23:
        return (struct decoded){STORE, 0, a, b};
    case 0x33:
        return (struct decoded){opcode >> 25 == 1 ? MULTIPLY : OTHER, d, a, b};
    case 0x63: /* a branch */
        return (struct decoded){OTHER, 0, a, b};
    case 0x67:
        return (struct decoded){JUMP, d, a, 0};
    case 0x6F:
        return (struct decoded){JUMP, d, 0, 0};
    default:
        return (struct decoded){OTHER, d, 0, 0};
    }
}

static struct decoded decode_short(uint32_t opcode)
{
    uint32_t d = opcode >> 7 & 31, b = opcode >> 2 & 31, d3 = 8 + (d & 7), b3 = 8 + (b & 7);
    switch ((opcode & 3) << 4 | (opcode >> 13 & 7)) {
    case 0x00: /* c.addi4spn */
        return (struct decoded){OTHER, b3, SP, 0};
    case 0x02:
        return (struct decoded){LOAD, b3, d3, 0};
    case 0x06:
        return (struct decoded){STORE, 0, d3, b3};
    case 0x10: /* c.addi */
    case 0x20: /* c.slli */
        return (struct decoded){OTHER, d, d, 0};
    case 0x11: /* c.jal */
    case 0x15: /* c.j */
        return (struct decoded){JUMP, 0, 0, 0};
    case 0x14: /* shifts, logic and c.sub */
        return (struct decoded){OTHER, d3, d3, (opcode >> 10 & 3) == 3 ? b3 : 0};
    case 0x16: /* c.beqz */
    case 0x17: /* c.bnez */
        return (struct decoded){OTHER, 0, d3, 0};
    case 0x22:
        return (struct decoded){LOAD, d, SP, 0};
    case 0x24: /* c.jr and c.jalr; c.mv and c.add */
        return b ? (struct decoded){OTHER, d, opcode & 0x1000 ? d : 0, b}
                 : (struct decoded){JUMP, 0, d, 0};
    case 0x26:
        return (struct decoded){STORE, 0, SP, b};
    default: /* c.li, c.lui and c.addi16sp */
        return (struct decoded){OTHER, d, 0, 0};
    }
}

static struct decoded decode(uint32_t opcode)
{
    return is_long(opcode) ? decode_long(opcode) : decode_short(opcode);
}

static int is_push(uint32_t opcode) { return (void)opcode, 0; }

static int may_move_sp(uint32_t opcode) { return decode(opcode).result == SP; }

static struct access access_of(uint32_t opcode, uint32_t pc)
{
    struct decoded found = decode(opcode);
    uint32_t size = is_long(opcode) ? 1u << (opcode >> 12 & 3) : 4, offset;
    (void)pc;
    if ((opcode & 0x7F) == 0x2F) /* an atomic one */
        return from_base(1, size, opcode >> 15 & 31, 0);
    if (found.kind != LOAD && found.kind != STORE)
        return (struct access){0};
    if (is_long(opcode)) {
        offset = found.kind == LOAD ? opcode >> 20 : (opcode >> 20 & 0xFE0) | (opcode >> 7 & 31);
        offset = (offset ^ 0x800) - 0x800;
    } else if ((opcode & 3) == 0) { /* c.lw, c.sw */
        offset = (opcode >> 7 & 0x38) | (opcode >> 4 & 4) | (opcode << 1 & 0x40);
    } else if (found.kind == LOAD) { /* c.lwsp */
        offset = (opcode >> 7 & 0x20) | (opcode >> 2 & 0x1C) | (opcode << 4 & 0xC0);
    } else { /* c.swsp */
        offset = (opcode >> 7 & 0x3C) | (opcode >> 1 & 0xC0);
    }
    return from_base(1, size, found.first, offset);
}

static struct price price_of(uint32_t opcode, uint32_t advance, uint32_t before)
{
    struct decoded now = decode(opcode), last = decode(before);
    uint32_t jumped = now.kind == JUMP || advance != (is_long(opcode) ? 4u : 2u);
    uint32_t waited = last.kind == LOAD && last.result &&
                      (last.result == now.first || last.result == now.second);
    return (struct price){1 + jumped + waited, jumped, now.kind == MULTIPLY};
}
