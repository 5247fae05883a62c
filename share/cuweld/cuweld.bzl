"""Makes cuweld a declared input of a link, so a change to it relinks and remote execution has it."""

load("@rules_cc//cc:defs.bzl", "cc_library")

_LINKERS = ["real-ld", "ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold"]

def _quote(word):
    return "'" + word.replace("'", "'\\''") + "'"

def _linkers_impl(ctx):
    scripts = []
    for linker in _LINKERS:
        # The folder's name tells cuweld to pass over these scripts when it looks for the real linker.
        script = ctx.actions.declare_file(ctx.label.name + "/libexec/cuweld/" + linker)
        words = [ctx.file.program.path] + ctx.attr.options + ["--", linker]
        if "/" not in words[0]:
            words[0] = "./" + words[0]
        line = " ".join([_quote(word) for word in words])
        ctx.actions.write(script, "#!/bin/sh\nexec " + line + ' "$@"\n', is_executable = True)
        scripts.append(script)
    return [
        DefaultInfo(files = depset(scripts + [ctx.file.program] + ctx.files.data)),
        platform_common.TemplateVariableInfo({"CUWELD_LINKERS": scripts[0].dirname}),
    ]

_linkers = rule(
    implementation = _linkers_impl,
    attrs = {
        "program": attr.label(allow_single_file = True, mandatory = True, cfg = "exec"),
        "options": attr.string_list(),
        "data": attr.label_list(allow_files = True, cfg = "exec"),
    },
)

def cuweld_link(name, program, options = [], data = [], clang_linker = None, **kwargs):
    """A library that puts cuweld in front of every link that depends on it.

    Args:
      name: What a cc_binary or a cc_library lists in its deps.
      program: The label of bin/cuweld.
      options: cuweld's options, such as ["-O", "--arch=90"].
      data: Further inputs of the link, such as the files of a CUDA toolkit.
      clang_linker: Under clang, the linker to run, such as "ld.lld".
      **kwargs: For the library, such as its visibility.
    """
    linkers = name + "_linkers"
    _linkers(name = linkers, program = program, options = options, data = data)
    choice = ["--ld-path=$(CUWELD_LINKERS)/" + clang_linker] if clang_linker else []
    cc_library(
        name = name,
        linkopts = ["-B$(CUWELD_LINKERS)"] + choice,
        additional_linker_inputs = [":" + linkers],
        toolchains = [":" + linkers],
        **kwargs
    )
