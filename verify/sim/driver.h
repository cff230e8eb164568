/* What Python asks of a simulator. Every driver implements it; driver.py mirrors it. */
#pragma once
#include <stdint.h>
#include <string.h>

/* Numbers for the registers that are not general ones. */
enum { REGISTER_SP = 32, REGISTER_PC, REGISTER_FLAGS };

enum status { RETURNED, OUT_OF_STEPS, BAD_ADDRESS, MISALIGNED, BAD_INSTRUCTION };

/* One instruction of a simulated power trace: the Hamming weight of what registers and memory
 * receive, and its distance from what they held. A write that changes nothing is not seen. */
struct sample {
    uint32_t pc;
    uint16_t weight, distance;
};

#define MOST_REGISTERS 32

struct run {
    /* Given. */
    uint64_t stop;  /* the address that the routine returns to */
    uint64_t limit; /* of instructions */
    uint64_t floor; /* the stack may grow down to here */
    uint64_t mark;  /* a code address whose visits are timed */
    struct sample *samples; /* null, or zeroed room for the instructions from `first` to `limit` */
    uint64_t first;
    uint64_t watched; /* a mask of the registers that the samples cover */
    uint64_t is_plain; /* the simulator must run every instruction itself */
    /* Found. */
    uint64_t steps, cycles, jumps, multiplies;
    uint64_t lowest_sp;
    uint64_t below_stack; /* accesses between the floor and SP, and interruptible SP updates */
    uint64_t digest;      /* of every instruction and data address, in order */
    uint64_t last_visit, longest_gap;
    uint64_t last_pc;
    uint32_t held[MOST_REGISTERS];
};

struct sim;
struct sim *sim_open(const char *part);
void sim_close(struct sim *sim);
void sim_write_flash(struct sim *sim, uint32_t address, const uint8_t *bytes, uint32_t length);
uint8_t *sim_ram(struct sim *sim, uint32_t address);
uint32_t sim_get(struct sim *sim, int number);
void sim_set(struct sim *sim, int number, uint32_t value);
enum status sim_run(struct sim *sim, struct run *run);

static inline uint64_t with_address(uint64_t digest, uint64_t address)
{
    digest = (digest ^ address) * 0x9E3779B97F4A7C15u + 1;
    return digest ^ digest >> 29;
}

static inline void record_address(struct run *run, uint64_t address)
{
    run->digest = with_address(run->digest, address);
}

/* For the instruction with this number. */
static inline void record_change(struct run *run, uint64_t step, uint64_t old, uint64_t new)
{
    if (run->samples && step >= run->first && old != new) {
        run->samples[step - run->first].weight += __builtin_popcountll(new);
        run->samples[step - run->first].distance += __builtin_popcountll(old ^ new);
    }
}

static inline int is_sampling(const struct run *run)
{
    return run->samples && run->steps >= run->first;
}

/* The registers, between two instructions of a run that is sampling. */
static inline void record_registers(struct run *run, const uint32_t now[MOST_REGISTERS])
{
    if (run->steps > run->first) {
        run->samples[run->steps - 1 - run->first].pc = (uint32_t)run->last_pc;
        for (int number = 0; number < MOST_REGISTERS; number++)
            if (now[number] != run->held[number] && run->watched >> number & 1)
                record_change(run, run->steps - 1, run->held[number], now[number]);
    }
    memcpy(run->held, now, sizeof run->held);
}

/* Times the gaps between visits of the mark; the start and the return count as visits. */
static inline void record_instruction(struct run *run, uint64_t pc)
{
    record_address(run, pc);
    if (pc == run->mark || pc == run->stop) {
        if (run->cycles - run->last_visit > run->longest_gap)
            run->longest_gap = run->cycles - run->last_visit;
        run->last_visit = run->cycles;
    }
}
