"""python pack.py IMAGE SIGNATURE SLOT: writes the length, the signature and then the image."""

import sys
from pathlib import Path

from kummergen import KummergenError
from kummergen.keys import Signature

if len(sys.argv) != 4:
    sys.exit(__doc__)
try:
    image, signature = Path(sys.argv[1]).read_bytes(), Signature.load(sys.argv[2])
    Path(sys.argv[3]).write_bytes(len(image).to_bytes(4, "little") + bytes(signature) + image)
except (KummergenError, OSError) as error:
    sys.exit(str(error))
