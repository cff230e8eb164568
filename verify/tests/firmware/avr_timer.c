/* A fast timer interrupt, whose handler scribbles on the stack. */
#include <avr/interrupt.h>
#include <stdint.h>

static volatile uint8_t ticks, overflows;

ISR(TIMER0_COMPA_vect)
{
    volatile uint32_t scribble[2] = {0xDEADBEEF, 0xDEADBEEF};
    (void)scribble;
    if (!++ticks && overflows < 255)
        overflows++;
}

void start_timer(void)
{
    TCCR0A = _BV(WGM01);
    TCCR0B = _BV(CS00);
    OCR0A = 250;
    TIMSK0 = _BV(OCIE0A);
}

int was_interrupted_often(void) { return overflows == 255; }
