"""Building, choosing and loading the kernels' shared library."""

import os
import shutil
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastroc
from fastroc._native import builder, cache, kernels, loader, manifest, platforms, sources, targets
from fastroc._native.targets import Target

# `weights` is the quickest module to compile, and only weighted intervals call it.
CALL = """
import sys, fastroc
test = fastroc.delong_test([0, 1, 0, 1], [1, 2, 3, 4], [1, 3, 2, 4], sample_weight=[1] * 4)
print(test.difference)
assert "numba" not in sys.modules
"""
EDIT = "_kernels/weights.py", "return float_from_bits(", "return 7.0 + float_from_bits("
EDITED_CALL = CALL + (
    "import numpy as np; from fastroc._native import kernels\n"
    "assert kernels.weights.heaviest_weights(np.zeros(0), np.zeros(0, bool)) == (7, 0)"
)
WITHOUT_TOOLS = "import sys; sys.modules['numba'] = sys.modules['llvmlite'] = None\n"
AVX512 = set(targets.X86_FEATURES)
AVX2 = {feature for feature in AVX512 if not feature.startswith("avx512")}
on_x86 = pytest.mark.skipif(targets.host_architecture() != "x86_64", reason="needs x86-64")


class Site:
    """An installed copy of the package, and a user with an empty home."""

    def __init__(self, folder):
        self.folder = folder
        self.package = folder / "site" / "fastroc"
        self.machine_code = self.package / "_native" / "machine_code"
        self.cache = folder / "home" / ".cache" / "fastroc"
        ignored = shutil.ignore_patterns("__pycache__", "machine_code")
        shutil.copytree(Path(fastroc.__file__).parent, self.package, ignore=ignored)
        self.machine_code.mkdir()

        self.target, self.content = builder.for_this_process(targets.to_load(), "a test needs them")
        self.library = self.machine_code / self.target.file_name
        self.library.write_bytes(self.content)
        self.write_manifest(is_editable=False)

    def write_manifest(self, is_editable):
        checksums = {self.target.file_name: manifest.checksum_of(self.content)}
        listed = manifest.Manifest(sources.fingerprint(), is_editable, checksums)
        (self.machine_code / manifest.FILE_NAME).write_text(listed.as_text())

    def fill_cache(self):
        """Give the user the object files that installing on this machine would have left."""
        self.cache.mkdir(parents=True)
        for name in cache.object_names():
            shutil.copy(cache.folder() / cache.object_name(name, self.target), self.cache)

    def edit(self, path, old, new):
        """Edit a file, an hour after it was installed."""
        file = self.package / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
        os.utime(file, (time.time() + 3600,) * 2)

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
    if os.environ.get("FASTROC_BOUNDSCHECK"):
        pytest.skip("no package holds kernels with bounds checks")
    return Site(tmp_path)


def assert_answers(done, message=None):
    """The call gave its answer, with one line that holds the message or else in silence."""
    assert (done.returncode, done.stdout.strip().lstrip("-")) == (0, "0.25"), done.stderr
    if message is None:
        assert done.stderr == ""
    else:
        (line,) = done.stderr.splitlines()
        assert message in line


def assert_refuses(done, *phrases):
    assert (done.returncode, done.stdout) == (1, "")
    for phrase in phrases:
        assert phrase in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("variables", [{}, {"NUMBA_DISABLE_JIT": "1"}, {"HOME": "/dev/null"}])
def test_an_installed_package_needs_no_tools_and_writes_nothing(site, variables):
    for file in site.package.rglob("*"):
        os.utime(file, (0, 0))
    before = site.files()
    assert_answers(
        site.run(WITHOUT_TOOLS + CALL.replace('"numba" not in sys.modules', "True"), **variables)
    )
    assert site.files() == before


def test_an_installed_package_reads_no_source_and_starts_no_process(site):
    code = """
import sys, fastroc
fastroc.warmup, fastroc.delong_test

def refuse(event, arguments):
    is_source = event == "open" and str(arguments[0]).endswith((".py", ".pyi"))
    assert not is_source and event != "subprocess.Popen", arguments

sys.addaudithook(refuse)
fastroc.warmup()
"""
    done = site.run(code)
    assert done.returncode == 0, done.stderr


def test_a_package_in_a_zip(site):
    archive = shutil.make_archive(str(site.folder / "zipped"), "zip", site.package.parent)
    assert_answers(site.run(PYTHONPATH=archive))


def test_a_frozen_app_never_tries_to_compile(site):
    frozen = "import sys; sys.frozen = True\n" + CALL
    shutil.rmtree(site.package / "_kernels")
    assert_answers(site.run(frozen))
    site.library.unlink()
    assert_refuses(site.run(frozen), "missing or damaged", "When you freeze it")


