"""The other end of uno.ino. Every secret here comes from the operating system's random source.

python gateway.py provision          makes the keys, and provisioned.h for the sketch
python gateway.py check < serial.txt checks what the sketch printed
"""

import hashlib
import os
import re
import sys
from pathlib import Path

from kummergen import KummergenError
from kummergen.keys import ExchangeKey, SigningKey, VerifyingKey

HERE = Path(__file__).parent
COMMAND = b"report"


def provision() -> None:
    exchange, signer = ExchangeKey.generate(), SigningKey.generate()
    device_exchange, device_signer = ExchangeKey.generate(), SigningKey.generate()
    exchange.save(HERE / "gateway-exchange.key")
    signer.save(HERE / "gateway-signing.key")
    device_signer.public_key().save(HERE / "device.pub")
    arrays = {
        "DEVICE_EXCHANGE_SECRET": bytes(device_exchange),
        "DEVICE_SIGNING_SEED": bytes(device_signer),
        "GATEWAY_EXCHANGE_KEY": bytes(exchange.public_key()),
        "GATEWAY_VERIFYING_KEY": bytes(signer.public_key()),
        "COMMAND": COMMAND,
        "COMMAND_SIGNATURE": bytes(signer.sign(COMMAND)),
    }
    private = os.open(HERE / "provisioned.h", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with os.fdopen(private, "w") as header:
        header.write("// One device's secrets: keep this file out of version control.\n")
        for name, content in arrays.items():
            numbers = ", ".join(map(str, content))
            header.write(f"static const uint8_t {name}[] PROGMEM = {{{numbers}}};\n")


def check(transcript: str) -> None:
    def received(name: str) -> bytes:
        found = re.search(rf"{name}=((?:[0-9A-F]{{2}})+)", transcript)
        if not found:
            sys.exit(f"the device sent no {name}")
        return bytes.fromhex(found[1])

    VerifyingKey.load(HERE / "device.pub").verify(received("signature"), received("report"))
    exchange, device = ExchangeKey.load(HERE / "gateway-exchange.key"), received("exchange_key")
    values = bytes(exchange.exchange(device)) + device + bytes(exchange.public_key())
    key_and_tag = hashlib.shake_128(values).digest(48)
    if received("report") != key_and_tag[32:]:
        sys.exit("the device has another session key")
    print("the device's signature is valid, and both sides have the same session key")


if __name__ == "__main__":
    try:
        if sys.argv[1:] == ["provision"]:
            provision()
        elif sys.argv[1:] == ["check"]:
            check(sys.stdin.buffer.read().decode(errors="replace"))
        else:
            sys.exit(__doc__)
    except (KummergenError, OSError) as error:
        sys.exit(str(error))
