/* Runs stretches of the commonest instructions on simavr's state, several times quicker than simavr.
 *
 * simavr stays the definition: the tests hold each of these to its result, flags and cycles, on all
 * operands. It also runs calls, and all that touches flash, a peripheral or a bad address. */
#include <simavr/sim_avr.h>

#include "driver.h"

enum action {
    OTHER, ADD, SUBTRACT, AND, OR, EOR, COM, COUNT, SHIFT, SWAP, MOVE, MOVW, MUL, ADIW, SBIW,
    LOAD, STORE, PUSH, POP, BRANCH_ON_C, BRANCH_ON_Z
};

/* The second operand is (register r & mask) | constant. A load or a store has its pointer in r. */
struct simple {
    uint8_t action, d, r, mask, constant;
    uint8_t with_carry, is_comparison;
    int8_t step; /* of a pointer, or of a branch in words */
};

static struct simple decode_access(uint32_t opcode)
{
    static const uint8_t pointers[16] = {[1] = 30, 30, [9] = 28, 28, [12] = 26, 26, 26};
    struct simple found = {.action = opcode & 0x200 ? STORE : LOAD, .d = opcode >> 4 & 31};
    if ((opcode & 0xD000) == 0x8000) { /* ldd, std */
        found.r = opcode & 8 ? 28 : 30;
        found.constant = (opcode >> 8 & 0x20) | (opcode >> 7 & 0x18) | (opcode & 7);
        return found;
    }
    if ((opcode & 15) == 15)
        return (struct simple){opcode & 0x200 ? PUSH : POP, .d = found.d};
    found.r = pointers[opcode & 15];
    found.step = (opcode & 3) == 2 ? -1 : (int)(opcode & 1);
    return found.r && (found.d & 30) != found.r ? found : (struct simple){.action = OTHER};
}

static struct simple decode_simple(uint32_t opcode)
{
    static const struct simple of_two[16] = {
        [1] = {SUBTRACT, .with_carry = 1, .is_comparison = 1}, {SUBTRACT, .with_carry = 1}, {ADD},
        [5] = {SUBTRACT, .is_comparison = 1}, {SUBTRACT}, {ADD, .with_carry = 1},
        {AND}, {EOR}, {OR}, {MOVE},
    }, with_constant[16] = {
        [3] = {SUBTRACT, .is_comparison = 1}, {SUBTRACT, .with_carry = 1}, {SUBTRACT}, {OR}, {AND},
        [14] = {MOVE},
    }, of_one[16] = {
        {COM}, [2] = {SWAP}, {COUNT, .constant = 1},
        [6] = {SHIFT}, {SHIFT, .with_carry = 1}, [10] = {COUNT, .constant = 0xFF},
    };
    struct simple found = {0};
    if ((opcode & 0xD000) == 0x8000 || (opcode & 0xFC00) == 0x9000) {
        found = decode_access(opcode);
    } else if ((opcode & 0xFF00) == 0x0100) {
        found = (struct simple){MOVW, .d = opcode >> 3 & 30, .r = opcode << 1 & 30};
    } else if (opcode < 0x3000 || (opcode & 0xFC00) == 0x9C00) {
        found = opcode < 0x3000 ? of_two[opcode >> 10] : (struct simple){.action = MUL};
        found.d = opcode >> 4 & 31, found.r = (opcode >> 5 & 16) | (opcode & 15), found.mask = 0xFF;
    } else if ((opcode & 0xFE00) == 0x9400) {
        found = of_one[opcode & 15], found.d = opcode >> 4 & 31;
    } else if ((opcode & 0xFE00) == 0x9600) {
        found = (struct simple){opcode & 0x100 ? SBIW : ADIW, .d = 24 + (opcode >> 3 & 6)};
        found.constant = (opcode >> 2 & 0x30) | (opcode & 15);
    } else if ((opcode & 0xF806) == 0xF000) { /* `constant` is the flag's value that takes it */
        found = (struct simple){opcode & 1 ? BRANCH_ON_Z : BRANCH_ON_C, .constant = !(opcode & 0x400)};
        found.step = (int8_t)(((int)(opcode >> 3 & 0x7F) ^ 0x40) - 0x40);
    } else {
        found = with_constant[opcode >> 12], found.d = 16 + (opcode >> 4 & 15);
        found.constant = (opcode >> 4 & 0xF0) | (opcode & 15);
    }
    return found;
}

static struct simple known[0x10000]; /* by opcode */

__attribute__((constructor)) static void decode_all(void)
{
    for (uint32_t opcode = 0; opcode < 0x10000; opcode++)
        known[opcode] = decode_simple(opcode);
}

