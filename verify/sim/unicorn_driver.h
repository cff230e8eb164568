/* Runs Unicorn. A core's C file includes this, and defines the functions declared below. It
 * decodes its prices from the bytes, apart from the generator's own table. An `opcode` is the
 * four bytes at the instruction's address, little-endian, so a short one has others above it.
 *
 * A hook on memory would take every access off Unicorn's quick path. So the one hook, before each
 * instruction, works out its data addresses from the registers. */
#include <stdlib.h>
#include <string.h>
#include <unicorn/unicorn.h>

#include "driver.h"

#define FLASH_SIZE 0x40000u
#define RAM_START 0x20000000u
#define RAM_SIZE 0x40000u
#ifndef ERASED
#define ERASED 0xDE /* a byte that makes undefined instructions */
#endif
#define NEVER 0xFFFFFFF0u
#define NO_REGISTER 0xFF
#define MOST_BYTES 1024 /* that one instruction reaches */

struct price {
    uint32_t cycles, jumps, multiplies;
};

/* `count` loads or stores of `size` bytes in a row, from base + (index << shift) + offset. */
struct access {
    uint8_t count, size, base, index, shift;
    uint32_t offset;
};

static uc_err open_engine(uc_engine **engine);
static int unicorn_register(int number);
static uint32_t code_address(uint32_t address); /* as PC is written */
/* `advance` is the distance to the next instruction that runs; `before` ran before this one. */
static struct price price_of(uint32_t opcode, uint32_t advance, uint32_t before);
static int may_move_sp(uint32_t opcode);
static int is_push(uint32_t opcode); /* stores below SP, and moves SP there in the same step */
static struct access access_of(uint32_t opcode, uint32_t pc);

static struct access from_base(uint32_t count, uint32_t size, uint32_t base, uint32_t offset)
{
    return (struct access){(uint8_t)count, (uint8_t)size, (uint8_t)base, NO_REGISTER, 0, offset};
}

/* What was decoded at one address. */
struct instruction {
    uint32_t opcode, advance, before; /* the last two are those for which `price` holds */
    struct price price;
    struct access access;
    uint8_t is_decoded, is_priced, may_move_sp;
};

struct sim {
    uc_engine *engine;
    uint8_t *flash, *ram;
    struct run *run;
    enum status status;
    int stopped;
    struct instruction *now; /* the one under way */
    uint32_t sp, before;     /* SP before it, and the opcode before it */
    uint32_t sampled_at, sampled_bytes; /* the RAM that it reaches, if the run is sampling */
    uint8_t held[MOST_BYTES];           /* what that held */
    struct instruction instructions[FLASH_SIZE / 2];
};

uint32_t sim_get(struct sim *sim, int number)
{
    uint32_t value = 0;
    uc_reg_read(sim->engine, unicorn_register(number), &value);
    return value;
}

void sim_set(struct sim *sim, int number, uint32_t value)
{
    if (unicorn_register(number) == unicorn_register(REGISTER_PC))
        value = code_address(value);
    uc_reg_write(sim->engine, unicorn_register(number), &value);
}

static uint64_t number_at(const uint8_t *bytes, uint32_t size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | bytes[size];
    return number;
}

static void sample_memory(struct sim *sim)
{
    uint32_t size = sim->now->access.size;
    const uint8_t *bytes = sim->ram + sim->sampled_at;
    for (uint32_t at = 0; at < sim->sampled_bytes; at += size)
        record_change(sim->run, sim->run->steps - 1, number_at(sim->held + at, size),
                      number_at(bytes + at, size));
    sim->sampled_bytes = 0;
}

/* Accounts for the instruction under way, now that `next` is known to follow it. */
static inline void retire(struct sim *sim, uint64_t next)
{
    struct run *run = sim->run;
    struct instruction *now = sim->now;
    uint32_t advance = (uint32_t)(next - run->last_pc);
    if (!now->is_priced || now->advance != advance || now->before != sim->before) {
        now->price = price_of(now->opcode, advance, sim->before);
        now->advance = advance, now->before = sim->before, now->is_priced = 1;
    }
    run->cycles += now->price.cycles;
    run->jumps += now->price.jumps;
    run->multiplies += now->price.multiplies;
    if (now->may_move_sp)
        sim->sp = sim_get(sim, REGISTER_SP);
    if (sim->sp < run->lowest_sp)
        run->lowest_sp = sim->sp;
    if (sim->sampled_bytes)
        sample_memory(sim);
}

static void stop(struct sim *sim, enum status status)
{
    sim->status = status;
    sim->stopped = 1;
    uc_emu_stop(sim->engine);
}

static void sample_registers(struct sim *sim)
{
    uint32_t now[MOST_REGISTERS] = {0};
    int names[MOST_REGISTERS], count = 0;
    void *places[MOST_REGISTERS];
    for (int number = 0; number < MOST_REGISTERS; number++) {
        if (sim->run->watched >> number & 1) {
            names[count] = unicorn_register(number);
            places[count++] = &now[number];
        }
    }
    uc_reg_read_batch(sim->engine, names, places, count);
    record_registers(sim->run, now);
}

