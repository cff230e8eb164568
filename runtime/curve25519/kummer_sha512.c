/* SHA-512 (FIPS 180-4), on the generated compression function.
 * SPDX-License-Identifier: 0BSD */

#include "kummer_internal.h"

#define BLOCK 128
#define LENGTH_AT 112

KUMMER_REQUIRE_SAME_HOOK(kummer_core_sha512_block);

KUMMER_OWN_FRAME static void compress(kummer_sha512_ctx *ctx, const uint8_t *block)
{
    KUMMER_CALL_HOOK();
    kummer_core_sha512_block(ctx->state, ctx->state, block, 1);
    KUMMER_CALL_HOOK();
}

/* `bits` is the little-endian length of the whole blocks so far. */
static void count_block(kummer_sha512_ctx *ctx)
{
    unsigned carry = 8 * BLOCK;
    for (uint8_t at = 0; at < sizeof ctx->bits; at++, carry >>= 8) {
        carry += ctx->bits[at];
        ctx->bits[at] = (uint8_t)carry;
    }
}

KUMMER_OWN_FRAME void kummer__sha512_absorb(kummer_sha512_ctx *ctx, const uint8_t *part, size_t len)
{
    unsigned position = ctx->position.value % BLOCK;
    while (len) {
        const uint8_t *block = part;
        if (position || len < BLOCK) {
            uint8_t *to = ctx->block + position;
            unsigned count = len < BLOCK - position ? (unsigned)len : BLOCK - position;
            const uint8_t *end = part + count;
            position += count;
            len -= count;
            do
                *to++ = *part++;
            while (part != end);
            if (position < BLOCK)
                break;
            position = 0;
            block = ctx->block;
        } else {
            part += BLOCK;
            len -= BLOCK;
        }
        compress(ctx, block);
        count_block(ctx);
    }
    ctx->position.value = (uint8_t)position;
}

void kummer__sha512_begin(kummer_sha512_ctx *ctx, const uint8_t *first, const uint8_t *second)
{
    kummer_wipe(ctx, offsetof(kummer_sha512_ctx, state));
    kummer_core_sha512_start(ctx->state);
    if (first)
        kummer__sha512_absorb(ctx, first, 32);
    if (second)
        kummer__sha512_absorb(ctx, second, 32);
}

/* As deep on the stack as absorbing, or deeper, so that no length of message needs more. */
KUMMER_OWN_FRAME void kummer__sha512_end(kummer_sha512_ctx *ctx, uint8_t digest[64])
{
    unsigned position = ctx->position.value % BLOCK;
    uint8_t *block = ctx->block;
    kummer_wipe(block + position, BLOCK - position);
    block[position] = 0x80;
    if (position >= LENGTH_AT) {
        compress(ctx, ctx->block);
        kummer_wipe(ctx->block, BLOCK);
    }
    volatile kummer_sha512_ctx *bytewise = ctx; /* or accesses may merge into unaligned words */
    bytewise->bits[0] = (uint8_t)(position << 3);
    bytewise->bits[1] = (uint8_t)(bytewise->bits[1] | position >> 5);
    for (unsigned at = 0; at < sizeof ctx->bits; at++)
        block[BLOCK - 1 - at] = bytewise->bits[at];
    compress(ctx, ctx->block);
    for (unsigned at = 0; at < 64; at++)
        digest[at] = ctx->state[at ^ 7]; /* the state's words are little-endian */
}

KUMMER_OWN_FRAME void kummer__sha512(uint8_t digest[64], const uint8_t *message, size_t len,
                                     const uint8_t *first, const uint8_t *second)
{
    kummer_sha512_ctx ctx;
    kummer__sha512_begin(&ctx, first, second);
    kummer__sha512_absorb(&ctx, message, len);
    kummer__sha512_end(&ctx, digest);
    kummer_wipe(&ctx, sizeof ctx);
}

void kummer_sha512(uint8_t digest[64], const uint8_t *in, size_t len)
{
    kummer__sha512(digest, in, len, NULL, NULL);
    kummer__burn_stack();
}

void kummer_sha512_init(kummer_sha512_ctx *ctx)
{
    kummer__sha512_begin(ctx, NULL, NULL);
}

void kummer_sha512_update(kummer_sha512_ctx *ctx, const uint8_t *in, size_t len)
{
    kummer__sha512_absorb(ctx, in, len);
    kummer__burn_stack();
}

void kummer_sha512_final(kummer_sha512_ctx *ctx, uint8_t digest[64])
{
    kummer__sha512_end(ctx, digest);
    kummer_wipe(ctx, sizeof *ctx);
    kummer__burn_stack();
}
