/* A boot check: is the image in the slot signed by the release key?
 *
 * The device holds only a public key. The secret comes from `kummergen key new`, which asks the
 * operating system's random source, and stays on the machine that signs releases. */
#include "board.h"
#include "kummer.h"
#include "release_key.h"

/* What pack.py puts before the image. */
struct header {
    uint32_t length;
    uint8_t signature[48];
};

static int image_is_genuine(void)
{
    struct header header;
    kummer_verify_ctx ctx;
    uint8_t piece[256];

    slot_read(&header, 0, sizeof header);
    if (header.length > slot_size() - sizeof header)
        return 0;
    if (kummer_verify_init(&ctx, header.signature, release_key) != KUMMER_OK)
        return 0;
    for (size_t done = 0; done < header.length; done += sizeof piece) {
        size_t left = header.length - done;
        size_t count = left < sizeof piece ? left : sizeof piece;
        slot_read(piece, sizeof header + done, count);
        kummer_verify_update(&ctx, piece, count);
    }
    return kummer_verify_final(&ctx) == KUMMER_OK;
}

int main(void)
{
    if (!image_is_genuine()) {
        say("image rejected\n");
        return 1;
    }
    say("image accepted\n"); /* A real loader would start it now. */
    return 0;
}
