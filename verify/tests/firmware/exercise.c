/* Calls the library as firmware does: from compiled C, which keeps values in registers meanwhile.
 * The test supplies cases.h. */
#include <string.h>

#include "cases.h"
#include "kummer.h"

#ifdef __AVR__
#include <avr/io.h>
#endif

/* Other code may leave anything in RAMPZ. */
#ifdef RAMPZ
#define CHECK(condition) if (RAMPZ = 3, !(condition)) return __LINE__
#else
#define CHECK(condition) if (!(condition)) return __LINE__
#endif

#define PUT(to, from) memcpy(to, from, sizeof from)
#define HOLDS(buffer, expected) (memcmp(buffer, expected, sizeof expected) == 0)

/* 0, or the line that failed. Every pointer is `offset` bytes past an aligned address. */
__attribute__((used)) int exercise(unsigned offset)
{
    static uint32_t memory[4][28];
    static kummer_verify_ctx ctx;
    uint8_t *out = (uint8_t *)memory[0] + offset, *key = (uint8_t *)memory[1] + offset;
    uint8_t *pub = (uint8_t *)memory[2] + offset, *in = (uint8_t *)memory[3] + offset;

    PUT(key, dh_secret), PUT(in, dh_peer);
    CHECK(kummer_dh_public(out, key) == KUMMER_OK && HOLDS(out, dh_public));
    CHECK(kummer_dh_shared(out, key, in) == KUMMER_OK && HOLDS(out, dh_shared));

    PUT(in, sign_seed);
    CHECK(kummer_keypair(pub, key, in) == KUMMER_OK && HOLDS(key, sign_secret));
    PUT(in, sign_message);
    CHECK(kummer_sign(out, in, sizeof sign_message, key) == KUMMER_OK);
    CHECK(HOLDS(out, sign_signature));

    CHECK(kummer_verify_init(&ctx, out, pub) == KUMMER_OK);
    kummer_verify_update(&ctx, in, sizeof sign_message);
    CHECK(kummer_verify_final(&ctx) == KUMMER_OK);
    return 0;
}
