"""Writes the side of a random program that lies between its kernels: variables of every kind, many kernels
in many files that reach them, and the order in which the host launches kernels and sets tables.

A serial kernel has one thread, and may read and write any variable. A parallel kernel adds to one variable
and only reads the others. So the results do not depend on the order in which threads run."""

from dataclasses import dataclass, replace

from functions import FunctionGenerator

# Only nvcc's host object shows that a table is const, so these tables are in one file that all programs share.
# TABLE stands for `const`, which g++ would take at its word.
CONST_TABLES = {f"fixed{i}": ["__constant__", "__device__"][i % 2] for i in range(6)}
CONST_SIZE = 4
CONST_DECLARATIONS = "".join(
    f"extern {space} TABLE unsigned {name}[{CONST_SIZE}]; __device__ unsigned {name}_at(unsigned at);\n"
    for name, space in CONST_TABLES.items()
)
CONST_DEFINITIONS = "".join(
    f"extern {space} TABLE unsigned {name}[{CONST_SIZE}] = {{{i}1, {i}2, {i}3, {i}4}};\n"
    f"__device__ unsigned {name}_at(unsigned at) {{ return {name}[at]; }}\n"
    for i, (name, space) in enumerate(CONST_TABLES.items(), 1)
)
# The files whose host code sets some of them. The first is the one that defines them.
SETTERS = {"tables.cu": ["fixed4"], "by_nvcc.cu": ["fixed0", "fixed1"], "by_gcc.cpp": ["fixed2", "fixed3"]}


@dataclass
class Launch:
    kernel: str
    seed: int
    is_serial: bool


@dataclass
class Upload:
    """The host copies words to the start of a table."""

    table: str
    words: list[int]


@dataclass
class Variable:
    """An array of words. In the texts, AT stands for an index and VALUE for what is written."""

    size: int
    read: str
    write: str = ""
    address: str = ""  # Empty unless kernels may write through it
    table: str = ""  # Its name, if the host sets it


def through(address: str, size: int) -> Variable:
    return Variable(size, f"({address})[AT]", f"({address})[AT] = VALUE;", address)