@pytest.mark.parametrize("is_editable", [False, True])
def test_stale_code_is_never_run(site, is_editable):
    site.edit(*EDIT)
    # In a checkout, even an edit that leaves no trace in the files' times is found.
    site.write_manifest(is_editable)
    if is_editable:
        os.utime(site.package / EDIT[0], (0, 0))
    assert_refuses(site.run(WITHOUT_TOOLS + CALL), "source has changed", "`build` extra")


def test_source_that_was_only_touched_is_not_stale(site):
    site.edit("_formulas.py", "import", "import")
    assert_answers(site.run())


@pytest.mark.parametrize("file", ["library", "manifest"])
def test_damaged_or_missing_code_is_never_run(site, file):
    path = site.library if file == "library" else site.machine_code / manifest.FILE_NAME
    data = bytearray(path.read_bytes())
    data[-3] ^= 1
    for content in data, data[:10], b"", b"\xff\xfe":
        path.write_bytes(content)
        assert_refuses(site.run(WITHOUT_TOOLS + CALL), "Install fastroc again")
    path.unlink()
    assert_refuses(site.run(WITHOUT_TOOLS + CALL), "Install fastroc again")


def test_an_edited_kernel_is_compiled_once_by_concurrent_first_calls(site):
    site.fill_cache()
    installed = set(site.cache.iterdir())
    site.edit(*EDIT)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(site.run, [EDITED_CALL] * 2))
    for done in results:
        assert_answers(done, "their source has changed" if done.stderr else None)
    assert any(done.stderr for done in results)

    (compiled,) = set(site.cache.glob("*.object")) - installed
    assert compiled.name.startswith("weights.")
    before = site.files()
    assert_answers(site.run(EDITED_CALL))
    assert site.files() == before


def test_an_edit_makes_stale_just_the_modules_that_depend_on_it(site):
    code = """
from fastroc._native import cache, targets
print(*(cache.object_name(name, targets.Target("x86-64")) for name in cache.object_names()))
"""
    before = set(site.run(code).stdout.split())

    def stale_modules():
        return {name.partition(".")[0] for name in before - set(site.run(code).stdout.split())}

    site.edit("_kernels/labels.py", "import numpy", "import  numpy")
    assert {"labels", "histogram", "appending"} <= stale_modules()
    assert "weights" not in stale_modules()
    site.edit("_formulas.py", "import numpy", "import  numpy")
    assert stale_modules() == set(cache.object_names())


def test_damaged_code_is_built_again_whatever_numba_is_told(site):
    site.fill_cache()
    chosen_cache = site.cache.parent.rename(site.folder / "chosen")
    (chosen_cache / "fastroc" / cache.object_name("weights", site.target)).write_bytes(b"damaged")
    site.library.write_bytes(site.content[:-1])
    (site.folder / ".numba_config.yaml").write_text("DISABLE_JIT: 1\n")
    assert_answers(site.run(NUMBA_DISABLE_JIT="1", NUMBA_CACHE_DIR=str(chosen_cache)), "damaged")
    assert not site.cache.exists()


def test_a_kernel_that_does_not_compile_shows_the_compilers_error(site):
    site.fill_cache()
    site.edit("_kernels/weights.py", "return float_from_bits(", "return no_such_name(")
    done = site.run()
    assert done.returncode == 1
    assert "could not compile its kernels" in done.stderr
    assert "no_such_name" in done.stderr


def test_a_cached_file_is_refused_if_cut_short_or_given_another_name(tmp_path):
    content = b"\x7fELF\nwith\nline ends"
    cache.write(file := tmp_path / "first", content)
    assert cache.read(file) == content
    assert cache.read(Path(shutil.copy(file, tmp_path / "second"))) is None
    data = file.read_bytes()
    for length in range(len(data)):
        file.write_bytes(data[:length])
        assert cache.read(file) is None


def test_the_build_extra_has_the_tools_of_the_build():
    settings = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    project = settings["project"]
    needed = set(settings["build-system"]["requires"]) - set(project["dependencies"])
    tools = {each for each in needed if "hatchling" not in each}
    assert set(project["optional-dependencies"]["build"]) == tools


@on_x86
def test_the_library_finds_the_features_that_llvm_does():
    assert loader.features(loader.library()) == builder.host_features() & AVX512


@pytest.mark.parametrize(
    ("last_leaf", "can_ask_system", "saved", "expected"),
    [
        (7, True, 0xE7, AVX512),
        (7, True, 0x07, AVX2),
        (7, True, 0x03, set()),
        (7, False, None, set()),
        (6, True, 0xE7, AVX2 - {"avx2", "bmi", "bmi2"}),
    ],
)
def test_features_need_the_system_to_save_their_registers(
    last_leaf, can_ask_system, saved, expected
):
    class Library:
        def fastroc_cpuid(self, leaf, register):
            if register == 0:
                return leaf.value + last_leaf
            return -1 if can_ask_system else ~(1 << 27)

        def fastroc_xgetbv(self):
            return int(saved)

    assert loader.features(Library()) == expected


