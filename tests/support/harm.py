"""harm.py links|edits SEED ROUNDS: runs random builds, and compares each with the plain tools' result."""

import sys

sys.dont_write_bytecode = True

if __name__ == "__main__":
    from differential import edits, links

    {"links": links, "edits": edits}[sys.argv[1]].main(int(sys.argv[2]), int(sys.argv[3]))