class StateGenerator(FunctionGenerator):
    def __init__(self, seed: int, least_files: int) -> None:
        super().__init__(seed, least_files)
        self.header += CONST_DECLARATIONS
        self.kernel_files = range(1 if self.chance(0.15) else len(self.files))
        self.setters = [name for name in SETTERS if name == "tables.cu" or self.chance(0.7)]
        self.preparations: list[str] = []  # Statements of the first kernel
        self.variables = [self.disguised(self.variable()) for _ in range(self.random.randint(5, 8))]
        kinds = [self.team, self.team, self.record_team, self.recursion]
        self.teams = [self.random.choice(kinds)() for _ in range(self.random.randint(1, 3))]
        self.used: dict[str, int] = {}  # The sizes of the tables that some kernel reads
        self.steps = self.sequence([self.kernel() for _ in range(self.random.randint(4, 7))])

    def static_behind_accessor(self, size: int) -> Variable:
        if self.chance(0.4):
            accessor = self.define_anyhow("u32 &", "", f"static u32 a = {self.number()}; return a;")
            return through(f"&{accessor}()", 1)
        words = f"static u32 a[{size}] = {self.values(size)};"
        if self.chance(0.3):
            return through(self.define_anyhow("Span", "", f"{words} return Span{{a, {size}}};") + "().words", size)
        return through(self.define_anyhow("u32 *", "", f"{words} return a;") + "()", size)

    def static_in_its_only_user(self, size: int) -> Variable:
        body = f"static u32 a[{size}] = {self.values(size)}; if (sets) a[at] = value; return a[at];"
        name = self.define_anyhow("u32", "u32 at, u32 value, bool sets", body)
        return Variable(size, f"{name}(AT, 0, false)", f"{name}(AT, VALUE, true);")

    def singleton(self, size: int) -> Variable:
        kind = self.name()
        self.header += f"struct {kind} {{ u64 before; u32 words[{size}]; }};\n"
        body = f"static {kind} one = {{1, {self.values(size)}}}; return one;"
        return through(self.define_anyhow(f"{kind} &", "", body) + "().words", size)

    def variable_template(self, size: int) -> Variable:
        name = self.name()
        self.header += f"template <int N> __device__ u32 {name}[N] = {self.values(size)};\n"
        return through(f"{name}<{size}>", size)

    def file_static(self, size: int) -> Variable:
        """Makes a file-local variable whose name other files use too. Its address may also escape through a pointer's
        initial value."""
        file, pointer = self.any_file(), self.name()
        name = f"local{self.files[file].count('u32 local')}"
        self.files[file] += f"static __device__ u32 {name}[{size}] = {self.values(size)};\n"
        if self.chance(0.5):
            address = self.define("u32 *", "", f"return {name};", file) + "()"
        else:
            self.header += f"extern __device__ u32 *{pointer};\n"
            self.files[file] += f"__device__ u32 *{pointer} = {name};\n"
            address = pointer
        return replace(through(address, size), read=self.define("u32", "u32 at", f"return {name}[at];", file) + "(AT)")

    def table(self, size: int) -> Variable:
        """Makes a variable whose name may look like that of a table that the compiler made."""
        name = self.random.choice(["", "", "__const_", "__cudart_"]) + self.name()
        space = self.random.choice(["__constant__", "__device__"])
        self.header += f"extern {space} u32 {name}[{size}];\n"
        self.files[self.any_file()] += f"{space} u32 {name}[{size}] = {self.values(size)};\n"
        is_written = space == "__device__" and self.chance(0.4)
        return replace(through(name, size) if is_written else Variable(size, f"{name}[AT]"), table=name)

    def hidden_constants(self, size: int) -> Variable:
        """Makes a table in constant memory that is weak, or has the name of one in another file."""
        name, file = self.name(), self.any_file()
        if self.chance(0.4):
            self.header += f"template <int N> __constant__ u32 {name}[N] = {self.values(size)};\n"
            return Variable(size, f"{name}<{size}>[AT]")
        name = f"near{self.files[file].count('u32 near')}"
        self.files[file] += f"static __constant__ u32 {name}[{size}] = {self.values(size)};\n"
        return Variable(size, self.define("const u32 *", "", f"return {name};", file) + "()[AT]")

    def on_the_heap(self, size: int) -> Variable:
        pointer = self.define_anyhow("u32 *&", "", "static u32 *words; return words;") + "()"
        self.preparations.append(f"{pointer} = (u32 *)malloc({4 * size});")
        self.preparations += [f"{pointer}[{at}] = {self.number()};" for at in range(size)]
        return through(pointer, size)

    def const_table(self, _: int) -> Variable:
        name = self.random.choice(list(CONST_TABLES))
        is_set = any(name in SETTERS[setter] for setter in self.setters)
        return Variable(CONST_SIZE, self.random.choice([f"{name}[AT]", f"{name}_at(AT)"]), table=name * is_set)

    def hook(self, _: int) -> Variable:
        """A function's address must be the same for the kernel that stores it and the one that compares it."""
        first, second = (self.define_anyhow("u32", "u32 a", f"return a * {self.number()}u + {i};") for i in (1, 2))
        hook = self.define_anyhow("Mixer &", "", f"static Mixer mixer = {first}; return mixer;") + "()"
        read = f"({hook}(AT + 1) + ({hook} == (Mixer){second}))"
        return Variable(2, read, f"{hook} = VALUE & 3 ? (Mixer){second} : (Mixer){first};")

    def virtual_object(self, size: int) -> Variable:
        """Makes an object with virtual functions, which the first kernel creates and the others call."""
        base, derived = self.name(), self.name()
        self.header += (
            f"struct {base} {{ __device__ virtual u32 &word(u32 at) = 0; }};\n"
            f"struct {derived} : {base} {{ __device__ u32 &word(u32 at) override;\n"
            "  __device__ static void *operator new(decltype(sizeof 0), void *place) { return place; } };\n"
        )
        body = f"static u32 a[{size}] = {self.values(size)}; return a[at];"
        self.files[self.any_file()] += f"__device__ u32 &{derived}::word(u32 at) {{ {body} }}\n"
        room = self.define("void *", "", "static u64 room[1]; return room;") + "()"
        self.preparations.append(f"new ({room}) {derived};")
        return through(f"&(({base} *){room})->word(0)", size)

    def variable(self) -> Variable:
        kinds = [self.static_behind_accessor, self.static_behind_accessor, self.static_in_its_only_user, self.singleton]
        kinds += [self.variable_template, self.file_static, self.table, self.table, self.const_table, self.const_table]
        kinds += [self.hidden_constants, self.on_the_heap]
        kinds += [self.hook, self.virtual_object] * self.indirect
        return self.random.choice(kinds)(self.random.randint(1, 4))

    def other_address(self, address: str) -> str:
        """Returns code for the same address, by a route that hides where it points."""
        roll, name = self.random.random(), self.name()
        if roll < 0.4:
            self.header += f"extern __device__ u32 *{name};\n"
            self.files[self.any_file()] += f"__device__ u32 *{name};\n"
            self.preparations.append(f"{name} = {address};")
            return name
        if roll < 0.7:
            return f"(u32 *)~{self.define('u64', '', f'return ~(u64)({address});')}()"
        find = self.define("void", "u32 **found", f"*found = {address};")
        return self.define("u32 *", "", f"u32 *found; {find}(&found); return found;") + "()"

    def disguised(self, variable: Variable) -> Variable:
        """Puts functions of other files between a variable and its users. Some variables are never written."""
        read, write, address = variable.read, variable.write, variable.address
        if address and self.chance(0.5):
            address = self.other_address(address)
            write = through(address, variable.size).write
        if address and self.chance(0.3):
            store = self.random.choice(["*to = a;", "atomicExch(to, a);", "((unsigned char *)to)[1] = a;"])
            write = f"{self.define_anyhow('void', 'u32 *to, u32 a', store)}({address} + AT, VALUE);"
        if write and self.chance(0.4):
            setter = self.define_anyhow("void", "u32 at, u32 a", write.replace("AT", "at").replace("VALUE", "a"))
            write = f"{setter}(AT, VALUE);"
        if read.endswith("[AT]") and self.chance(0.25):
            read = self.define_anyhow("u32", "const u32 *from", "return *from;") + f"(&{read})"
        if self.chance(0.4):
            read = self.define_anyhow("u32", "u32 at", f"return {read.replace('AT', 'at')};") + "(AT)"
        if self.chance(0.05):
            itself = f"g{self.names + 1}"
            body = f"return depth ? {itself}(at, depth - 1) * 3 ^ {itself}(at, 0) : {read.replace('AT', 'at')};"
            read = self.define("u32", "u32 at, u32 depth", body) + "(AT, seed % 3)"
        if self.chance(0.15):
            write = address = ""
        return replace(variable, read=read, write=write, address=address)

    def use(self, text: str, variable: Variable) -> str:
        """Most of the indices that this uses are constants, since only those let a load be folded."""
        at = self.random.randrange(variable.size) if self.chance(0.8) else f"seed % {variable.size}"
        return text.replace("AT", f"({at})").replace("VALUE", f"(seed ^ {self.number()})")

    def load(self, variable: Variable) -> str:
        if variable.table:
            self.used[variable.table] = variable.size
        return f"seed = seed * 3 + {self.use(variable.read, variable)};"

    def add_kernel(self, lines: list[str], is_serial: bool) -> Launch:
        name = self.name()
        self.files[self.random.choice(self.kernel_files)] += "\n".join(
            [
                f'extern "C" __global__ void {name}(u32 *out, u32 seed) {{',
                "u32 id = blockIdx.x * blockDim.x + threadIdx.x; seed += id;",
                *lines,
                "out[id] = seed; }\n",
            ]
        )
        return Launch(name, 0, is_serial)

    def kernel(self) -> Launch:
        is_serial = self.chance(0.55)
        variables = self.random.sample(self.variables, self.random.randint(2, 5))
        if is_serial:
            lines = [self.use(each.write, each) for each in variables if each.write and self.chance(0.6)]
            lines += ['printf("%.0u", seed & 0);'] * self.chance(0.1)  # It prints nothing
        else:
            lines = [f"seed += {self.random.choice(self.teams)}(seed);" for _ in range(self.random.randint(0, 2))]
            if variables[0].address and self.chance(0.5):
                counter = variables.pop(0)
                lines.append(self.use(f"atomicAdd({counter.address} + AT, VALUE);", counter))
        lines += [self.load(each) for each in variables if self.chance(0.8)]
        self.random.shuffle(lines)
        if lines and self.chance(0.25):
            lines = ["for (u32 turn = 0, turns = gridDim.x % 2 + 2; turn < turns; turn++) {", *lines, "}"]
        return self.add_kernel(lines, is_serial)

    def sequence(self, kernels: list[Launch]) -> list[Launch | Upload]:
        """Each kernel runs twice, so that it sees what any of the others has left."""
        steps: list[Launch | Upload] = [self.add_kernel(self.preparations, True)]
        for _ in range(2):
            turn: list[Launch | Upload] = [replace(kernel, seed=self.number()) for kernel in kernels]
            turn += [Upload(name, [self.number() for _ in range(size)]) for name, size in self.used.items()]
            self.random.shuffle(turn)
            steps += turn
        return steps
