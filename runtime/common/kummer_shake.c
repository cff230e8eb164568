/* SHAKE128 (FIPS 202), on the generated permutation.
 * SPDX-License-Identifier: 0BSD */

#include "kummer_internal.h"

#define RATE 168
#define KUMMER_WHOLE_BLOCKS 0 /* from the profile */

KUMMER_REQUIRE_SAME_HOOK(kummer_keccak_permute);

enum { ABSORBING, SQUEEZING }; /* the state of a context */

#if defined(__GNUC__) && !defined(__AVR__)
typedef uint32_t __attribute__((may_alias)) any_word;

/* Words where both sides are aligned for them, and else bytes. */
static void mix(uint8_t *state, const uint8_t *part, uint_fast8_t len)
{
    int at = (int)len;
    if (((uintptr_t)state | (uintptr_t)part | len) % 4 == 0) {
        at -= 4;
        do
            *(any_word *)(void *)(state + at) ^= *(const any_word *)(const void *)(part + at);
        while ((at -= 4) >= 0);
        return;
    }
    while (--at >= 0)
        state[at] ^= part[at];
}
#else
static void mix(uint8_t *state, const uint8_t *part, uint_fast8_t len)
{
    do
        *state++ ^= *part++;
    while (--len);
}
#endif

/* The permutation needs word alignment. In a packed context, the lanes slide into the slack. */
#ifdef __AVR__
#define PERMUTE(sponge) kummer_keccak_permute((sponge)->lanes)
#else
#define PERMUTE(sponge) permute((uint8_t *)(sponge) + offsetof(kummer_private_sponge, lanes))

static void permute(uint8_t *lanes)
{
    uint8_t *aligned = lanes - (uintptr_t)lanes % 4;
    volatile uint8_t *moved = aligned; /* or the loop may become a call of memmove */
    if (aligned != lanes)
        kummer__copy(aligned, lanes, 200); /* which goes upwards */
    kummer_keccak_permute(aligned);
    if (aligned != lanes)
        for (size_t at = 200; at--;)
            lanes[at] = moved[at];
}
#endif

#if KUMMER_WHOLE_BLOCKS
#define MOST_AT_ONCE 16384 /* bytes, up to which the product below divides by RATE exactly */

/* Absorbs whole blocks by their own entry, and gives the bytes taken. That entry converts the state
 * once for several blocks, and so is the slower way for a single one. */
static size_t take_blocks(kummer_private_sponge *sponge, const uint8_t *part, size_t len)
{
    uint8_t *lanes = (uint8_t *)sponge + offsetof(kummer_private_sponge, lanes);
    if (len < 2 * RATE || sponge->position || ((uintptr_t)lanes | (uintptr_t)part) % 4)
        return 0;
    uint32_t most = len < MOST_AT_ONCE ? (uint32_t)len : MOST_AT_ONCE;
    size_t count = (size_t)(most * ((1UL << 22) / RATE + 1) >> 22); /* with no library call */
    kummer_keccak_absorb(lanes, part, count);
    KUMMER_CALL_HOOK();
    return count * RATE;
}
#endif

/* The only caller of the entries, so that the stack is about as deep for every length. */
KUMMER_OWN_FRAME void kummer__shake_absorb(kummer_private_sponge *sponge, const uint8_t *part,
                                           size_t len)
{
    for (;;) {
        if (sponge->position == RATE) {
            sponge->position = 0;
            KUMMER_CALL_HOOK();
            PERMUTE(sponge);
            KUMMER_CALL_HOOK();
        }
        if (!len)
            return;
#if KUMMER_WHOLE_BLOCKS
        size_t taken = take_blocks(sponge, part, len);
        if (taken) {
            part += taken;
            len -= taken;
            continue;
        }
#endif
        uint_fast8_t at = sponge->position, count = (uint_fast8_t)(RATE - at);
        if (len < count)
            count = (uint_fast8_t)len;
        sponge->position = (uint8_t)(at + count);
        len -= count;
        mix(sponge->lanes + at, part, count);
        part += count;
    }
}

void kummer__shake_begin(kummer_private_sponge *sponge, const uint8_t *first,
                         const uint8_t *second)
{
    kummer_wipe(sponge, sizeof *sponge);
    if (first)
        kummer__shake_absorb(sponge, first, 32);
    if (second)
        kummer__shake_absorb(sponge, second, 32);
}

static void pad(kummer_private_sponge *sponge)
{
    sponge->lanes[sponge->position] ^= 0x1F;
    sponge->lanes[RATE - 1] ^= 0x80;
    sponge->position = RATE;
}

static void read_out(kummer_private_sponge *sponge, uint8_t *out, size_t len)
{
    for (; len; len--) {
        if (sponge->position == RATE)
            kummer__shake_absorb(sponge, NULL, 0); /* just permutes */
        *out++ = sponge->lanes[sponge->position++];
    }
}

void kummer__shake_squeeze(kummer_private_sponge *sponge, uint8_t *out, size_t len)
{
    pad(sponge);
    read_out(sponge, out, len);
}

KUMMER_OWN_FRAME void kummer__shake(uint8_t *out, size_t out_len, const uint8_t *message,
                                    size_t len, const uint8_t *first, const uint8_t *second)
{
    kummer_shake128_ctx ctx;
    kummer__shake_begin(&ctx.sponge, first, second);
    kummer__shake_absorb(&ctx.sponge, message, len);
    kummer__shake_squeeze(&ctx.sponge, out, out_len);
    kummer_wipe(&ctx.sponge, sizeof ctx.sponge);
}

void kummer_shake128(uint8_t *out, size_t out_len, const uint8_t *in, size_t in_len)
{
    kummer__shake(out, out_len, in, in_len, NULL, NULL);
    kummer__burn_stack();
}

void kummer_shake128_init(kummer_shake128_ctx *ctx)
{
    kummer_wipe(ctx, sizeof *ctx);
}

/* After squeezing this is no longer SHAKE128, but later output still depends on every input. */
void kummer_shake128_absorb(kummer_shake128_ctx *ctx, const uint8_t *in, size_t len)
{
    ctx->state.value = ABSORBING;
    kummer__shake_absorb(&ctx->sponge, in, len);
    kummer__burn_stack();
}

KUMMER_OWN_FRAME static void squeeze(kummer_shake128_ctx *ctx, uint8_t *out, size_t len)
{
    if (ctx->state.value == ABSORBING)
        pad(&ctx->sponge);
    ctx->state.value = SQUEEZING;
    read_out(&ctx->sponge, out, len);
}

void kummer_shake128_squeeze(kummer_shake128_ctx *ctx, uint8_t *out, size_t len)
{
    squeeze(ctx, out, len);
    kummer__burn_stack();
}
