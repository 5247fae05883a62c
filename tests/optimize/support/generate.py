"""Writes what each thread of a random program's long kernel does alone; together.py adds the rest. The program
has several files and no undefined behaviour, and is valid both as CUDA and, with host.h, as C++."""

import random
from dataclasses import dataclass, field

RESULTS = 12  # 32-bit words that each thread writes
FILES = 3
SCALARS = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "bool", "u32", "u32"]

PORTABILITY = """#ifndef DYNAMIC_SHARED
#define DYNAMIC_SHARED(name, alignment) extern __shared__ __align__(alignment) unsigned name[]
#define DYNAMIC_BYTES(name) extern __shared__ char name[]
#define WAIT_A_LITTLE()
#endif
"""

HEADER = """typedef unsigned char u8; typedef signed char i8; typedef unsigned short u16; typedef short i16;
typedef unsigned u32; typedef int i32; typedef unsigned long long u64; typedef long long i64;
union Mix { u64 whole; u32 word[2]; i32 signed_word[2]; u16 half[4]; i16 signed_half[4];
  u8 byte[8]; i8 signed_byte[8]; };
struct View { u32 *data; u32 size; };
typedef u32 (*Step)(u32, u32 &);
extern __constant__ u32 constants[8];
extern __device__ Step steps[3];
template <class T> __device__ __noinline__ T twist(T a, T &b) { b = (T)((u64)b * 5 + 1); return (T)(a ^ b); }
struct Base { __device__ virtual u32 apply(u32 a) = 0; };
struct Derived : Base { u32 state; __device__ Derived(u32 a); __device__ u32 apply(u32 a) override; };
"""

MIX = [
    ("whole", "u64", 0),
    ("word", "u32", 2),
    ("signed_word", "i32", 2),
    ("half", "u16", 4),
    ("signed_half", "i16", 4),
    ("byte", "u8", 8),
    ("signed_byte", "i8", 8),
]

Member = tuple[str, str, int]  # Name, type, and length or 0


@dataclass
class Variable:
    name: str
    type: str
    length: int = 0
    writable: bool = True


@dataclass
class Function:
    name: str
    result: str
    parameters: list[tuple[str, str]]  # How it is passed, and its type
    cost: int = 1


@dataclass
class Scope:
    variables: list[Variable] = field(default_factory=list)
    arrays: list[tuple[str, str]] = field(default_factory=list)  # Pointers to u32, with lengths
    steps: list[str] = field(default_factory=list)
    repeats: int = 1
    depth: int = 0

    def inner(self, repeats: int = 1) -> "Scope":
        return Scope(self.variables[:], self.arrays[:], self.steps[:], self.repeats * repeats, self.depth + 1)


