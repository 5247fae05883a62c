"""Runs the PTX that `ptx print` writes on the CPU, as one block of at most one warp. It shares no code
with cuweld, and is strict: an access must be aligned, inside one variable, and in its own space.

Each thread is a generator, which yields wherever it waits for the others."""

import operator
import re
from array import array
from collections import ChainMap
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field

import reals

WINDOWS = {"global": 0, "shared": 1 << 56, "local": 2 << 56, "const": 3 << 56, "param": 4 << 56}
STRIDE = 1 << 16  # Between variables
GARBAGE = 0xA5A5A5A5A5A5A5A5
VARIABLE = re.compile(
    r"\.(global|shared|local|const|param)\b.*?\.[busf](\d+) (?:\.ptr .*?\d+ )?([^\s\[]+)(?:\[(\d*)\])?(?: = (.*))?$"
)
TYPE = re.compile(r"pred|[busf]\d+")

COMPARISONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}
SIMPLE: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "neg": operator.neg,
    "abs": abs,
    "exch": lambda _, b: b,
    "min": min,
    "max": max,
    "div": lambda a, b: abs(a) // abs(b) * (-1 if a * b < 0 else 1),
    "rem": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1),
}


def width(kind: str) -> int:
    return 1 if kind == "pred" else int(kind[1:])


def as_type(value: int, kind: str) -> int:
    bits = width(kind)
    value &= (1 << bits) - 1
    return value - (value >> (bits - 1) << bits) if kind[0] == "s" else value


def permute(a: int, b: int, selector: int) -> int:
    source = (b << 32 | a).to_bytes(8, "little")
    picks = [selector >> 4 * i & 15 for i in range(4)]
    return int.from_bytes(bytes(255 * (source[p & 7] >> 7) if p & 8 else source[p] for p in picks), "little")


def compute(words: list[str], kinds: list[str], raw: list[int]) -> int:
    name, kind, bits = words[0], kinds[0], width(kinds[0])
    if name != "selp" and any(each[0] == "f" for each in kinds):
        return reals.compute(
            name, kinds, [value if kinds[-1][0] == "f" else as_type(value, kinds[-1]) for value in raw]
        )
    values = [as_type(value, kinds[-1]) for value in raw]
    if name in ("mul", "mad"):
        product = values[0] * values[1] >> (bits if "hi" in words else 0)
        return product + sum(raw[2:])
    if name in ("shl", "shr"):
        by = min(as_type(raw[1], "u32"), bits)
        return values[0] << by if name == "shl" else values[0] >> by
    if name == "shf":
        by, both = raw[2] & 31 if "wrap" in words else min(raw[2], 32), values[1] << 32 | values[0]
        return both << by >> 32 if "l" in words else both >> by
    if name == "bfe":
        return as_type(values[0] >> raw[1], f"{kind[0]}{min(raw[2], bits - raw[1])}")
    if name == "bfi":
        mask = (1 << raw[3]) - 1 << raw[2]
        return values[1] & ~mask | values[0] << raw[2] & mask
    if name == "prmt" and len(words) == 2:
        return permute(*values)
    if name == "setp" and len(values) == 2:
        return COMPARISONS[words[1]](*values)
    if name == "selp":
        return values[0] if raw[2] else values[1]
    if name == "cvt" and len(words) == 3:
        return as_type(values[0], kind)
    return SIMPLE[name](*values)


@dataclass
class Function:
    formals: list[str]
    names: ChainMap[str, int]  # Its module's own, and then those that all modules see
    lines: list[str] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    statics: dict[int, dict[str, int]] = field(default_factory=dict)  # What each line has declared for all calls


