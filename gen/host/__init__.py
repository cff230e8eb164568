"""The other end of the wire: keys in files, and the generated C run on this machine."""