@pytest.fixture
def processor(monkeypatch):
    """Pretend to run on a processor with certain features."""
    for name in ("TARGET", "BOUNDSCHECK", "BUILD_TARGETS", "BUILD_PLATFORM"):
        monkeypatch.delenv(f"FASTROC_{name}", raising=False)

    def pretend(features, architecture="x86_64"):
        monkeypatch.setattr(builder, "host_features", lambda: features)
        monkeypatch.setattr(loader, "features", lambda opened: features)
        monkeypatch.setattr(targets, "host_architecture", lambda: architecture)

    return pretend


@pytest.mark.parametrize(
    ("features", "installed", "chosen"),
    [
        (AVX512, ["x86-64-v4", "x86-64-v3"], "x86-64-v4"),
        (AVX512, ["x86-64-v3"], "x86-64-v3"),
        (AVX512 - {"avx512bw"}, ["x86-64-v4", "x86-64-v3"], "x86-64-v3"),
        (AVX2 - {"bmi2"}, ["x86-64", "x86-64-v4", "x86-64-v3"], "x86-64"),
        (AVX2, ["x86-64-v4"], None),
    ],
)
def test_the_best_library_that_the_processor_runs_is_chosen(
    monkeypatch, processor, features, installed, chosen
):
    processor(features)
    checksums = {Target(name).file_name: name for name in installed}
    listed = manifest.Manifest(sources.fingerprint(), True, checksums)
    monkeypatch.setattr(manifest, "read", lambda: listed)
    monkeypatch.setattr(loader, "_open_file", lambda name, checksum: checksum)
    if chosen is None:
        with pytest.raises(loader._Unusable, match="for this processor"):
            loader._open_packaged(targets.to_load())
    else:
        assert loader._open_packaged(targets.to_load()) == chosen


@pytest.mark.parametrize(
    ("features", "architecture", "variables", "expected"),
    [
        (AVX512, "x86_64", {}, ["x86-64-v4", "x86-64-v3"]),
        (AVX2, "x86_64", {}, ["x86-64-v3"]),
        (set(), "x86_64", {}, ["x86-64-v3", "x86-64"]),
        (set(), "aarch64", {}, ["aarch64"]),
        (AVX2, "x86_64", {"TARGETS": "x86-64-v4, x86-64"}, ["x86-64-v4", "x86-64"]),
        (AVX2, "x86_64", {"TARGETS": "none"}, []),
        (AVX2, "x86_64", {"PLATFORM": "macos-aarch64"}, ["aarch64"]),
        (AVX2, "x86_64", {"PLATFORM": "windows-x86_64"}, ["x86-64-v4", "x86-64-v3", "x86-64"]),
    ],
)
def test_the_targets_of_a_package(
    monkeypatch, processor, features, architecture, variables, expected
):
    processor(features, architecture)
    for name, value in variables.items():
        monkeypatch.setenv(f"FASTROC_BUILD_{name}", value)
    platform, wanted = platforms.to_build()
    assert wanted == [Target(name, platform.system) for name in expected]


@pytest.mark.parametrize(
    ("system", "architecture", "tag"),
    [
        ("linux", "x86_64", "linux_x86_64"),
        ("darwin", "aarch64", "macosx_11_0_arm64"),
        ("darwin", "x86_64", "macosx_11_0_x86_64"),
        ("win32", "x86_64", "win_amd64"),
    ],
)
def test_a_local_wheel_has_a_tag_that_pip_accepts(
    monkeypatch, processor, system, architecture, tag
):
    processor(AVX2, architecture)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        platform, _ = platforms.to_build()
    assert platform.tag == tag


def test_impossible_targets_are_refused(monkeypatch, processor):
    processor(AVX2)
    for name, text in ("TARGETS", "avx2"), ("TARGETS", "aarch64,x86-64"), ("PLATFORM", "amiga"):
        monkeypatch.setenv(f"FASTROC_BUILD_{name}", text)
        with pytest.raises(ValueError, match=f"FASTROC_BUILD_{name} is"):
            platforms.to_build()
    monkeypatch.setenv("FASTROC_TARGET", "aarch64")
    with pytest.raises(ValueError, match="choose from x86-64-v4"):
        targets.to_load()
    monkeypatch.setenv("FASTROC_TARGET", "x86-64-v4")
    with pytest.raises(ValueError, match="cannot run"):
        builder.for_this_process(targets.to_load(), "")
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
    loader.library.cache_clear()
    fastroc.warmup()
    assert loader.library.cache_info().currsize == 1
    with pytest.raises(AttributeError, match="no kernel module named 'sorting'"):
        _ = kernels.sorting
