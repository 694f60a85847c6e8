"""Building, storing, choosing and loading the kernels' machine code."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastroc
from fastroc._native import builder, kernels, loader, store, targets
from fastroc._native.targets import Target

# `weights` is the quickest module to compile, and only weighted intervals call it.
CALL = """
import sys, fastroc
test = fastroc.delong_test([0, 1, 0, 1], [1, 2, 3, 4], [1, 3, 2, 4], sample_weight=[1] * 4)
print(test.difference)
assert "numba" not in sys.modules
"""
AVX2 = {"cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3", "avx", "avx2"}
AVX2 |= {"bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"}
AVX512 = AVX2 | {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"}


class Site:
    """A copy of the package with its machine code, and a user with an empty home."""

    def __init__(self, folder):
        self.folder = folder
        self.package = folder / "site" / "fastroc"
        self.machine_code = self.package / store.PACKAGE_FOLDER
        self.cache = folder / "home" / ".cache" / "fastroc"
        ignored = shutil.ignore_patterns("__pycache__", "machine_code")
        shutil.copytree(Path(fastroc.__file__).parent, self.package, ignore=ignored)
        self.machine_code.mkdir()

        fastroc.warmup()
        found = {target: store.find(target) for target in targets.to_load()}
        self.target = next(each for each in found if not store.missing_from(found[each]))
        for module, code in found[self.target].items():
            store.write(self.machine_code, module, self.target, code)

    def file_of(self, module):
        return self.machine_code / store.file_name(module, self.target)

    def edit(self, path, old, new):
        file = self.package / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def run(self, code=CALL, **variables):
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("NUMBA", "XDG"))
        }
        environment["HOME"] = str(self.folder / "home")
        environment["PYTHONPATH"] = str(self.package.parent)
        command = [sys.executable, "-B", "-W", "ignore", "-c", code]
        return subprocess.run(
            command, env=environment | variables, cwd=self.folder, capture_output=True, text=True
        )

    def files(self):
        return {file: file.stat().st_mtime_ns for file in self.folder.rglob("*")}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def assert_answers(done, message=None):
    """The call gave its answer, with one line that holds the message or else in silence."""
    assert (done.returncode, done.stdout.strip().lstrip("-")) == (0, "0.25"), done.stderr
    if message is None:
        assert done.stderr == ""
    else:
        (line,) = done.stderr.splitlines()
        assert message in line


@pytest.mark.parametrize("variables", [{}, {"NUMBA_DISABLE_JIT": "1"}, {"HOME": "/dev/null"}])
def test_an_installed_package_compiles_and_writes_nothing(site, variables):
    for file in site.package.rglob("*"):
        os.utime(file, (0, 0))
    before = site.files()
    assert_answers(site.run(**variables))
    assert site.files() == before


def test_a_package_in_a_zip(site):
    archive = shutil.make_archive(str(site.folder / "zipped"), "zip", site.package.parent)
    assert_answers(site.run(PYTHONPATH=archive))


def test_an_edited_kernel_is_compiled_once_by_concurrent_first_calls(site):
    site.edit("_kernels/weights.py", "return float_from_bits(", "return 7.0 + float_from_bits(")
    code = CALL + (
        "import numpy as np; from fastroc._native import kernels\n"
        "assert kernels.weights.heaviest_weights(np.zeros(0), np.zeros(0, bool)) == (7, 0)"
    )
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(site.run, [code, code]))
    for done in results:
        assert_answers(done, "the source of weights has changed" if done.stderr else None)
    assert any(done.stderr for done in results)

    (compiled,) = site.cache.glob("*.bin")
    assert compiled.name.startswith("weights.")
    before = site.files()
    assert_answers(site.run(code))
    assert site.files() == before


def test_an_edit_makes_stale_just_the_modules_that_depend_on_it(site):
    code = """