class Machine:
    """Takes the texts of modules, and joins them by their public names. The first definition of a name counts."""

    def __init__(self, *texts: str, bank: Mapping[int, str] | None = None) -> None:
        """`bank` has the names of the constant variables by their offsets in the image, which code may use instead."""
        self.bank = bank or {}
        self.memory: list[tuple[str, bytearray]] = [("null", bytearray())]
        self.public: dict[str, int] = {}
        self.functions: dict[int, Function] = {}
        self.threads = self.arrivals = 0
        self.offers: dict[int, int] = {}
        self.dynamic_shared = self.allocate("shared", 1024)
        self.modules = [ChainMap({}, self.public) for _ in texts]
        variables = [(names, self.read_module(names, text)) for names, text in zip(self.modules, texts)]
        for names, lines in variables:
            for line in lines:
                self.initialise(names, line)

    def read_module(self, names: ChainMap[str, int], text: str) -> list[str]:
        """Reads a module, and returns the lines that define its variables. Their values may name symbols of later
        modules."""
        body: Function | None = None
        variables = []
        for line in text.splitlines():
            scope = self.public if line.startswith((".visible", ".weak")) else names.maps[0]
            if line == "}":
                body = None
            elif body is not None:
                if ":" in line.split()[0]:
                    body.labels[line.split(":")[0]] = len(body.lines)
                body.lines.append(line.strip().rstrip(";"))
            elif head := re.search(r"\.(?:func|entry) (?:\((.*?)\) )?(\S+?)\((.*)\)", line):
                if not line.endswith(";"):
                    body = Function([each for each in [head[1], *head[3].split(", ")] if each], names)
                    self.functions.setdefault(scope.setdefault(head[2], self.allocate("code", 0)), body)
            elif (found := VARIABLE.search(line.rstrip(";"))) and found[3] not in scope:
                if not line.startswith(".extern") or (found[1], found[4]) == ("shared", ""):
                    scope.update(self.declare(line.rstrip(";")))
                    variables.append(line.rstrip(";"))
        return variables

    def allocate(self, space: str, size: int, fill: int = 0xA5) -> int:
        self.memory.append((space, bytearray([fill]) * size))
        return (len(self.memory) - 1) * STRIDE

    def declare(self, line: str) -> dict[str, int]:
        """Returns the name and the address of the variable that the line declares, if any."""
        found = VARIABLE.search(line)
        if not found:
            return {}
        space, bits, name, count, _ = found.groups()
        if count == "":
            return {name: self.dynamic_shared}
        size = int(bits) // 8 * int(count or 1)
        return {name: self.allocate(space, size, 0 if space in ("global", "const") else 0xA5)}

    def initialise(self, names: Mapping[str, int], line: str) -> None:
        space, bits, name, _, value = VARIABLE.search(line).groups()
        size = int(bits) // 8
        for i, item in enumerate(value.strip("{}").split(",") if value else []):
            number = sum(self.term(names, term.strip()) for term in item.split("+"))
            self.bytes_at(space, names[name] + i * size, size)[:] = (number % 256**size).to_bytes(size, "little")

    def term(self, names: Mapping[str, int], text: str) -> int:
        if text.startswith("generic("):
            address = names[text.removeprefix("generic(").removesuffix(")")]
            return address + WINDOWS.get(self.memory[address // STRIDE][0], 0)
        return names.get(text) or int(text)

    def address_for_host(self, name: str) -> int:
        return next(names[name] for names in self.modules if name in names)

    def upload(self, name: str, words: list[int]) -> None:
        """Sets the first words of a public variable, if there is one of that name."""
        if name in self.public:
            memoryview(self.memory[self.public[name] // STRIDE][1])[: 4 * len(words)] = array("I", words).tobytes()

    def bytes_at(self, space: str | None, address: int, size: int) -> memoryview:
        if space is None:
            space = next(name for name, window in WINDOWS.items() if address >> 56 == window >> 56)
            address -= WINDOWS[space]
        if space == "const" and address < STRIDE:
            start = max(offset for offset in self.bank if offset <= address)
            address += self.address_for_host(self.bank[start]) - start
        home, data = self.memory[address // STRIDE]
        offset = address % STRIDE
        assert home == space or {home, space} == {"param", "local"}, f"a {space} access to {home} memory"
        assert offset + size <= len(data), f"{size} bytes at {offset} of {len(data)}"
        assert offset % size == 0 or space == "param", f"{size} bytes at {offset} of {space} memory"
        return memoryview(data)[offset : offset + size]

    def meet(self) -> Iterator[None]:
        self.arrivals += 1
        everyone = -(-self.arrivals // self.threads) * self.threads
        for _ in range(10000):
            if self.arrivals >= everyone:
                return
            yield
        raise AssertionError("some threads never reach a barrier")

    def exchange(self, thread: int, value: int) -> Generator[None, None, list[int]]:
        self.offers[thread] = value
        yield from self.meet()
        values = [self.offers[i] for i in range(self.threads)]
        yield from self.meet()
        return values

    def run(self, kernel: str, threads: int, words: int, *arguments: int) -> list[int]:
        """Launches a kernel whose first parameter points to its results. Only global and const memory outlast it."""
        for space, data in self.memory:
            if space == "shared":
                data[:] = b"\xa5" * len(data)
        out, parameters = self.allocate("global", 4 * words, 0), []
        for argument in (out, *arguments):
            parameters.append(self.allocate("param", 8))
            self.bytes_at("param", parameters[-1], 8)[:] = argument.to_bytes(8, "little")
        self.threads, self.arrivals = threads, 0
        function = self.functions[self.address_for_host(kernel)]
        running = [Frame(self, i, function, parameters).run() for i in range(threads)]
        while running:
            running = [thread for thread in running if next(thread, True) is None]
        return list(memoryview(self.memory[out // STRIDE][1]).cast("I"))


class Frame:
    def __init__(self, machine: Machine, thread: int, function: Function, actuals: list[int]) -> None:
        self.machine, self.thread, self.function = machine, thread, function
        self.values = {"%tid.x": thread, "%ntid.x": machine.threads, "%ctaid.x": 0, "%nctaid.x": 1, **function.names}
        for formal, actual in zip(function.formals, actuals, strict=True):
            self.values[formal.split()[-1].split("[")[0]] = actual
        self.widths: dict[str, int] = {}

    def read(self, text: str) -> int:
        if text in self.values:
            return self.values[text]
        if text[0] == "!":
            return not self.read(text[1:])
        if text[:2] in ("0f", "0d"):
            return int(text[2:], 16)
        if "+" in text:
            return sum(map(self.read, text.split("+"))) % 2**64
        return GARBAGE % 2 ** self.width_of(text) if text[0] == "%" or text in self.widths else int(text)

    def width_of(self, register: str) -> int:
        return self.widths.get(register) or self.widths[register.rstrip("0123456789")]

    def write(self, register: str, value: int) -> None:
        if register != "_":
            self.values[register] = value % 2 ** self.width_of(register)

    def move(self, kind: str, targets: list[str], sources: list[str]) -> None:
        value = sum(
            self.read(each) % 2 ** (width(kind) // len(sources)) << i * width(kind) // len(sources)
            for i, each in enumerate(sources)
        )
        for i, each in enumerate(targets):
            self.write(each, value >> i * width(kind) // len(targets))

    def access(self, words: list[str], kind: str, address: str, registers: list[str]) -> None:
        size, space = width(kind) // 8, next((word for word in words if word in WINDOWS), None)
        data = self.machine.bytes_at(space, self.read(address), size * len(registers))
        for i, register in enumerate(registers):
            if words[0] == "st":
                data[i * size : (i + 1) * size] = (self.read(register) % 256**size).to_bytes(size, "little")
            else:
                self.write(register, as_type(int.from_bytes(data[i * size : (i + 1) * size], "little"), kind))

    def call(self, text: str) -> Iterator[None]:
        results, callee, arguments = re.match(r"(?:\((.*?)\), )?([^,]+)(?:, \((.*)\))?", text).groups("")
        actuals = [self.read(each) for each in [results, *arguments.split(", ")] if each]
        if callee == "malloc":
            result, size = (self.machine.bytes_at("param", each, 8).cast("Q") for each in actuals)
            result[0] = self.machine.allocate("global", size[0])
        if callee in ("malloc", "vprintf"):
            return iter(())
        return Frame(self.machine, self.thread, self.machine.functions[self.read(callee)], actuals).run()

    def atomic(self, words: list[str], kind: str, operands: list[list[str]]) -> None:
        space = next((word for word in words if word in WINDOWS), None)
        data = self.machine.bytes_at(space, self.read(operands[-2][0]), width(kind) // 8)
        old, change = int.from_bytes(data, "little"), next(SIMPLE[word] for word in words if word in SIMPLE)
        new = change(as_type(old, kind), as_type(self.read(operands[-1][0]), kind))
        data[:] = (new % 2 ** width(kind)).to_bytes(len(data), "little")
        if words[0] == "atom":
            self.write(operands[0][0], old)

    def collective(self, words: list[str], operands: list[str]) -> Iterator[None]:
        if words[0] == "bar" and "red" not in words:
            yield from self.machine.meet()
            return
        values = yield from self.machine.exchange(self.thread, self.read(operands[2 if words[0] == "bar" else 1]))
        if words[0] == "shfl":
            lane = self.read(operands[2]) ^ {"bfly": self.thread, "idx": 0}[words[2]]
            self.write(operands[0].split("|")[0], values[lane])
        else:
            weight = {"popc": 1, "ballot": 2}[words[2]]
            self.write(operands[0], sum(value * weight**i for i, value in enumerate(values)))

    def execute(self, words: list[str], text: str) -> Iterator[None]:
        kinds = [word for word in words if TYPE.fullmatch(word)]
        operands = [each.strip("{}[]").split(", ") for each in re.findall(r"\{.*?\}|[^, ]+", text)]
        if "volatile" in words or words[0] == "membar":
            yield
        if words[0] == "call":
            yield from self.call(text)
        elif words[0] in ("bar", "shfl", "vote"):
            yield from self.collective(words, [each[0] for each in operands])
        elif words[0] in ("atom", "red"):
            self.atomic(words, kinds[0], operands)
        elif words[0] in ("ld", "st"):
            self.access(words, kinds[0], operands[words[0] == "ld"][0], operands[words[0] == "st"])
        elif words[0] == "mov":
            self.move(kinds[0], *operands)
        elif words[0] == "cvta":
            self.write(operands[0][0], self.read(operands[1][0]) + WINDOWS[words[-2]] * (-1 if "to" in words else 1))
        elif words[0] != "membar":
            self.write(operands[0][0], compute(words, kinds, [self.read(each[0]) for each in operands[1:]]))

    def declare(self, at: int) -> None:
        line, statics = self.function.lines[at], self.function.statics
        if line.startswith((".local", ".param")):
            self.values |= self.machine.declare(line)
        elif line[0] == "." and VARIABLE.search(line):
            if at not in statics:
                statics[at] = self.machine.declare(line)
                self.machine.initialise(self.values | statics[at], line)
            self.values |= statics[at]

    def run(self) -> Iterator[None]:
        lines, labels, at = self.function.lines, self.function.labels, 0
        while at < len(lines):
            head, _, text = lines[at].partition(" ")
            at += 1
            if head[0] == "@":
                if not self.read(head[1:]):
                    continue
                head, _, text = text.partition(" ")
            words = head.split(".")
            if head == ".reg":
                self.widths[text.split()[1].split("<")[0]] = width(text.split()[0][1:])
            elif head[0] in ".{}" or head[-1] == ":":
                self.declare(at - 1)
            elif words[0] == "ret":
                return
            elif words[0] == "bra":
                at = labels[text]
            elif words[0] == "brx":
                index, table = text.split(", ")
                at = labels[lines[labels[table]].split(None, 2)[2].split(", ")[self.read(index)]]
            else:
                yield from self.execute(words, text)
