"""Runs the steps of a generated program on the GPU, through the driver's library."""

import ctypes
import multiprocessing
import signal
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache

from state import Launch, Upload
from together import board_words, result_words

BLOCKS, THREADS = 6, 128
WORDS = result_words(BLOCKS, THREADS)  # For each launch
MOST_LAUNCHES = 16

Steps = list[Launch | Upload]
Outcome = bytes | str  # What the launches wrote, or what went wrong


class Gpu:
    """A context on the GPU. One serves all the programs."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.modules: list[ctypes.c_void_p] = []
        context, self.out = ctypes.c_void_p(), ctypes.c_uint64()
        self.call("Init", 0)
        self.call("DevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("CtxSetCurrent", context)
        self.call("CtxSetLimit", 0, ctypes.c_size_t(8192))  # The stack, for recursion
        self.call("MemAlloc_v2", ctypes.byref(self.out), ctypes.c_size_t(4 * WORDS * MOST_LAUNCHES))

    def call(self, name: str, *arguments) -> None:
        status = getattr(self.driver, f"cu{name}")(*arguments)
        assert status == 0, f"cu{name} gave {status}"

    def find(self, getter: str, name: str, *results) -> None:
        """Looks a name up in each of the program's images in turn."""
        get = getattr(self.driver, f"cu{getter}")
        assert any(get(*results, module, name.encode()) == 0 for module in self.modules), f"{name} cannot be loaded"

    def upload(self, step: Upload) -> None:
        address, words = ctypes.c_uint64(), (ctypes.c_uint32 * len(step.words))(*step.words)
        self.find("ModuleGetGlobal_v2", step.table, ctypes.byref(address), None)
        self.call("MemcpyHtoDAsync_v2", address, words, ctypes.c_size_t(ctypes.sizeof(words)), None)

    def launch(self, step: Launch, index: int) -> None:
        kernel, seed = ctypes.c_void_p(), ctypes.c_uint32(step.seed)
        out = ctypes.c_uint64(self.out.value + 4 * WORDS * index)
        self.find("ModuleGetFunction", step.kernel, ctypes.byref(kernel))
        arguments = (ctypes.c_void_p * 2)(ctypes.addressof(out), ctypes.addressof(seed))
        blocks, threads = (1, 1) if step.is_serial else (BLOCKS, THREADS)
        self.call("LaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 4 * board_words(threads), None, arguments, None)

    def results(self, images: list[bytes], steps: Steps) -> bytes:
        self.modules, launches = [ctypes.c_void_p() for _ in images], 0
        for module, image in zip(self.modules, images):
            self.call("ModuleLoadData", ctypes.byref(module), image)
        self.call("MemsetD8_v2", self.out, 0, ctypes.c_size_t(4 * WORDS * MOST_LAUNCHES))
        for step in steps:
            if isinstance(step, Upload):
                self.upload(step)
            else:
                self.launch(step, launches)
                launches += 1
        words = ctypes.create_string_buffer(4 * WORDS * launches)
        self.call("MemcpyDtoH_v2", words, self.out, ctypes.c_size_t(len(words)))
        for module in self.modules:
            self.call("ModuleUnload", module)
        return words.raw


@cache
def gpu() -> Gpu:
    return Gpu()


def run_one(images: list[bytes], steps: Steps) -> bytes:
    """A kernel that never ends would hang the test, so an alarm ends its process."""
    gpu()
    signal.alarm(5)
    results = gpu().results(images, steps)
    signal.alarm(0)
    return results


def new_process() -> ProcessPoolExecutor:
    """Starts a process for the GPU. It is spawned, since NVRTC has started the driver here, and the driver fails in a
    fork."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


class Runner:
    """A kernel that faults spoils its process, so programs run in another, which is then replaced."""

    def __init__(self) -> None:
        self.pool = new_process()

    def run(self, images: list[bytes], steps: Steps) -> Outcome:
        try:
            return self.pool.submit(run_one, images, steps).result()
        except (AssertionError, BrokenProcessPool) as error:
            self.pool.shutdown()
            self.pool = new_process()
            return str(error)