class Generator:
    MOST_THREADS = 128  # In a block

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.structs: dict[str, list[Member]] = {"Mix": MIX}
        self.packed: set[str] = set()
        self.functions: list[Function] = []
        self.header = HEADER
        self.files = [""] * FILES
        self.names = 0
        self.cost = 0
        self.recursive = self.chance(0.35)
        self.recurses_mutually = seed % 2 == 0
        self.indirect = self.chance(0.35)

    def chance(self, odds: float) -> bool:
        return self.random.random() < odds

    def name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def any_type(self) -> str:
        return self.random.choice(list(self.structs) if self.chance(0.6) else SCALARS)

    def add_struct(self, name: str) -> None:
        members = []
        if self.chance(0.35):
            self.packed.add(name)
        for i in range(self.random.randint(2, 4)):
            kind = self.random.choice(list(self.structs)[:2] if self.chance(0.2) else SCALARS)
            length = self.random.randint(2, 4) if kind in SCALARS and self.chance(0.25) else 0
            # NVIDIA's compiler fills an array in a packed struct with misaligned stores.
            members.append(
                (f"m{i}", self.random.choice(SCALARS), 0) if name in self.packed else (f"m{i}", kind, length)
            )
        self.structs[name] = members
        fields = " ".join(f"{kind} {member}{f'[{length}]' if length else ''};" for member, kind, length in members)
        self.header += f"struct {'__attribute__((packed)) ' * (name in self.packed)}{name} {{ {fields} }};\n"

    def place(self, scope: Scope, writable: bool) -> tuple[str, str]:
        """Returns a scalar somewhere inside a variable, and its type."""
        if scope.arrays and self.chance(0.15):
            pointer, size = self.random.choice(scope.arrays)
            return f"{pointer}[{self.index(scope)} % {size}]", "u32"
        variable = self.random.choice([v for v in scope.variables if v.writable or not writable])
        text, kind, length = variable.name, variable.type, variable.length
        while True:
            if length:
                text += (
                    f"[{self.index(scope)} % {length}]" if self.chance(0.15) else f"[{self.random.randrange(length)}]"
                )
            if kind in SCALARS:
                return text, kind
            member, kind, length = self.random.choice(self.structs[kind])
            text += f".{member}"

    def index(self, scope: Scope) -> str:
        return "(u32)" + self.random.choice(
            [v.name for v in scope.variables if v.type in SCALARS and not v.length][-3:]
        )

    def expression(self, scope: Scope, depth: int = 2) -> str:
        if depth == 0 or self.chance(0.2):
            if self.chance(0.25):
                values = [0, 1, 3, 127, 128, 255, 32768, 2**31, 2**32 - 1, self.random.getrandbits(64)]
                return f"{self.random.choice(values)}ull"
            return self.place(scope, False)[0]
        a, b = self.expression(scope, depth - 1), self.expression(scope, depth - 1)
        wide, narrow = self.random.choice(["u32", "u32", "u64"]), self.random.choice(SCALARS[:8])
        return self.random.choice(
            [
                *(f"(({wide}){a} {operator} ({wide}){b})" for operator in "++-*^^&|"),
                f"(({wide}){a} << ((u32){b} & 15))",
                f"(({narrow}){a} >> ((u32){b} & 7))",
                f"({narrow}){a}",
                f"(({wide}){a} {self.random.choice('/%')} (({wide}){b} % 97 + 1))",
                f"(({narrow}){a} < ({narrow}){b})",
                f"(({narrow}){a} > ({narrow}){b} ? ({narrow}){a} : ({narrow})5)",
                f"(constants[(u32){a} % 8] + own[(u32){b} % 2])",
            ]
        )

    def value(self, scope: Scope, kind: str, length: int = 0) -> str:
        if length:
            return "{" + ", ".join(self.value(scope, kind) for _ in range(length)) + "}"
        if kind in SCALARS:
            return f"({kind}){self.expression(scope, 0 if self.chance(0.6) else 1)}"
        members = MIX[:1] if kind == "Mix" else self.structs[kind]
        return kind + "{" + ", ".join(self.value(scope, each, size) for _, each, size in members) + "}"

    def declare(self, scope: Scope, lines: list[str], kind: str, length: int = 0, value: str | None = None) -> str:
        name = self.name()
        lines.append(f"{kind} {name}{f'[{length}]' if length else ''} = {value or self.value(scope, kind, length)};")
        scope.variables.append(Variable(name, kind, length))
        return name

    def object_of(self, scope: Scope, lines: list[str], kind: str) -> str:
        """Returns an object to pass. It is often one that exists already, so that two arguments may be the same."""
        known = [v.name for v in scope.variables if v.type == kind and v.writable and not v.length]
        known += [
            f"{v.name}.{member}"
            for v in scope.variables
            if v.writable and v.type not in ("Mix", *SCALARS, *self.packed)
            for member, each, length in self.structs[v.type]
            if each == kind and not length
        ]
        if kind == "u32":
            known += [f"{pointer}[0]" for pointer, _ in scope.arrays]
        return self.random.choice(known) if known and self.chance(0.75) else self.declare(scope, lines, kind)

    def array(self, scope: Scope, lines: list[str]) -> tuple[str, str]:
        if not scope.arrays or self.chance(0.4):
            length = self.random.randint(1, 7)
            scope.arrays.append((self.declare(scope, lines, "u32", length), f"{length}u"))
            return scope.arrays[-1]
        return self.random.choice(scope.arrays)

    def step(self, scope: Scope) -> str:
        table = [f"steps[{self.index(scope)} % 3]"] if self.indirect else []
        return self.random.choice([*scope.steps, *table, f"step{self.random.randrange(3)}"])

    def argument(self, scope: Scope, lines: list[str], passing: str, kind: str) -> str:
        if passing == "value" and kind in SCALARS:
            return self.value(scope, kind)
        if passing == "pointer":
            first, second = self.object_of(scope, lines, kind), self.object_of(scope, lines, kind)
            return f"{self.index(scope)} & 1 ? &{first} : &{second}" if self.chance(0.25) else f"&{first}"
        if passing == "array":
            return ", ".join(self.array(scope, lines))
        if passing == "view":
            return "View{{{}, {}}}".format(*self.array(scope, lines))
        return self.step(scope) if passing == "step" else self.object_of(scope, lines, kind)

    def call(self, scope: Scope, lines: list[str], function: Function) -> None:
        self.cost += function.cost * scope.repeats
        arguments = ", ".join(self.argument(scope, lines, *parameter) for parameter in function.parameters)
        if function.result == "void":
            lines.append(f"{function.name}({arguments});")
        else:
            self.declare(scope, lines, function.result, value=f"{function.name}({arguments})")

    def assign(self, scope: Scope, lines: list[str]) -> None:
        text, kind = self.place(scope, True)
        lines.append(f"{text} = ({kind})((u64){text} * 3 + (u64){self.expression(scope)});")

    def loop(self, scope: Scope, lines: list[str], result: str) -> None:
        counter, inner = self.name(), scope.inner(4)
        inner.variables.append(Variable(counter, "u32", writable=False))
        if scope.arrays and self.chance(0.7):
            pointer, bound = self.random.choice(scope.arrays)
            inner.variables.append(Variable(f"{pointer}[{counter}]", "u32"))
            first = [f"{pointer}[{counter}] += (u32){self.expression(inner, 1)};"]
        else:
            bound, first = self.declare(scope, lines, "u32", value=f"{self.index(scope)} % 5"), []
            scope.variables.pop()
        leave = [f"if ((u32){self.expression(inner, 1)} % 7 == 0) {self.random.choice(['break', 'continue'])};"]
        lines += [
            f"for (u32 {counter} = 0; {counter} < {bound}; {counter}++) {{",
            *first,
            *(leave if self.chance(0.2) else []),
            *self.block(inner, result, self.random.randint(0, 1)),
            "}",
        ]

    def branch(self, scope: Scope, lines: list[str], result: str) -> None:
        if self.chance(0.2):
            lines.append(f"switch ({self.index(scope)} % 7) {{")
            for case in range(6):
                lines.append(f"case {case}:")
                self.assign(scope, lines)
                lines.append("break;" if self.chance(0.8) else "")
            lines.append("}")
            return
        lines += [f"if ((u32){self.expression(scope, 1)} & 1) {{", *self.block(scope.inner(), result, 1)]
        if result and self.chance(0.25):
            lines.append("return;" if result == "void" else f"return {self.value(scope, result)};")
        lines += ["} else {", *self.block(scope.inner(), result, self.random.randint(0, 1)), "}"]

    def counted_loop(self, scope: Scope, lines: list[str]) -> None:
        """Makes a loop that nvcc unrolls, since its body is a call or two. `churn` is large, so inlining multiplies the
        code."""
        kind, i, word = self.random.choice(["i32", "i32", "u32", "u64"]), self.name(), self.name()
        count, cells = self.name(), self.name()
        lines += [
            f"{kind} {count} = {self.index(scope)} % 12, {i} = 0;",
            f"u32 {word} = {self.value(scope, 'u32')}, {cells}[24];",
            f"for (u32 at = 0; at < 24; at++) {cells}[at] = at;" if self.chance(0.5) else f"fill({cells}, 24);",
        ]
        steps = [
            f"{word} = churn({word}, {cells}[0]);",
            f"{word} += churn({i}, {cells}[{i}]);",
            f"{word} ^= churn({cells}[{i} + 1], {cells}[2 * {i}]);",
            f"{word} += churn({cells}[{i} * ({count} & 1)], {cells}[23]);",
            f"if ({word} & 1) {word} += churn({i}, {cells}[1]); else {word} >>= 1;",
        ]
        test = f"{i} {self.random.choice(['<', '<', '<', '<=', '!='])} {count}"
        loop = f"for ({i} = {int('<' in test and self.chance(0.1))}; {test}; {i}++) "
        loop += "{ " + " ".join(self.random.sample(steps, self.random.randint(1, 2))) + " }"
        lines.append(f"for (u32 turn = 0; turn <= {count} % 2; turn++) {loop}" if self.chance(0.25) else loop)
        after = f" + (u32){i}" * self.chance(0.3)
        self.declare(scope, lines, "u32", value=f"{word} + {cells}[{word} % 24]{after}")

    def special(self, scope: Scope, lines: list[str]) -> None:
        word, other, name = self.object_of(scope, lines, "u32"), self.value(scope, "u32"), self.name()
        kind = self.random.choice(SCALARS[:8])
        choices = [
            f"{self.step(scope)}({other}, {word})",
            f"helper({other})",
            f"twist<{kind}>({other}, {self.object_of(scope, lines, kind)})",
            f"((const u8 *)&{word})[{self.random.randrange(4)}]",
        ]
        choices += [f"descend({other} % 4, {word})"] * (2 * self.recursive)
        if self.indirect and self.chance(0.3):
            lines.append(f"Derived {name}({other});")
            choices = [f"dispatch({name}, {word})"]
        self.declare(scope, lines, "u32", value=self.random.choice(choices))

    def block(self, scope: Scope, result: str, count: int) -> list[str]:
        lines: list[str] = []
        for _ in range(count):
            self.cost += scope.repeats
            roll = self.random.random()
            callees = [f for f in self.functions if self.cost + f.cost * scope.repeats < 120]
            if roll < 0.3 and callees:
                self.call(scope, lines, self.random.choice(callees))
            elif roll < 0.42:
                self.special(scope, lines)
            elif roll < 0.7 and scope.depth < 2:
                (self.loop if roll < 0.58 else self.branch)(scope, lines, result)
            elif roll < 0.76:
                kind = self.random.choice(list(self.structs))
                lines.append(f"{self.object_of(scope, lines, kind)} = {self.object_of(scope, lines, kind)};")
            else:
                self.assign(scope, lines)
        return lines

    def parameter(self, scope: Scope, passing: str, kind: str) -> str:
        name = self.name()
        if passing == "step":
            scope.steps.append(name)
            return f"Step {name}"
        if passing in ("array", "view"):
            scope.arrays.append((name, f"{name}_size") if passing == "array" else (f"{name}.data", f"{name}.size"))
            return f"u32 *{name}, u32 {name}_size" if passing == "array" else f"const View &{name}"
        scope.variables.append(Variable(f"(*{name})" if passing == "pointer" else name, kind, 0, passing != "const"))
        return {"value": f"{kind} ", "reference": f"{kind} &", "const": f"const {kind} &", "pointer": f"{kind} *"}[
            passing
        ] + name

    def define(self, signature: str, body: str, file: int | None = None) -> None:
        self.header += f"__device__ {signature};\n"
        self.files[self.random.randrange(FILES) if file is None else file] += f"__device__ {signature} {{\n{body}\n}}\n"

    def add_function(self, name: str) -> None:
        ways = ["value", "value", "reference", "reference", "const", "pointer", "pointer", "array", "view", "step"]
        parameters = [("value", "u32")] + [
            (self.random.choice(ways), self.any_type()) for _ in range(self.random.randint(1, 3))
        ]
        function = Function(name, "void" if self.chance(0.2) else self.any_type(), parameters)
        scope, self.cost = Scope(), 1
        signature = f"{function.result} {name}({', '.join(self.parameter(scope, *each) for each in parameters)})"
        lines = self.block(scope, function.result, self.random.randint(2, 4))
        if function.result != "void":
            lines.append(f"return {self.value(scope, function.result)};")
        self.define(signature, "\n".join(lines))
        function.cost = self.cost
        self.functions.append(function)

    def add_library(self) -> None:
        def number() -> int:
            return self.random.getrandbits(31)

        for file in range(FILES):
            self.files[file] += (
                f"static __device__ u32 own[2] = {{{number()}, {number()}}};\n"
                f"static __device__ __noinline__ u32 helper(u32 a) {{ return a * {number()}u + own[a & 1]; }}\n"
            )
        for i in range(3):
            self.define(f"u32 step{i}(u32 a, u32 &b)", f"b = b * {number()}u + a; return b >> {i + 1};")
        self.define("u32 blend(Mix &mix)", f"mix.half[2] = mix.byte[1]; return mix.word[1] ^ {number()}u;", 1)
        rounds = "".join(f"a = (a ^ a >> {i % 13 + 3}) * {number() | 1}u; " for i in range(34))
        self.define("u32 churn(u32 a, u32 &b)", f"a += b; {rounds}b ^= a; return a >> 7;", 1)
        self.define("void fill(u32 *words, u32 size)", "for (u32 i = 0; i < size; i++) words[i] = i * i;", 2)
        scope = Scope([Variable("turn", "u32"), *(Variable(f"words[{i}]", "u32") for i in range(3))], depth=1)
        self.define("void stir(u32 *words, u32 turn)", "\n".join(self.block(scope, "void", 4)), 2)
        for kind in SCALARS[4:8]:
            self.define(f"u64 divide({kind} a, {kind} b)", "return (u64)(a / b) * 31 + (u64)((a ^ 1) % b);", 2)
        self.files[1] += f"__constant__ u32 constants[8] = {{{', '.join(str(number()) for _ in range(8))}}};\n"
        if self.recursive:
            below = (
                "ascend(depth - 1, &mine)"
                if self.recurses_mutually
                else "descend(depth - 1, mine = step0(depth, mine))"
            )
            self.define(
                "u32 descend(u32 depth, u32 &sum)",
                f"if (!depth) return sum; u32 mine = sum + depth, got = {below}; sum ^= got; return mine;",
            )
            self.define(
                "u32 ascend(u32 depth, u32 *sum)", "u32 a = step0(depth, *sum); return a + descend(depth, *sum);"
            )
        if self.indirect:
            self.files[2] += (
                "__device__ Step steps[3] = {step2, step0, step1};\n"
                "__device__ Derived::Derived(u32 a) : state(a) {}\n"
                f"__device__ u32 Derived::apply(u32 a) {{ return state += a * {number()}u; }}\n"
            )
            self.define(
                "u32 dispatch(Base &base, u32 a)", "u32 first = base.apply(a); return first ^ base.apply(a + 1);"
            )

    def frame_calls(self, callees: list[str], outer: str) -> str:
        """Makes calls that change `a`: one after another, in a loop, in a branch, or as another's argument."""

        def call(argument: str = "a") -> str:
            return f"{self.random.choice(callees)}({argument}, {outer}, row)"

        def forms() -> list[str]:
            return [
                f"row = {call()}; a += row.words[a % 3];",
                f"a += {call(f'{call()}.words[1]')}.words[2];",
                f"for (u32 turn = 0; turn < (*{outer} & 1) + 1; turn++) row = {call('a + turn')};",
                f"if (a & 2) row = {call()}; else a ^= {call('~a')}.words[0];",
            ]

        return " ".join(self.random.choice(forms()) for _ in range(self.random.randint(1, 2)))

    def add_frames(self) -> list[str]:
        """Adds functions whose arrays and arguments must stay on the stack, and outlive the calls that they make."""
        self.header += "struct Row { u32 words[3]; };\n"
        names: list[str] = []
        for i in range(3):
            kind, size = self.random.choice(["u8", "u16", "u32", "u64"]), self.random.randint(2, 5)
            self.define(
                f"Row frame{i}(u32 a, u32 *outer, Row row)",
                f"{kind} mine[{size}]; u32 lent[2] = {{a, ~a}}; "
                f"for (u32 i = 0; i < {size}; i++) mine[i] = ({kind})(a * 77 >> i); "
                f"mine[a % {size}] += outer[a & 1]; row.words[a % 3] += {i + 1}; "
                + (self.frame_calls(names[-1:] + names[:1], self.random.choice(["lent", "outer"])) if i else "")
                + f" outer[a >> 1 & 1] ^= a; row.words[a % 3] += mine[a / 3 % {size}] + lent[a & 1]; return row;",
            )
            names.append(f"frame{i}")
        return names

    def scalars_of(self, text: str, kind: str, length: int = 0) -> list[str]:
        if length:
            return [each for i in range(length) for each in self.scalars_of(f"{text}[{i}]", kind)]
        if kind in SCALARS:
            return [text]
        members = MIX[:1] if kind == "Mix" else self.structs[kind]
        return [each for member, inner, size in members for each in self.scalars_of(f"{text}.{member}", inner, size)]

    def finish_kernel(self, scope: Scope, lines: list[str]) -> None:
        """A subclass may override this to add statements of its own."""

    def add_kernel(self) -> None:
        scope = Scope([Variable("seed", "u32")], [("mine", "4u"), ("tile", "3u")])
        lines = [
            f"__shared__ u32 tiles[{self.MOST_THREADS}][3];",
            "u32 id = blockIdx.x * blockDim.x + threadIdx.x, seed = (id + 1) * 2654435761u;",
            f"u32 *mine = out + id * {RESULTS}, *tile = tiles[threadIdx.x];",
            "for (u32 i = 0; i < 4; i++) tile[i % 3] = mine[i] = seed >> i;",
        ]
        lines += ["Mix start = {seed};", "seed += blend(start);"]
        for function in self.functions[-5:]:
            self.cost = 0
            self.call(scope, lines, function)
            lines += self.block(scope, "", 1)
        lines += [
            f"for (u32 i = 0; i < seed % 5 + {self.random.randrange(2)}; i++) "
            f"stir({self.random.choice(['mine', 'tile'])}, i);"
        ]
        kind = self.random.choice(SCALARS[4:8])
        divisor = self.random.choice(
            [1, 2, 7, 64, self.random.getrandbits(self.random.randint(2, int(kind[1:]) - 1)) + 1]
        )
        self.declare(scope, lines, "u64", value=f"divide(({kind})(seed * 0x9e3779b97f4a7c15ull), ({kind}){divisor}ull)")
        for _ in range(2):
            self.counted_loop(scope, lines)
        calls = self.frame_calls(self.add_frames(), self.random.choice(["mine", "pair"]))
        lines.append(f"{{ u32 a = seed, pair[2] = {{a, 1}}; Row row = {{{{a, 2, 3}}}}; {calls}")
        lines.append("seed += a + row.words[a % 3] + pair[a & 1]; }")
        self.finish_kernel(scope, lines)
        lines.append("u64 sums[4] = {tile[0], tile[1], tile[2], 0};")
        scalars = [each for v in scope.variables for each in self.scalars_of(v.name, v.type, v.length)]
        lines += [f"sums[{i % 4}] = sums[{i % 4}] * 1000003 + (u64){each};" for i, each in enumerate(scalars)]
        lines.append("for (u32 i = 0; i < 8; i++) mine[4 + i] = (u32)(sums[i / 2] >> i % 2 * 32);")
        self.files[0] += 'extern "C" __global__ void run(u32 *out, u32) {\n' + "\n".join(lines) + "\n}\n"
