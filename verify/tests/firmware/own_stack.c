/* Runs a function of the host's on a stack of its own, and shows what it left there. */
#define _GNU_SOURCE
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#include "kummer.h"

#define STACK 65536

static uint8_t stack[STACK], secret[96], out[144];
static const uint8_t message[32] = {1, 2, 3};
static ucontext_t outer, inner, start;
static volatile int result;

static void dh_public(void) { result = kummer_dh_public(out, secret); }
static void dh_shared(void) { result = kummer_dh_shared(out, secret, secret + 32); }
static void keypair(void) { result = kummer_keypair(out, out + 32, secret); }
static void sign(void) { result = kummer_sign(out, message, sizeof message, secret); }
static void secret_check(void) { result = kummer_secret_check(secret); }
static void shake128(void) { kummer_shake128(out, 64, secret, 32), result = 0; }

int leftovers(uint8_t *left, const uint8_t *input, int which)
{
    static void (*const calls[])(void) = {dh_public, dh_shared,    keypair,
                                          sign,      secret_check, shake128};
    if (!start.uc_link) { /* once, so that every call starts from the same registers */
        getcontext(&start);
        start.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
        start.uc_link = &outer;
    }
    memcpy(secret, input, sizeof secret);
    memset(stack, 0, STACK);
    inner = start;
    makecontext(&inner, calls[which], 0);
    swapcontext(&outer, &inner);
    memcpy(left, stack, STACK);
    return result;
}
