"""What the drivers work out for speed is what simavr and Unicorn would tell them."""

from random import Random

import pytest
import unicorn
from unicorn import arm_const, riscv_const

from kummergen.verify.sim import SimulationError, link, load

CODE = 0x2000
# An instruction on all operands, under all values of C and Z. Its result and its flags become
# addresses, and so enter the digest.
ALL_OPERANDS = """
    .global try_{name}
    try_{name}: clr r20 $ clr r21 $ ldi r22, 0x80 $ ldi r31, 4
    1: movw r24, r20 $ out 0x3f, r22 $ {text} $ in r30, 0x3f $ ld r23, Z
    mov r30, {low} $ ld r23, Z $ mov r30, {high} $ ld r23, Z
    subi r20, -1 $ sbci r21, -1 $ brne 1b
    subi r22, -21 $ cpi r22, 0x80 + 4 * 21 $ brne 1b
    clr r1 $ ret
"""
OF_TWO = "add", "adc", "sub", "sbc", "cp", "cpc", "and", "or", "eor", "mul"
ARITHMETIC = {
    **{name: f"{name} r24, r25" for name in OF_TWO},
    **{name: f"{name} r24" for name in ("com", "inc", "dec", "lsr", "ror", "swap")},
    **{name: f"{name} r24, 37" for name in ("adiw", "sbiw")},
}


@pytest.mark.slow
def test_the_avrs_shortcut_computes_as_simavr_does_on_all_operands():
    source = "".join(
        ALL_OPERANDS.format(name=name, text=text, low=low, high=high)
        for name, text in ARITHMETIC.items()
        for low, high in [("r0", "r1") if name == "mul" else ("r24", "r25")]
    )
    quick, plain = (load(image) for image in 2 * [link("avr", {"all.S": source})])
    plain.is_plain = True
    for name in ARITHMETIC:
        assert quick.call(f"try_{name}") == plain.call(f"try_{name}"), name


def touches_a_peripheral(opcode):
    """in and out; cbi and sbi; lds and sts; and sleep, spm and their like."""
    patterns = (0xF000, 0xB000), (0xFD00, 0x9800), (0xFC0F, 0x9000), (0xFF8F, 0x9588)
    return any(opcode & mask == fixed for mask, fixed in patterns)


def outcome(core, opcode, registers, flags, ram):
    core.write_flash(CODE, opcode.to_bytes(4, "little"))
    core.write(core.ram.start, ram)
    for number, value in enumerate(registers):
        core.set_register(number, value)
    core.pc, core.sp, core.flags = CODE, core.ram.start + 99, flags
    try:
        run = core.resume(1)
    except SimulationError as error:
        return str(error)
    state = core.pc, core.sp, core.flags, core.read(core.ram.start, len(ram))
    return run.cycles, run.digest, run.below_stack, state, [*map(core.register, range(32))]


@pytest.mark.parametrize("stride", [13, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_the_avrs_shortcut_decodes_as_simavr_does(stride):
    quick, plain = (load(image) for image in 2 * [link("avr", {})])
    plain.is_plain, random = True, Random(0)
    for opcode in range(0, 0x10000, stride):
        if not touches_a_peripheral(opcode):
            registers = bytearray(random.randbytes(32))
            registers[27::2] = 3, 3, 3  # the pointers lie in RAM
            state = opcode, registers, random.getrandbits(8), random.randbytes(0x280)
            assert outcome(quick, *state) == outcome(plain, *state), hex(opcode)


def digest_of(addresses):
    digest = 0
    for address in addresses:
        digest = ((digest ^ address) * 0x9E3779B97F4A7C15 + 1) % 2**64
        digest ^= digest >> 29
    return digest


class Watched:
    """Unicorn alone, with a hook on memory."""

    def __init__(self, core):
        if core.image.target == "rv32":
            self.engine = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
            self.names = [riscv_const.UC_RISCV_REG_X0 + n for n in range(32)]
            self.pc, self.tag = riscv_const.UC_RISCV_REG_PC, 0
        else:
            self.engine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
            self.engine.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
            self.names = [getattr(arm_const, f"UC_ARM_REG_R{n}") for n in range(15)]
            self.pc, self.tag = arm_const.UC_ARM_REG_PC, 1
        self.engine.mem_map(0, core.flash_size)
        self.engine.mem_map(core.ram.start, len(core.ram))
        accesses = unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE
        self.engine.hook_add(accesses, lambda _, __, address, *___: self.seen.append(address))

    def addresses(self, code, registers):
        self.seen = []
        self.engine.mem_write(CODE, code)
        self.engine.ctl_remove_cache(CODE, CODE + len(code))
        self.engine.reg_write_batch(list(zip(self.names, registers)))
        self.engine.emu_start(CODE | self.tag, 0, count=1)
        return self.seen


def random_thumb(random, is_wide):
    """Leaves out what changes the core's mode, and so the instructions after it."""
    short = [range(0x4700), range(0x4800, 0xB600), range(0xBC00, 0xBD00), range(0xC000, 0xD000)]
    wide = [
        range(0xE800, 0xEA00),
        range(0xE8C0, 0xE8E0),
        range(0xF800, 0xF900),
        range(0xF900, 0xFC00),
    ]
    first = random.choice(random.choice(wide if is_wide else [*short, range(0xB400, 0xB600)]))
    second = random.getrandbits(16) & random.choice((0x7FFF, 0x7FFC, 0x703F))
    second -= second & 15 == 15  # pc is no index
    if first >> 8 == 0xF9 or first & 0xFF60 == 0xE840:
        first |= 0x10  # no store has a sign, and an exclusive one would fail here
    if first & 0xFFF0 == 0xE8D0:  # tbb and tbh, or ldrexb and ldrexh
        second = random.choice((0xF000, 0x0F40)) | second & 0x1F
    return (first | second << 16).to_bytes(4, "little")[: 2 + 2 * is_wide]


def random_code(target, random):
    if target != "rv32":
        return random_thumb(random, target == "cortex-m4" and random.random() < 0.75)
    if major := random.choice((0, 0, 0x03, 0x23, 0x13, 0x33)):
        return (random.getrandbits(25) << 7 | major).to_bytes(4, "little")
    return (random.getrandbits(14) << 2 | random.choice((0, 2))).to_bytes(2, "little")


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m4", "rv32"])
def test_the_digest_has_the_addresses_that_unicorn_reaches(target):
    core, random, accesses = load(link(target, {})), Random(target), 0
    watched, middle = Watched(core), core.ram[len(core.ram) // 2]
    for _ in range(1500):
        code = random_code(target, random)
        registers = [
            random.choice((0, middle)) + random.randrange(0, 256, 4) for _ in watched.names
        ]
        registers[0] *= target != "rv32"
        for number, value in enumerate(registers):
            core.set_register(number, value)
        core.write_flash(CODE, code + bytes(4))
        core.pc = CODE
        try:
            digest = core.resume(1).digest
            seen = watched.addresses(code + bytes(4), registers)
        except (SimulationError, unicorn.UcError):
            continue
        if core.pc < core.flash_size:
            assert digest == digest_of([CODE, *seen, core.pc]), (code.hex(), seen)
            accesses += bool(seen)
    assert accesses > 150
