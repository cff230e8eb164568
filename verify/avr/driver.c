/* Steps libsimavr, and decodes just enough to see each instruction's data address. */
#include <simavr/sim_avr.h>
#include <simavr/sim_core.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"
#include "shortcut.h"

#define NONE UINT32_MAX
#define ERASED 0xFFFF
#define FLASH_SPACE 0x1000000u

struct sim {
    avr_t avr;
};

static void keep_quiet(avr_t *avr, const int level, const char *format, va_list arguments)
{
    (void)avr, (void)level, (void)format, (void)arguments;
}

struct sim *sim_open(const char *part)
{
    avr_global_logger_set(keep_quiet);
    avr_t *avr = avr_make_mcu_by_name(part);
    if (avr)
        avr_init(avr);
    return (struct sim *)avr;
}

void sim_close(struct sim *sim)
{
    avr_terminate(&sim->avr);
    free(sim);
}

void sim_write_flash(struct sim *sim, uint32_t address, const uint8_t *bytes, uint32_t length)
{
    memcpy(sim->avr.flash + address, bytes, length);
}

uint8_t *sim_ram(struct sim *sim, uint32_t address) { return sim->avr.data + address; }

static uint32_t word_at(const uint8_t *bytes) { return bytes[0] | (uint32_t)bytes[1] << 8; }

uint32_t sim_get(struct sim *sim, int number)
{
    avr_t *avr = &sim->avr;
    uint32_t flags = 0;
    switch (number) {
    case REGISTER_SP:
        return word_at(avr->data + R_SPL);
    case REGISTER_PC:
        return avr->pc;
    case REGISTER_FLAGS:
        for (int bit = 0; bit < 8; bit++)
            flags |= (uint32_t)(avr->sreg[bit] != 0) << bit;
        return flags;
    default:
        return avr->data[number];
    }
}

void sim_set(struct sim *sim, int number, uint32_t value)
{
    avr_t *avr = &sim->avr;
    switch (number) {
    case REGISTER_SP:
        avr->data[R_SPL] = (uint8_t)value;
        avr->data[R_SPH] = (uint8_t)(value >> 8);
        break;
    case REGISTER_PC:
        avr->pc = value;
        break;
    case REGISTER_FLAGS:
        for (int bit = 0; bit < 8; bit++)
            avr->sreg[bit] = value >> bit & 1;
        avr->data[R_SREG] = (uint8_t)value;
        break;
    default:
        avr->data[number] = (uint8_t)value;
    }
}

static uint32_t flash_operand(const avr_t *avr, int extended)
{
    uint32_t high = extended && avr->rampz ? avr->data[avr->rampz] : 0;
    return FLASH_SPACE | high << 16 | word_at(avr->data + R_ZL);
}

/* What a load or a store is about to touch; pushes and pops apart. */
static uint32_t operand_address(const avr_t *avr, uint32_t opcode)
{
    if ((opcode & 0xD000) == 0x8000) { /* ldd, std */
        uint32_t displacement = (opcode >> 8 & 0x20) | (opcode >> 7 & 0x18) | (opcode & 7);
        return word_at(avr->data + (opcode & 8 ? R_YL : R_ZL)) + displacement;
    }
    if ((opcode & 0xFFEF) == 0x95C8) /* lpm, elpm into r0 */
        return flash_operand(avr, opcode & 0x10);
    if ((opcode & 0xFC00) != 0x9000)
        return NONE;
    uint32_t mode = opcode & 15;
    if (mode == 0)
        return word_at(avr->flash + avr->pc + 2);
    if (mode == 15)
        return NONE;
    if (mode >= 4 && mode <= 7)
        return flash_operand(avr, mode & 2);
    int pointer = mode >= 12 ? R_XL : mode >= 8 ? R_YL : R_ZL;
    return word_at(avr->data + pointer) - ((mode & 3) == 2);
}

static int writes_half_of_sp(uint32_t opcode)
{
    return (opcode & 0xFE0F) == 0xBE0D || (opcode & 0xFE0F) == 0xBE0E;
}

static void sample_registers(const avr_t *avr, struct run *run)
{
    uint32_t now[MOST_REGISTERS];
    for (int number = 0; number < MOST_REGISTERS; number++)
        now[number] = avr->data[number];
    record_registers(run, now);
}

enum status sim_run(struct sim *sim, struct run *run)
{
    avr_t *avr = &sim->avr;
    avr_cycle_count_t start = avr->cycle;
    int sp_is_torn = 0; /* between the two writes of its update, SP means nothing */
    int was_enabled = 0; /* interrupts wait one more instruction after they are enabled */
    uint64_t unsampled = run->samples && run->first < run->limit ? run->first : run->limit;
    avr->state = cpu_Running;
    avr->run_cycle_count = 1; /* one instruction at a time */
    for (;; run->steps++) {
        uint32_t sp = word_at(avr->data + R_SPL);
        if (!sp_is_torn && sp < run->lowest_sp)
            run->lowest_sp = sp;
        int is_calm = !sp_is_torn && !avr->cycle_timers.timer && !avr->interrupt_state;
        if (is_calm && !run->is_plain && sp <= avr->ramend && sp + 1 >= run->floor)
            sp = take_shortcut(avr, run, unsampled, sp);
        run->cycles = avr->cycle - start;
        record_instruction(run, avr->pc);
        if (is_sampling(run))
            sample_registers(avr, run);
        if (avr->pc == run->stop)
            return RETURNED;
        if (run->steps == run->limit)
            return OUT_OF_STEPS;
        if (avr->pc + 3 > avr->flashend)
            return BAD_ADDRESS;
        run->last_pc = avr->pc;
        if (!sp_is_torn && (sp > avr->ramend || sp + 1 < run->floor))
            return BAD_ADDRESS;

        uint32_t opcode = word_at(avr->flash + avr->pc);
        uint32_t address = operand_address(avr, opcode);
        if (address != NONE) {
            if (address > (address & FLASH_SPACE ? FLASH_SPACE | avr->flashend : avr->ramend))
                return BAD_ADDRESS;
            record_address(run, address);
            run->below_stack += address >= run->floor && address <= sp;
        }
        run->below_stack += sp_is_torn && was_enabled && avr->sreg[S_I];
        was_enabled = avr->sreg[S_I];
        if (writes_half_of_sp(opcode))
            sp_is_torn = !sp_is_torn;
        if (opcode == ERASED)
            return BAD_INSTRUCTION;
        uint32_t written = address & FLASH_SPACE ? sp : address; /* if it pushes or stores */
        const uint8_t *cell = avr->data + (written < avr->ramend ? written : avr->ramend);
        uint8_t old = *cell;
        if (avr->cycle_timers.timer || avr->interrupt_state)
            avr_run(avr);
        else /* quicker, when no peripheral has anything to do */
            avr->pc = avr_run_one(avr);
        record_change(run, run->steps, old, *cell);
        if (avr->state != cpu_Running)
            return BAD_INSTRUCTION;
    }
}
