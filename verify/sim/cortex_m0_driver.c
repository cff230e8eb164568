/* Runs Unicorn, and prices each instruction: zero wait states, the one-cycle multiplier.
 * The prices are decoded from the bytes here, apart from the generator's own table. */
#include <stdlib.h>
#include <string.h>
#include <unicorn/unicorn.h>

#include "driver.h"

#define FLASH_SIZE 0x40000u
#define RAM_START 0x20000000u
#define RAM_SIZE 0x40000u
#define NEVER 0xFFFFFFF0u

struct sim {
    uc_engine *engine;
    uint8_t *flash, *ram;
    struct run *run;
    enum status status;
    int stopped;
    uint32_t opcode, sp; /* of the instruction under way, and before it */
};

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

uint32_t sim_get(struct sim *sim, int number)
{
    uint32_t value = 0;
    uc_reg_read(sim->engine, unicorn_register(number), &value);
    return value;
}

void sim_set(struct sim *sim, int number, uint32_t value)
{
    value |= unicorn_register(number) == UC_ARM_REG_PC; /* stay in Thumb state */
    uc_reg_write(sim->engine, unicorn_register(number), &value);
}

static int is_push(uint32_t opcode) { return (opcode & 0xFE00) == 0xB400; }

static int is_multiple(uint32_t opcode) { return (opcode & 0xF000) == 0xC000; } /* ldm, stm */

static int is_single_access(uint32_t opcode) { return opcode >= 0x4800 && opcode < 0xA000; }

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

/* Accounts for the instruction under way, now that `next` is known to follow it. */
static void retire(struct sim *sim, uint64_t next)
{
    struct run *run = sim->run;
    int jumped = always_jumps(sim->opcode) || next != run->last_pc + 2;
    run->cycles += base_cycles(sim->opcode) + 2 * (uint32_t)jumped;
    run->jumps += (uint32_t)jumped;
    run->multiplies += (sim->opcode & 0xFFC0) == 0x4340;
    if ((sim->opcode & 0xF000) == 0xB000 || (sim->opcode & 0xFD87) == 0x4485)
        sim->sp = sim_get(sim, REGISTER_SP);
    if (sim->sp < run->lowest_sp)
        run->lowest_sp = sim->sp;
}

static void stop(struct sim *sim, enum status status)
{
    sim->status = status;
    sim->stopped = 1;
    uc_emu_stop(sim->engine);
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
    if (pc == run->stop) {
        stop(sim, RETURNED);
    } else if (run->steps == run->limit) {
        stop(sim, OUT_OF_STEPS);
    } else {
        sim->opcode = sim->flash[pc] | (uint32_t)sim->flash[pc + 1] << 8;
        run->last_pc = pc;
        run->steps++;
    }
}

static void on_flash_read(uc_engine *engine, uc_mem_type type, uint64_t address, int size,
                          int64_t value, void *context)
{
    (void)engine, (void)type, (void)size, (void)value;
    record_address(((struct sim *)context)->run, address);
}

/* RAM is mapped as a device: that is much quicker than hooking Unicorn's own. */
static uint8_t *touch_ram(struct sim *sim, uint64_t offset)
{
    struct run *run = sim->run;
    uint64_t address = RAM_START + offset;
    record_address(run, address);
    run->below_stack += address >= run->floor && address < sim->sp && !is_push(sim->opcode);
    return sim->ram + offset;
}

static uint64_t read_ram(uc_engine *engine, uint64_t offset, unsigned size, void *context)
{
    const uint8_t *bytes = touch_ram(context, offset);
    uint64_t value = 0;
    (void)engine;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

static void write_ram(uc_engine *engine, uint64_t offset, unsigned size, uint64_t value,
                      void *context)
{
    uint8_t *bytes = touch_ram(context, offset);
    (void)engine;
    for (; size--; value >>= 8)
        *bytes++ = (uint8_t)value;
}

struct sim *sim_open(const char *part)
{
    struct sim *sim = calloc(1, sizeof *sim);
    uc_hook hook;
    (void)part;
    if (!sim)
        return NULL;
    sim->flash = aligned_alloc(0x10000, FLASH_SIZE + RAM_SIZE);
    if (!sim->flash || uc_open(UC_ARCH_ARM, UC_MODE_THUMB, &sim->engine)) {
        free(sim->flash);
        free(sim);
        return NULL;
    }
    sim->ram = sim->flash + FLASH_SIZE;
    memset(sim->flash, 0xDE, FLASH_SIZE + RAM_SIZE); /* undefined as an instruction */
    uc_ctl_set_cpu_model(sim->engine, UC_CPU_ARM_CORTEX_M0);
    uc_ctl_set_tcg_buffer_size(sim->engine, 64u << 20);
    uc_mem_map_ptr(sim->engine, 0, FLASH_SIZE, UC_PROT_READ | UC_PROT_EXEC, sim->flash);
    uc_mmio_map(sim->engine, RAM_START, RAM_SIZE, read_ram, sim, write_ram, sim);
    uc_hook_add(sim->engine, &hook, UC_HOOK_CODE, (void *)on_instruction, sim, 1, 0);
    uc_hook_add(sim->engine, &hook, UC_HOOK_MEM_READ, (void *)on_flash_read, sim, 0, FLASH_SIZE);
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
    sim->stopped = 0;
    sim->sp = sim_get(sim, REGISTER_SP);
    uc_err error = uc_emu_start(sim->engine, sim_get(sim, REGISTER_PC) | 1, NEVER, 0, 0);
    if (sim->stopped)
        return sim->status;
    int fetch_failed = error == UC_ERR_FETCH_UNMAPPED || error == UC_ERR_FETCH_PROT;
    if (fetch_failed && run->steps == run->limit) { /* a single step may jump anywhere */
        retire(sim, sim_get(sim, REGISTER_PC));
        return OUT_OF_STEPS;
    }
    if (error == UC_ERR_EXCEPTION && (is_single_access(sim->opcode) || is_multiple(sim->opcode)))
        return MISALIGNED;
    return error == UC_ERR_INSN_INVALID || error == UC_ERR_EXCEPTION ? BAD_INSTRUCTION
                                                                     : BAD_ADDRESS;
}
