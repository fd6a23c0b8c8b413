/* weigh.c: guesses at tokens from the classes of bytes. */
#include "arl.h"

double arl_weigh_text(const char *text, size_t length)
{
    size_t wide = 0;
    for (size_t i = 0; i < length; i++) {
        wide += (unsigned char)text[i] >> 7;
    }
    return 0.26 * (double)(length - wide) + 0.2 * (double)wide;
}

/* Providers charge about a token for each patch of 28 by 28 pixels, and scale large images down. */
double arl_weigh_image(uint32_t width, uint32_t height)
{
    const double least = 85;
    const double most = 1600;
    const double patches = (double)width * (double)height / (28 * 28);
    if (width == 0 || height == 0 || patches > most) {
        return most;
    }
    return patches > least ? patches : least;
}

double arl_weigh_framing(size_t messages)
{
    return 4 * (double)messages;
}
