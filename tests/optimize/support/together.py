"""Adds to a generated program what threads do together: barriers, shared memory, volatile accesses,
atomics and warp operations. It also adds floating-point numbers and constant tables.

Threads share boards, each of two words for every thread and some more for the block. Between two
barriers, either each thread touches only its own words, or all threads only read. So the results do
not depend on the order in which threads run."""

from generate import FILES, RESULTS, Generator, Scope, Variable

COMMON = 4  # A board's words for the whole block: three counters and a flag
ATOMICS = ["Add", "Xor", "Max"]  # One for each counter, since each commutes only with itself
REALS = {"float": ("__fmul_rn", "__fmaf_rn", "__fsqrt_rn"), "double": ("__dmul_rn", "__fma_rn", "__dsqrt_rn")}
LIBRARY = FILES - 1  # The file of the small functions. Their callers are elsewhere, so that only -O inlines them


def board_words(threads: int) -> int:
    return COMMON + 2 * threads


def result_words(blocks: int, threads: int) -> int:
    return blocks * (threads * RESULTS + board_words(threads))


class TeamGenerator(Generator):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.keeps_misaligned_reals = seed % 8 == 0
        self.teams: list[str] = []  # Functions that every thread of a block must call together

    def add_library(self) -> None:
        super().add_library()
        for signature, body in {
            "u32 get(const u32 *board, u32 at)": "return board[at];",
            "void put(u32 *board, u32 at, u32 a)": "board[at] = a;",
            "void bump(u32 &word, u32 a)": "word = word * 5 + a;",
            "u32 peek(const volatile u32 *word)": "WAIT_A_LITTLE(); return *word;",
            "void poke(volatile u32 *word, u32 a)": "__threadfence_block(); *word = a;",
            "void meet()": "__syncthreads();",
            "void meet_warp()": "__syncwarp();",
            "u32 count(u32 a)": "return __syncthreads_count(a & 1);",
            "u32 swap_with(u32 a, u32 by)": "return __shfl_xor_sync(~0u, a, by);",
            "u32 take_from(u32 a, u32 lane)": "return __shfl_sync(~0u, a, lane);",
            "u32 poll(u32 a)": "return __ballot_sync(~0u, a & 1);",
            **{f"u32 do{name}(u32 *word, u32 a)": f"return atomic{name}(word, a);" for name in [*ATOMICS, "Exch"]},
        }.items():
            self.define(signature, body, LIBRARY)
        for file in range(FILES):
            self.define(f"u32 *dynamic{file}()", f"DYNAMIC_SHARED(all{file}, {4 << file}); return all{file};", file)
        self.add_reals()
        self.add_tables()
        if self.recursive:
            self.define(
                "u32 climb(const u32 *from, u32 *to, u32 depth)",
                f"if (!depth) return *from; bump(*to, from[1]); u32 a = climb(from, to, depth - 1); "
                f"return a * 3 + {self.random.choice(['*to', 'climb(to, to, 0)', 'climb(from + 1, to, 0)'])};",
            )

    def add_reals(self) -> None:
        for kind, (multiply, fuse, root) in REALS.items():
            for name, body in {
                "product": "a * b",
                "sum": "a + b",
                "scale": f"{multiply}(a, b)",
                "ratio": "a / b",
            }.items():
                self.define(f"{kind} {name}({kind} a, {kind} b)", f"return {body};", LIBRARY)
            self.define(f"{kind} fused({kind} a, {kind} b, {kind} c)", f"return {fuse}(a, b, c);", LIBRARY)
            self.define(f"{kind} root({kind} a)", f"return {root}(a);", LIBRARY)
        fields = ["u8 tag;", "float f;", "i16 count;", "double d;"]
        self.random.shuffle(fields)
        packing = self.random.choice(["", "__attribute__((packed))"])
        # NVIDIA's own link returns most misaligned fields wrongly, which leaves nothing to compare with.
        if packing and not self.keeps_misaligned_reals:
            fields = ["double d;", "float f;", "i16 count;", "u8 tag;"]
        self.header += f"struct {packing} Reals {{ {' '.join(fields)} }};\n"
        self.define(
            "Reals turn(Reals r, u32 a)",
            "r.tag += a; r.count ^= r.tag; float f = (float)r.d; r.d = r.f; r.f = f; return r;",
            LIBRARY,
        )

    def add_tables(self) -> None:
        kind = self.random.choice(["i8", "u16", "i32", "u64"])
        values = ", ".join(f"({kind}){self.random.getrandbits(64)}ull" for _ in range(5))
        self.define(
            "u32 look_up(u32 at)", f"static const {kind} table[6] = {{{values}}}; return table[at] >> 3;", LIBRARY
        )
        self.define("u32 *late()", "static u32 words[2] = {1, 2}; return words;", LIBRARY)
        self.define(
            "u32 total(const u32 *table, u32 size)",
            "u32 sum = 0; for (u32 i = 0; i < size; i++) sum = sum * 7 + table[i]; return sum;",
            LIBRARY,
        )

    def word(self, scope: Scope) -> str:
        return f"(u32){self.expression(scope, 1)}"

    def real(self, scope: Scope, kind: str, depth: int) -> str:
        """A positive number of moderate size. Nothing in it may be fused, though much could be if a
        product with 1 were dropped."""
        if not depth:
            return f"({kind})({self.word(scope)} % 16777215 + 1)"
        a, b, c = (self.real(scope, kind, depth - 1 if i == 0 else 0) for i in range(3))
        one, constant = f"({kind})1", f"({kind}){self.random.choice([1, 0.25, 3, 1024, 0.1])}"
        return self.random.choice(
            [
                f"sum(scale(product({a}, {b}), {one}), scale({c}, {c}))",
                f"fused(product({a}, {b}), {one}, product({c}, {c}))",
                f"fused({a}, {constant}, {b})",
                f"ratio({a}, {self.random.choice([b, constant])})",
                f"sum(root({a}), root({a}))",
                f"sum({a}, ratio(root({constant}), sum({constant}, {one})))",
            ]
        )

    def compute_reals(self, scope: Scope, lines: list[str]) -> None:
        name = self.name()
        lines += [
            f"Reals {name}; {name}.tag = {name}.count = (u8)seed;",
            f"{name}.f = {self.real(scope, 'float', 2)}; {name}.d = {self.real(scope, 'double', 1)};",
            f"{name} = turn({name}, seed);",
            f"seed += {name}.tag + {name}.count + __float_as_uint({name}.f) "
            f"+ (u32)(__double_as_longlong({name}.d) >> 29);",
        ]

    def read_tables(self, scope: Scope, lines: list[str]) -> None:
        name, size = self.name(), self.random.randint(1, 6)
        lines += [
            f"static const u32 {name}[{size}] = "
            f"{{{', '.join(str(self.random.getrandbits(31)) for _ in range(size))}}};",
            f"seed += total({name}, {size}) + look_up({self.random.choice([self.word(scope) + ' % 6', size - 1])});",
        ]
        if self.chance(0.4):  # Every block writes the same value, before it reads
            lines.append("if (!me) put(late(), 1, 77); meet(); seed += get(late(), 1) + get(late(), 0);")

    def touch_own(self, scope: Scope, board: str) -> str:
        at, value = f"{COMMON} + 2 * me + {self.random.randrange(2)}", self.word(scope)
        return self.random.choice(
            [
                f"put({board}, {at}, {value});",
                f"seed += get({board}, {at});",
                f"seed ^= do{self.random.choice([*ATOMICS, 'Exch'])}({board} + {at}, {value});",
                f"poke({board} + {at}, {value});",
                f"if (seed & 4) put({board}, {at}, {value});",
                f"for (u32 i = 0; i < seed % 4; i++) bump({board}[{at}], i);",
            ]
        )

    def share(self, scope: Scope, lines: list[str], boards: list[str]) -> None:
        """Each thread reads a neighbour's word before and after the neighbour changes it."""
        is_warp = self.chance(0.3)
        other = f"(me ^ {self.random.randint(1, 3)})" if is_warp else "(blockDim.x - 1 - me)"
        wait = (
            "meet_warp();" if is_warp else self.random.choice(["meet();", "__syncthreads();", "seed += count(seed);"])
        )
        board = self.random.choice(boards)
        alias = f"dynamic{self.random.randrange(FILES)}()" if board.startswith("dynamic") else board
        read = f"seed = seed * 3 + get({alias}, {COMMON} + 2 * {other} + {self.random.randrange(2)});"
        lines += [
            read,
            wait,
            *(self.touch_own(scope, board) for _ in range(self.random.randint(1, 4))),
            wait,
            read,
            "meet();",
        ]

    def tally(self, scope: Scope, lines: list[str], boards: list[str]) -> None:
        board, at = self.random.choice(boards), self.random.randrange(len(ATOMICS))
        lines += [
            f"seed += get({board}, {at}); meet();",
            f"do{ATOMICS[at]}({board} + {at}, {self.word(scope)}); meet();",
            f"seed ^= get({board}, {at}); meet();",
        ]

    def signal(self, lines: list[str], boards: list[str]) -> None:
        """Makes threads wait for a flag. The wait is bounded, so that a fault shows as a wrong result and hangs
        nothing."""
        flag, old = f"{self.random.choice(boards)} + {COMMON - 1}", self.name()
        lines += [
            f"u32 {old} = peek({flag}); meet();",
            f"if (me == blockDim.x - 1) poke({flag}, {old} + (seed | 1));",
            f"for (u32 i = 0; i < 1000000 && peek({flag}) == {old}; i++) {{}}",
            f"seed += peek({flag}); meet();",
        ]

    def talk_in_warp(self, scope: Scope, lines: list[str]) -> None:
        value, lane = self.word(scope), self.random.randint(1, 3)
        lines.append(
            "seed += " + self.random.choice([f"swap_with({value}, {lane});", f"take_from({value}, {lane});",
                                             f"poll({value});"])
        )

    def together(self, scope: Scope, boards: list[str], count: int) -> list[str]:
        """Returns statements that every thread reaches. Each ends with all boards free to be read."""
        lines: list[str] = []
        for _ in range(count):
            roll = self.random.random()
            if roll < 0.3:
                self.share(scope, lines, boards)
            elif roll < 0.42:
                self.tally(scope, lines, boards)
            elif roll < 0.52:
                self.signal(lines, boards)
            elif roll < 0.66:
                self.talk_in_warp(scope, lines)
            elif roll < 0.76:
                self.read_tables(scope, lines)
            elif roll < 0.88 or scope.depth:
                self.compute_reals(scope, lines)
            else:
                counter = self.name()
                body = self.together(scope.inner(), boards, self.random.randint(1, 2))
                lines += [f"for (u32 {counter} = 0; {counter} < rounds; {counter}++) {{", *body, "}"]
        return lines

    def add_team(self, name: str) -> None:
        scope = Scope([Variable("seed", "u32"), Variable("me", "u32", writable=False)])
        boards = ["first", "second", f"dynamic{self.random.randrange(FILES)}()"]
        lines = ["u32 me = threadIdx.x;", *self.together(scope, boards, self.random.randint(2, 4))]
        signature = f"void {name}(u32 *first, u32 *second, u32 &seed, u32 rounds)"
        self.define(signature, "\n".join(lines), self.random.randrange(LIBRARY))
        self.teams.append(name)

    def finish_kernel(self, scope: Scope, lines: list[str]) -> None:
        boards = ["near", "far", "dynamic1()"]
        lines += [
            f"__shared__ u32 near[{board_words(self.MOST_THREADS)}];",
            f"u32 me = threadIdx.x, *far = out + gridDim.x * blockDim.x * {RESULTS} "
            f"+ blockIdx.x * ({COMMON} + 2 * blockDim.x);",
            *(f"put({board}, {COMMON} + 2 * me, seed); put({board}, {COMMON + 1} + 2 * me, me);" for board in boards),
            f"if (me < {COMMON}) near[me] = far[me] = dynamic0()[me] = me;",
            "meet();",
        ]
        for name in self.teams:
            rounds = self.random.choice(["2", "3", "blockIdx.x % 3 + 2"])
            lines.append(f"{name}({self.random.choice(boards)}, {self.random.choice(boards)}, seed, {rounds});")
        for _ in range(self.recursive * self.random.randint(1, 2)):
            source = self.random.choice(["near", "near + 1", "far", "mine", "tile", "constants"])
            to = self.random.choice(["mine + 2", "tile + 1", "spare"])
            lines.append(f"{{ u32 spare[2] = {{seed, me}}; seed += climb({source}, {to}, me % 3); seed += spare[0]; }}")


def generate(seed: int) -> list[str]:
    """The sources of the long kernel, which need PORTABILITY before them. The kernel `run` takes result_words,
    board_words of dynamic shared memory, and blocks of 4 threads or of whole warps."""
    generator = TeamGenerator(seed)
    for i in range(3):
        generator.add_struct(f"S{i}")
    generator.add_library()
    for i in range(generator.random.randint(5, 7)):
        generator.add_function(f"f{i}")
    for i in range(generator.random.randint(2, 3)):
        generator.add_team(f"team{i}")
    generator.add_kernel()
    return [generator.header + file for file in generator.files]