/* Runs instructions while they are simple, up to step number `end`, and tallies them. Gives SP. */
static uint32_t take_shortcut(avr_t *avr, struct run *run, uint64_t end, uint32_t sp)
{
    uint8_t *const data = avr->data, *const flags = avr->sreg;
    const uint8_t *const flash = avr->flash;
    const uint32_t flash_end = avr->flashend, ram_start = avr->ioend + 1u, ram_end = avr->ramend;
    const uint64_t stop = run->stop, mark = run->mark;
    uint64_t steps = run->steps, cycles = 0, digest = run->digest;
    uint32_t pc = avr->pc, last_pc = (uint32_t)run->last_pc;
    /* Z is set if `nonzero` is 0. H is bit 4 of its variable; N, V and S are bit 7 of theirs. */
    uint32_t carry = flags[S_C] != 0, nonzero = !flags[S_Z], half = !!flags[S_H] << 4;
    uint32_t negative = !!flags[S_N] << 7, overflow = !!flags[S_V] << 7, sign = !!flags[S_S] << 7;

    for (; steps < end && pc != stop && pc != mark && pc < flash_end - 2; steps++) {
        uint32_t opcode = flash[pc] | (uint32_t)flash[pc + 1] << 8, next = pc + 2, result, address;
        const struct simple *now = &known[opcode];
        uint8_t *d = data + now->d, *r = data + now->r;
        uint32_t a = *d, b = (*r & now->mask) | now->constant;
        uint64_t seen = with_address(digest, pc);
        switch (now->action) {
        case ADD:
            result = a + b + (carry & now->with_carry);
            *d = (uint8_t)result, carry = result >> 8, nonzero = result & 0xFF;
            half = a ^ b ^ result, overflow = (a ^ result) & (b ^ result);
            goto set_signs;
        case SUBTRACT:
            result = a - b - (carry & now->with_carry);
            *d = (uint8_t)(now->is_comparison ? a : result), carry = result >> 31;
            nonzero = (result & 0xFF) | (now->with_carry ? nonzero : 0);
            half = a ^ b ^ result, overflow = (a ^ b) & (a ^ result);
            goto set_signs;
        case AND:
            result = a & b, overflow = 0;
            goto set_result;
        case OR:
            result = a | b, overflow = 0;
            goto set_result;
        case EOR:
            result = a ^ b, overflow = 0;
            goto set_result;
        case COM:
            result = ~a, overflow = 0, carry = 1;
            goto set_result;
        case COUNT: /* inc, dec */
            result = a + b, overflow = (a ^ result) & (b ^ result);
            goto set_result;
        case SHIFT: /* lsr, ror */
            result = a >> 1 | (carry & now->with_carry) << 7;
            carry = a & 1, overflow = result ^ a << 7;
        set_result:
            *d = (uint8_t)result, nonzero = result & 0xFF;
        set_signs:
            negative = result, sign = result ^ overflow;
            break;
        case ADIW:
        case SBIW:
            a |= (uint32_t)d[1] << 8, result = now->action == ADIW ? a + b : a - b;
            overflow = (now->action == ADIW ? ~a & result : a & ~result) >> 8;
            carry = result >> 16 & 1, nonzero = result & 0xFFFF, cycles++;
            d[0] = (uint8_t)result, result >>= 8, d[1] = (uint8_t)result;
            goto set_signs;
        case SWAP:
            *d = (uint8_t)(a << 4 | a >> 4);
            break;
        case MOVE:
            *d = (uint8_t)b;
            break;
        case MOVW:
            d[0] = r[0], d[1] = r[1];
            break;
        case MUL:
            nonzero = a * b, carry = nonzero >> 15, cycles++;
            data[0] = (uint8_t)nonzero, data[1] = (uint8_t)(nonzero >> 8);
            break;
        case LOAD:
        case STORE:
            result = r[0] | (uint32_t)r[1] << 8, address = result + b - (now->step < 0);
            if (address < ram_start || address > ram_end || (address <= sp && address >= run->floor))
                goto leave;
            if (now->step)
                result += (uint32_t)now->step, r[0] = (uint8_t)result, r[1] = (uint8_t)(result >> 8);
            if (now->action == LOAD)
                *d = data[address];
            else
                data[address] = (uint8_t)a;
            seen = with_address(seen, address), cycles++;
            break;
        case PUSH:
            if (sp < ram_start || sp < run->floor)
                goto leave;
            data[sp--] = (uint8_t)a, cycles++;
            if (sp < run->lowest_sp)
                run->lowest_sp = sp;
            break;
        case POP:
            if (sp < ram_start || sp >= ram_end)
                goto leave;
            *d = data[++sp], cycles++;
            break;
        case BRANCH_ON_C:
        case BRANCH_ON_Z:
            if ((now->action == BRANCH_ON_C ? carry : !nonzero) == b)
                next += 2 * (uint32_t)now->step, cycles++;
            break;
        default:
            goto leave;
        }
        last_pc = pc, pc = next, digest = seen;
    }
leave:
    flags[S_C] = (uint8_t)carry, flags[S_Z] = !nonzero, flags[S_H] = half >> 4 & 1;
    flags[S_N] = negative >> 7 & 1, flags[S_V] = overflow >> 7 & 1, flags[S_S] = sign >> 7 & 1;
    data[R_SPL] = (uint8_t)sp, data[R_SPH] = (uint8_t)(sp >> 8);
    avr->pc = pc, avr->cycle += cycles + (steps - run->steps);
    run->steps = steps, run->digest = digest, run->last_pc = last_pc;
    return sp;
}
