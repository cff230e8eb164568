MEMORY {
    BOOT (rx) : ORIGIN = 0, LENGTH = 64K
    SLOT (r) : ORIGIN = 64K, LENGTH = 192K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text .text.*) *(.rodata .rodata.*) } > BOOT
    .data : { *(.data .data.* .bss .bss.* COMMON) } > RAM
    /DISCARD/ : { *(.ARM.exidx*) }
}
ASSERT(SIZEOF(.data) == 0, "board.c does not initialise static RAM")
stack_top = ORIGIN(RAM) + LENGTH(RAM);
slot = ORIGIN(SLOT);
slot_end = ORIGIN(SLOT) + LENGTH(SLOT);
