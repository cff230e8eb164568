/* A fast timer interrupt, whose handler scribbles on the stack. */
#include <avr/interrupt.h>
#include <stdint.h>

static volatile uint32_t ticks;

ISR(TIMER0_COMPA_vect)
{
    volatile uint32_t scribble[4] = {ticks, ticks, ticks, ticks};
    ticks = scribble[3] + 1;
}

void start_timer(void)
{
    TCCR0A = _BV(WGM01);
    TCCR0B = _BV(CS00);
    OCR0A = 250;
    TIMSK0 = _BV(OCIE0A);
}

int was_interrupted_often(void) { return ticks > 10000; }
