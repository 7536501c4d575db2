"""Runs a target of tests/fuzz/ under libFuzzer, with the address and undefined-behaviour sanitizers."""

import argparse
import os
import resource
import subprocess

from tools import build
from tools.environments import programs_of
from tools.workspace import CACHE, ROOT, TOOLCHAIN

# Frames are large without optimization and with sanitizers, and the product's own limits should come first.
STACK_BYTES = 512 << 20


def main(arguments: list[str], *, builds: bool) -> int:
    targets = sorted(source.stem for source in ROOT.glob("tests/fuzz/*/*.cc"))
    parser = argparse.ArgumentParser("./dev fuzz", description=__doc__, allow_abbrev=False)
    parser.add_argument("name", choices=targets)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--input", help="only run this file, such as an earlier find")
    options, for_libfuzzer = parser.parse_known_args(arguments)

    program = f"{options.name}_fuzz"
    if builds:
        os.environ["FIRN_CLANG_RUNTIME"] = str(programs_of("fuzz").parent / "lib/clang/22")
        build.build("fuzz", program)

    folder = build.build_folder("fuzz")
    corpus = CACHE / "fuzz" / options.name
    corpus.mkdir(parents=True, exist_ok=True)
    command = [str(folder / "tests" / program), options.input or str(corpus)]
    command += [f"-max_total_time={options.seconds}", "-timeout=10", "-print_final_stats=1"]
    command += ["-verbosity=0", "-print_funcs=0"]
    command += [f"-artifact_prefix={folder}/{options.name}-", *for_libfuzzer]

    # The sanitizers know a symbolizer by its file's name.
    symbolizer = folder / "addr2line"
    symbolizer.unlink(missing_ok=True)
    symbolizer.symlink_to(TOOLCHAIN / "bin/x86_64-conda-linux-gnu-addr2line")
    variables = {"ASAN_SYMBOLIZER_PATH": str(symbolizer), "UBSAN_OPTIONS": "print_stacktrace=1"}
    hard_limit = resource.getrlimit(resource.RLIMIT_STACK)[1]
    if hard_limit == resource.RLIM_INFINITY or hard_limit >= STACK_BYTES:
        resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, hard_limit))
    return subprocess.call(command, env=variables | os.environ)