static struct instruction *instruction_at(struct sim *sim, uint32_t pc)
{
    const uint8_t *at = sim->flash + pc;
    uint32_t opcode = at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
    struct instruction *found = &sim->instructions[pc / 2];
    if (!found->is_decoded || found->opcode != opcode) {
        *found = (struct instruction){.opcode = opcode, .access = access_of(opcode, pc)};
        found->is_decoded = 1, found->may_move_sp = may_move_sp(opcode) != 0;
        if (found->access.base != NO_REGISTER &&
            unicorn_register(found->access.base) == unicorn_register(REGISTER_SP))
            found->access.base = REGISTER_SP;
    }
    return found;
}

static inline uint32_t value_of(struct sim *sim, int number)
{
    return number == REGISTER_SP ? sim->sp : number == NO_REGISTER ? 0 : sim_get(sim, number);
}

static void record_access(struct sim *sim, const struct access *access)
{
    struct run *run = sim->run;
    uint32_t address = value_of(sim, access->base) + access->offset;
    address += value_of(sim, access->index) << access->shift;
#ifdef IGNORES_ALIGNMENT /* Unicorn lets pass what the core would trap */
    if (address & (access->size - 1u))
        stop(sim, MISALIGNED);
#endif
    uint32_t at = address - RAM_START, length = access->count * access->size;
    if (run->samples && run->steps > run->first && at <= RAM_SIZE - length) {
        memcpy(sim->held, sim->ram + at, length);
        sim->sampled_at = at, sim->sampled_bytes = length;
    }
    for (int left = access->count; left--; address += access->size) {
        record_address(run, address);
        if (address < sim->sp && address >= run->floor && address >= RAM_START)
            run->below_stack += !is_push(sim->now->opcode);
    }
}

static void on_instruction(uc_engine *engine, uint64_t pc, uint32_t size, void *context)
{
    struct sim *sim = context;
    struct run *run = sim->run;
    (void)engine, (void)size;
    if (sim->stopped)
        return;
    if (run->steps)
        retire(sim, pc);
    record_instruction(run, pc);
    if (is_sampling(run))
        sample_registers(sim);
    if (pc == run->stop) {
        stop(sim, RETURNED);
    } else if (run->steps == run->limit) {
        stop(sim, OUT_OF_STEPS);
    } else {
        sim->before = run->steps ? sim->now->opcode : 0;
        sim->now = instruction_at(sim, (uint32_t)pc);
        run->last_pc = pc;
        run->steps++;
        if (sim->now->access.count)
            record_access(sim, &sim->now->access);
    }
}

struct sim *sim_open(const char *part)
{
    struct sim *sim = calloc(1, sizeof *sim);
    uc_hook hook;
    (void)part;
    if (!sim)
        return NULL;
    sim->flash = aligned_alloc(0x10000, FLASH_SIZE + RAM_SIZE);
    if (!sim->flash || open_engine(&sim->engine)) {
        free(sim->flash);
        free(sim);
        return NULL;
    }
    sim->ram = sim->flash + FLASH_SIZE;
    memset(sim->flash, ERASED, FLASH_SIZE + RAM_SIZE);
    uc_ctl_set_tcg_buffer_size(sim->engine, 64u << 20);
    uc_mem_map_ptr(sim->engine, 0, FLASH_SIZE, UC_PROT_READ | UC_PROT_EXEC, sim->flash);
    uc_mem_map_ptr(sim->engine, RAM_START, RAM_SIZE, UC_PROT_READ | UC_PROT_WRITE, sim->ram);
    uc_hook_add(sim->engine, &hook, UC_HOOK_CODE, (void *)on_instruction, sim, 1, 0);
    return sim;
}

void sim_close(struct sim *sim)
{
    uc_close(sim->engine);
    free(sim->flash);
    free(sim);
}

void sim_write_flash(struct sim *sim, uint32_t address, const uint8_t *bytes, uint32_t length)
{
    memcpy(sim->flash + address, bytes, length);
    uc_ctl_remove_cache(sim->engine, (uint64_t)address, (uint64_t)address + length);
}

uint8_t *sim_ram(struct sim *sim, uint32_t address) { return sim->ram + (address - RAM_START); }

enum status sim_run(struct sim *sim, struct run *run)
{
    sim->run = run;
    sim->stopped = 0, sim->sampled_bytes = 0;
    sim->sp = sim_get(sim, REGISTER_SP);
    uc_err error = uc_emu_start(sim->engine, code_address(sim_get(sim, REGISTER_PC)), NEVER, 0, 0);
    if (sim->stopped)
        return sim->status;
    int fetch_failed = error == UC_ERR_FETCH_UNMAPPED || error == UC_ERR_FETCH_PROT;
    if (fetch_failed && run->steps && run->steps == run->limit) { /* a single step may jump anywhere */
        retire(sim, sim_get(sim, REGISTER_PC));
        return OUT_OF_STEPS;
    }
    if (error == UC_ERR_EXCEPTION && run->steps && sim->now->access.count)
        return MISALIGNED;
    return error == UC_ERR_INSN_INVALID || error == UC_ERR_EXCEPTION ? BAD_INSTRUCTION
                                                                     : BAD_ADDRESS;
}
