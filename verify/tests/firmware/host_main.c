/* Answers requests on standard input: a letter, a message's length in two bytes, then the
 * arguments. Under valgrind, secrets count as undefined, so that a branch on one is an error. */
#include <stdio.h>
#include <stdlib.h>
#include <valgrind/memcheck.h>

#include "kummer.h"

/* Each buffer is allocated by itself, so that a checker sees any overrun. */
static uint8_t *buffers[8];
static unsigned count;

static uint8_t *output(size_t len) { return buffers[count++] = malloc(len); }

static uint8_t *input(size_t len)
{
    uint8_t *buffer = output(len);
    if (len && fread(buffer, len, 1, stdin) != 1)
        exit(2);
    return buffer;
}

static uint8_t *secret(void)
{
    uint8_t *buffer = input(32);
    (void)VALGRIND_MAKE_MEM_UNDEFINED(buffer, 32);
    return buffer;
}

static void reveal(int result, uint8_t *buffer, size_t len)
{
    (void)VALGRIND_MAKE_MEM_DEFINED(&result, sizeof result);
    (void)VALGRIND_MAKE_MEM_DEFINED(buffer, len);
    putchar(result == KUMMER_OK);
    fwrite(buffer, 1, len, stdout);
}

int main(void)
{
    for (int request; (request = getchar()) != EOF;) {
        const uint8_t *length = input(2);
        size_t len = (size_t)length[0] + 256u * length[1];
        uint8_t *message = input(len), *out = output(48);
        if (request == 'd') {
            uint8_t *key = secret();
            reveal(kummer_dh_public(out, key), out, 48);
            reveal(kummer_dh_shared(out, key, input(48)), out, 48);
        } else if (request == 's') {
            uint8_t *key = output(96);
            reveal(kummer_keypair(out, key, secret()), out, 32);
            reveal(kummer_secret_check(key), out, 0);
            reveal(kummer_sign(out, message, len, key), out, 48);
        } else if (request == 'v') {
            uint8_t *sig = input(48);
            reveal(kummer_verify(sig, message, len, input(32)), out, 0);
        } else if (kummer_dh_public(out, secret()) == KUMMER_OK) {
            puts("This branch is on a secret, to show that the checker notices.");
        }
        while (count)
            free(buffers[--count]);
    }
    return 0;
}
