"""Writes functions into the files of a random program, for the kernels of state.py to call. Those made here
take a number and give one, and leave nothing behind for another launch."""

import random

from generate import Generator

HEADER = """typedef unsigned u32; typedef unsigned long long u64;
typedef u32 (*Mixer)(u32);
struct Span { u32 *words; u32 size; };
struct Pair { u32 x, y; };
"""
FIELDS = ["unsigned char", "signed char", "unsigned short", "short", "u32", "float"]


class FunctionGenerator:
    def __init__(self, seed: int, least_files: int) -> None:
        self.random = random.Random(f"state {seed}")
        self.header = HEADER
        self.files = [""] * self.random.randint(least_files, 5)
        self.names = 0
        self.indirect = self.chance(0.3)

    def chance(self, odds: float) -> bool:
        return self.random.random() < odds

    def name(self) -> str:
        self.names += 1
        return f"g{self.names}"

    def number(self) -> int:
        return self.random.getrandbits(31)

    def values(self, size: int) -> str:
        return "{" + ", ".join(str(self.number()) for _ in range(size)) + "}"

    def any_file(self) -> int:
        return self.random.randrange(len(self.files))

    def define(self, result: str, parameters: str, body: str, file: int | None = None) -> str:
        """Adds a function to one file, and gives its name."""
        name = self.name()
        head = f"__device__ {'__noinline__ ' * self.chance(0.2)}{result} {name}({parameters})"
        self.header += f"{head};\n"
        self.files[self.any_file() if file is None else file] += f"{head} {{ {body} }}\n"
        return name

    def define_weakly(self, result: str, parameters: str, body: str) -> str:
        """Adds a function of which each file that uses it has a definition."""
        name, is_template = self.name(), self.chance(0.5)
        self.header += "template <int N> " if is_template else "inline "
        self.header += f"__device__ {'__noinline__ ' * self.chance(0.5)}{result} {name}({parameters}) {{ {body} }}\n"
        return f"{name}<{self.names}>" if is_template else name

    def define_anyhow(self, result: str, parameters: str, body: str) -> str:
        return (self.define_weakly if self.chance(0.35) else self.define)(result, parameters, body)

    def team(self) -> str:
        """Adds a function in which the threads of a block swap numbers through a shared array inside a function."""
        array = f"__shared__ u32 board[{Generator.MOST_THREADS}];"
        put = "__syncthreads(); BOARD[threadIdx.x] = a; __syncthreads();"
        get = f"return BOARD[blockDim.x - 1 - threadIdx.x] + {self.number()};"
        if self.chance(0.4):
            return self.define_anyhow("u32", "u32 a", f"{array} {put} {get}".replace("BOARD", "board"))
        if self.chance(0.25):
            array = f"DYNAMIC_SHARED(board{self.names}, {self.random.choice([4, 16, 64])});"
            board = self.define("u32 *", "", f"{array} return board{self.names};") + "()"
        else:
            board = self.define("u32 *", "", f"{array} return board;") + "()"
        putter = self.define_anyhow("void", "u32 a", put.replace("BOARD", board))
        getter = self.define_anyhow("u32", "", get.replace("BOARD", board))
        if self.indirect and self.chance(0.5):
            other = self.define("u32", "", "return 7;")
            getter = f"(blockDim.x > {Generator.MOST_THREADS} ? {other} : {getter})"
        return self.define("u32", "u32 a", f"{putter}(a); return {getter}();")

    def record_team(self) -> str:
        """Half the threads write packed records into dynamic shared memory, and all read them. Four fields
        for every second thread fit there, after a gap that may spoil their alignment."""
        kind, array = self.name(), self.name()
        fields = {f"m{i}": self.random.choice(FIELDS) for i in range(self.random.choice([2, 3, 4, 4]))}
        if self.chance(0.4):
            fields = dict.fromkeys(fields, fields["m0"])
        members = " ".join(f"{field} {name};" for name, field in fields.items())
        self.header += f"struct __attribute__((packed)) {kind} {{ {members} }};\n"
        writes = " ".join(f"to->{name} = ({field})(a >> {name[1]} & 0xffffff);" for name, field in fields.items())
        reads = " ".join(
            f"a = a * 5 + {'__float_as_uint' * (field == 'float')}(from->{name});" for name, field in fields.items()
        )
        write = self.define_anyhow("void", f"{kind} *to, u32 a", writes)
        read = self.define_anyhow("u32", f"const {kind} *from, u32 a", f"{reads} return a;")
        loop = self.random.choice(["u32 at = a % half;", "for (u32 at = a % half; at < half; at += half / 3 + 1)"])
        return self.define(
            "u32",
            "u32 a",
            f"DYNAMIC_BYTES({array}); u32 half = blockDim.x / 2; "
            f"{kind} *all = ({kind} *)({array} + {self.random.choice([0, 0, 0, 1, 2, 4, 8])}); __syncthreads(); "
            f"if (threadIdx.x < half) {write}(all + threadIdx.x, a); __syncthreads(); "
            f"{loop} a = {read}(all + at, a); return a;",
        )

    def recursion(self) -> str:
        """Adds a function that reads a const reference, which may be to what it writes, and ends by calling itself."""
        touch = self.define("void", "Pair *pair", f"pair->y = pair->y * {self.number()}u + pair->x;")
        itself, result = f"g{self.names + 1}", self.random.choice(["void", "u32"])

        def call(depth: str) -> str:
            pair = self.random.choice(["next", "next", "pair", "Pair{next.y, sum}"])
            return f"{itself}({pair}, {self.random.choice(['sum', 'sum', 'sum', 'next.x'])}, {depth})"

        steps = [f"{touch}(&next);", "sum = sum * 3 + next.y;", "next.x ^= pair.y;", f"{call('depth / 2')};"]
        body = (
            "sum += 1; " * self.chance(0.2)
            + "Pair next = {pair.y + depth, pair.x * 7}; sum += next.x; "
            + f"if (!depth) return {'next.y' * (result == 'u32')}; "
            + " ".join(self.random.sample(steps, self.random.randint(1, 4)))
            + f" return {call('depth - 1')};"
        )
        self.define(result, "const Pair &pair, u32 &sum, u32 depth", body)
        start = f"{itself}(pair, {self.random.choice(['sum', 'sum', 'pair.y'])}, a % 4)"
        body = f"Pair pair = {{a, ~a}}; u32 sum = 1; {'a = ' * (result == 'u32')}{start}; return a + sum + pair.y;"
        return self.define_anyhow("u32", "u32 a", body)
