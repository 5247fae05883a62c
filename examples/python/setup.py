"""An extension whose kernel calls a device function in another file.

    cuweld pip install . && python check.py
"""

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildWithCuda(build_ext):
    """Hands .cu files to the usual compiler, with cuweld in front."""

    def build_extensions(self) -> None:
        self.compiler.src_extensions.append(".cu")
        self.compiler.compiler_so.insert(0, "cuweld")
        super().build_extensions()


setup(
    py_modules=[],
    ext_modules=[Extension("collatz", ["module.cpp", "kernel.cu", "step.cu"], depends=["collatz.h"])],
    cmdclass={"build_ext": BuildWithCuda},
)