from fastroc._native import store, targets
print(*min((store.missing_from(store.find(each)) for each in targets.to_load()), key=len))
"""
    site.edit("_kernels/labels.py", "import numpy", "import  numpy")
    stale = set(site.run(code).stdout.split())
    assert {"labels", "histogram", "appending"} <= stale
    assert "weights" not in stale
    site.edit("_formulas.py", "import numpy", "import  numpy")
    assert site.run(code).stdout.split() == store.module_names()


def test_damaged_code_is_compiled_again_whatever_numba_is_told(site):
    file = site.file_of("weights")
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)
    (site.folder / ".numba_config.yaml").write_text("DISABLE_JIT: 1\n")
    chosen_cache = site.folder / "chosen"
    done = site.run(NUMBA_DISABLE_JIT="1", NUMBA_CACHE_DIR=str(chosen_cache))
    assert_answers(done, "is damaged")
    assert len(list(chosen_cache.glob("fastroc/weights.*.bin"))) == 1
    assert not site.cache.exists()


def test_missing_code_is_compiled_with_no_writable_cache(site):
    site.file_of("weights").unlink()
    assert_answers(site.run(HOME="/dev/null"), "compiling")


def test_a_kernel_that_does_not_compile_shows_the_compilers_error(site):
    site.edit("_kernels/weights.py", "return float_from_bits(", "return no_such_name(")
    done = site.run()
    assert done.returncode == 1
    assert "could not compile its kernels" in done.stderr
    assert "no_such_name" in done.stderr


def test_a_file_is_refused_if_cut_short_or_given_another_name(tmp_path):
    target = Target("x86-64")
    code = store.MachineCode(["first", "second"], b"\x7fELF\nwith\nline ends")
    file = store.write(tmp_path, "weights", target, code)
    assert store.read(tmp_path, "weights", target) == code

    shutil.copy(file, tmp_path / store.file_name("weights", Target("x86-64-v4")))
    assert store.read(tmp_path, "weights", Target("x86-64-v4")) is None
    data = file.read_bytes()
    for length in range(len(data)):
        file.write_bytes(data[:length])
        assert store.read(tmp_path, "weights", target) is None


@pytest.fixture
def processor(monkeypatch):
    """Pretend to run on a processor with certain features."""
    for name in ("FASTROC_TARGET", "FASTROC_BOUNDSCHECK", "FASTROC_BUILD_TARGETS"):
        monkeypatch.delenv(name, raising=False)

    def pretend(features, machine="x86_64"):
        monkeypatch.setattr(targets, "host_features", lambda: features)
        monkeypatch.setattr(targets.platform, "machine", lambda: machine)

    return pretend


@pytest.mark.parametrize(
    ("features", "installed", "chosen", "compiles"),
    [
        (AVX512, ["x86-64-v4", "x86-64-v3"], "x86-64-v4", False),
        (AVX512, ["x86-64-v3"], "x86-64-v3", False),
        (AVX512, [], "x86-64-v4", True),
        (AVX512 - {"avx512bw"}, ["x86-64-v4", "x86-64-v3"], "x86-64-v3", False),
        (AVX2, ["x86-64-v4"], "x86-64-v3", True),
        (AVX2 - {"bmi2"}, ["x86-64-v4", "x86-64-v3"], "x86-64", True),
    ],
)
def test_the_best_target_that_the_processor_runs_is_chosen(
    monkeypatch, capsys, processor, features, installed, chosen, compiles
):
    def code_for(target):
        return dict.fromkeys(store.module_names(), target.name)

    def complete(found):
        for target, modules in found.items():
            modules.update(code_for(target))

    processor(features)
    monkeypatch.setattr(
        store, "find", lambda each: code_for(each) if each.name in installed else {}
    )
    monkeypatch.setattr(builder, "complete", complete)
    assert set(loader._machine_code().values()) == {chosen}
    assert ("compiling" in capsys.readouterr().err) == compiles


@pytest.mark.parametrize(
    ("features", "machine", "requested", "expected"),
    [
        (AVX512, "x86_64", "", ["x86-64-v4", "x86-64-v3"]),
        (AVX2, "AMD64", "", ["x86-64-v3"]),
        (set(), "x86_64", "", ["x86-64", "x86-64-v3"]),
        (set(), "arm64", "", ["aarch64"]),
        (AVX2, "x86_64", "x86-64-v4, x86-64", ["x86-64-v4", "x86-64"]),
        (AVX2, "x86_64", "aarch64", ["aarch64"]),
        (AVX2, "x86_64", "none", []),
    ],
)
def test_the_targets_of_a_package(monkeypatch, processor, features, machine, requested, expected):
    processor(features, machine)
    monkeypatch.setenv("FASTROC_BUILD_TARGETS", requested)
    assert [target.name for target in targets.to_install()] == expected


def test_impossible_targets_are_refused(monkeypatch, processor):
    processor(AVX2)
    for text in ("avx2", "aarch64,x86-64"):
        monkeypatch.setenv("FASTROC_BUILD_TARGETS", text)
        with pytest.raises(ValueError, match="FASTROC_BUILD_TARGETS"):
            targets.to_install()
    monkeypatch.setenv("FASTROC_TARGET", "x86-64-v4")
    with pytest.raises(ValueError, match="cannot run"):
        targets.to_load()
    monkeypatch.setenv("FASTROC_TARGET", "x86-64")
    monkeypatch.setenv("FASTROC_BOUNDSCHECK", "1")
    assert targets.to_load() == [Target("x86-64", checks_bounds=True)]


def test_a_kernel_refuses_arguments_that_it_was_not_compiled_for():
    codes = np.array([1, 0, 1, 0])
    column = np.arange(4, dtype=np.uint32)
    read_only = np.empty(4, np.uint32)
    read_only.flags.writeable = False

    def gather(column, gathered):
        kernels.segments.gather_groups(codes, column, np.array([0, 2]), gathered)
        return gathered.tolist()

    assert gather(column, np.empty(4, np.uint32)) == [1, 3, 0, 2]
    assert gather(read_only, np.empty(4, np.uint32)) == read_only[[1, 3, 0, 2]].tolist()
    unaligned = np.zeros(17, np.uint8)[1:].view(np.uint32)
    wrong_dtypes = [column.astype(dtype) for dtype in (np.int32, np.uint64, ">u4")]
    for wrong in [*wrong_dtypes, column[::-1], column[None], unaligned, [0, 1, 2, 3], None]:
        with pytest.raises(TypeError, match="not compiled for such arrays"):
            gather(wrong, np.empty(4, np.uint32))
    with pytest.raises(TypeError, match="writable"):
        gather(column, read_only)
    with pytest.raises(TypeError, match="takes 4 arguments"):
        kernels.segments.gather_groups(codes)
    with pytest.raises(TypeError, match="str"):
        kernels.influences.write_influences(codes, codes == 1, None, "mean", 0, 1, 1, np.empty(4))


@pytest.mark.skipif(not os.environ.get("FASTROC_BOUNDSCHECK"), reason="needs bounds checks")
def test_a_build_with_bounds_checks_raises():
    too_short = np.empty(1, np.uint8)
    with pytest.raises(IndexError, match="gather_groups"):
        kernels.segments.gather_groups(np.arange(2), np.ones(2, np.uint8), np.arange(2), too_short)


def test_warmup_loads_the_kernels():
    fastroc.warmup()
    assert "sort" in vars(kernels)
