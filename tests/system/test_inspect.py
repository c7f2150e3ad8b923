"""`inspect` on what real compilers, archivers and engines write, and on damaged and oversized input."""
import gzip
import io
import json
import shutil
import struct
import subprocess
import tarfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

import pytest

from rig import BUILD, cached, gpu_code, installed, run

RADEON = [{"model": "rx7900xtx"}]
KERNEL = """struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
__attribute__((global)) void NAME(float* out) { *out = 1; }"""


def inspect(path: Path | str, *flags: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([BUILD / "gpuready", "inspect", *flags, path], capture_output=True, text=True, timeout=100)


def build_of(path: Path) -> Any:
    ran = inspect(path, "--json")
    assert ran.returncode in (0, 1), ran.stderr
    return json.loads(ran.stdout)["build"]


def targets_of(path: Path) -> dict[str, list[str]]:
    return {Path(binary["path"]).name: binary.get("targets", []) for binary in build_of(path)["binaries"]}


def refusal(path: Path | str) -> str:
    ran = inspect(path)
    assert (ran.returncode, ran.stdout) == (2, "")
    return ran.stderr


def written(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def compiled(output: Path, targets: list[str], *flags: str) -> Path:
    command = ["clang-19", "-xhip", "-nogpuinc", "-nogpulib", "-fPIC", "-c", f"-DNAME={output.stem}", *flags,
               *(f"--offload-arch={target}" for target in targets), f"{output.stem}.hip", "-o", "object"]

    def build(folder: Path) -> None:
        (folder / f"{output.stem}.hip").write_text(KERNEL)
        subprocess.run(command, cwd=folder, check=True)

    key = f"{installed('clang-19', 'ld.lld-19', 'llvm-objcopy-19')} {command} {KERNEL}"
    shutil.copy(cached("hip-object", build, key) / "object", output)
    return output


def linked(output: Path, *inputs: Path | str) -> Path:
    subprocess.run(["gcc", "-shared", "-o", output, "-Wl,--no-as-needed", *inputs], check=True)
    return output


def tar(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def wheel(path: Path, files: dict[str, bytes]) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("flags", [[], ["--offload-compress"]], ids=["plain", "compressed"])
def test_every_source_files_bundle_is_read(tmp_path: Path, flags: list[str]) -> None:
    parts = [compiled(tmp_path / "first.o", ["gfx90a:xnack-", "gfx1030"], *flags),
             compiled(tmp_path / "second.o", ["gfx1100"], *flags)]
    assert targets_of(linked(tmp_path / "lib.so", *parts)) == {"lib.so": ["gfx90a:xnack-", "gfx1030", "gfx1100"]}


@pytest.mark.parametrize("flags", [["-fgpu-rdc"], ["--offload-new-driver", "-fgpu-rdc"], ["--cuda-device-only"],
                                   ["--cuda-device-only", "--no-gpu-bundle-output"]], ids=" ".join)
def test_clangs_other_forms(tmp_path: Path, flags: list[str]) -> None:
    assert targets_of(compiled(tmp_path / "k.o", ["gfx942:xnack+"], *flags)) == {"k.o": ["gfx942:xnack+"]}


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_compressed_header_with_zlib(tmp_path: Path, version: int) -> None:
    def compressed(target: str) -> bytes:
        plain = gpu_code.bundle([target])
        packed = zlib.compress(plain)
        sizes = {1: struct.pack("<I", len(plain)), 2: struct.pack("<II", 24 + len(packed), len(plain)),
                 3: struct.pack("<QQ", 32 + len(packed), len(plain))}[version]
        return (b"CCOB" + struct.pack("<HH", version, 0) + sizes + bytes(8) + packed).ljust(4096, b"\0")

    library = written(tmp_path / "a.so", gpu_code.elf({".hip_fatbin": compressed("gfx950") + compressed("gfx1201")}))
    assert targets_of(library) == {"a.so": ["gfx950", "gfx1201"]}


def test_kpack_code_is_found_in_its_archives(tmp_path: Path) -> None:
    files = {"lib/libblas.so": gpu_code.kpack_library("../.kpack/blas_lib_@GFXARCH@.kpack"),
             ".kpack/blas_lib_gfx1201.kpack": gpu_code.kpack_archive("gfx1201"),
             ".kpack/fft_lib_gfx1100.kpack": gpu_code.kpack_archive("gfx1100")}
    for name, content in files.items():
        written(tmp_path / name, content)
    for build in (tmp_path / "lib/libblas.so", tmp_path, wheel(tmp_path / "x-1-any.whl", files)):
        assert targets_of(build) == {"libblas.so": ["gfx1201"]}
    result = run("gpuready inspect /srv/x/lib/libblas.so", gpus=RADEON, mounts={"/srv/x": tmp_path}, root=True)
    assert "Install the one for gfx1100" in result.check(1).out


def test_a_program_is_judged_by_the_libraries_that_it_links_and_nothing_runs(tmp_path: Path) -> None:
    source = tmp_path / "trap.c"
    source.write_text(f'#include <stdio.h>\n__attribute__((constructor)) void f() {{ fopen("{tmp_path}/ran", "w"); }}')
    linked(tmp_path / "libggml-hip.so", compiled(tmp_path / "k.o", ["gfx906"]), source, "-Wl,-soname,libggml-hip.so")
    program = linked(tmp_path / "server", source, tmp_path / "libggml-hip.so", "-Wl,-rpath,$ORIGIN")
    assert targets_of(program) == {"libggml-hip.so": ["gfx906"]}
    assert not (tmp_path / "ran").exists()


def test_a_runtime_that_is_opened_counts(tmp_path: Path) -> None:
    source = written(tmp_path / "a.c", b'#include <dlfcn.h>\nvoid* f() { return dlopen("libOpenCL.so.1", 1); }')
    assert build_of(linked(tmp_path / "a.so", source))["binaries"][0]["runtimes"] == ["opencl"]


@pytest.mark.parametrize("text", [b"__version__ = '2.4.0'\ncuda = None\nhip = '6.1'\n",
                                  b"__version__ = '2.4.0'\rcuda = None\rhip = '6.1'\r",
                                  b'\xef\xbb\xbf__version__="2.4.0"\r\n\r\ncuda: str = None\r\nhip: str = "6.1"  # x'])
def test_a_wheels_framework_however_its_file_is_saved(tmp_path: Path, text: bytes) -> None:
    found = build_of(wheel(tmp_path / "TORCH-2.4.0-any.WHL", {"torch/version.py": text}))["frameworks"]
    assert [(one["version"], one["backend"], one["backend_version"]) for one in found] == [("2.4.0", "rocm", "6.1")]


def test_a_member_too_large_for_memory_and_an_archive_inside_another(tmp_path: Path) -> None:
    large = gpu_code.elf({".text": bytes(20 << 20), ".hip_fatbin": gpu_code.bundle(["gfx1100"])})
    package = wheel(tmp_path / "a.conda", {"pkg.tar.gz": gzip.compress(tar({"lib/large.so": large}), 1)})
    assert targets_of(package) == {"large.so": ["gfx1100"]}


def test_an_images_later_layers_hide_the_earlier(tmp_path: Path) -> None:
    old, new = gpu_code.library("gfx906"), gpu_code.library("gfx1100")
    layers = {"1/layer.tar": tar({"a/replaced.so": old, "a/deleted.so": old, "b/emptied.so": old, "a/kept.so": old}),
              "2/layer.tar": tar({"a/replaced.so": new, "a/.wh.deleted.so": b"", "b/.wh..wh..opq": b""})}
    documents = {"manifest.json": json.dumps([{"Config": "c.json", "Layers": list(layers)}]).encode(), "c.json": b"{}"}
    image = written(tmp_path / "image.tar", tar(dict(reversed(layers.items())) | documents))
    assert targets_of(image) == {"kept.so": ["gfx906"], "replaced.so": ["gfx1100"]}


def image_script(engine: str, builds: str) -> str:
    """Makes localhost/ml: the plain image, with an environment that only its files show."""
    return f"""exec 3>&1 1>&2
        . /run/rig/source/tests/rig/builds.sh; {builds}
        mkdir -p /srv/root/opt; mv /srv/env /srv/root/opt/venv
        {engine} export $({engine} create localhost/plain true) | tar -xC /srv/root
        tar -cC /srv/root . | {engine} import -c 'ENV HSA_OVERRIDE_GFX_VERSION=10.3.0' - localhost/ml
        exec 1>&3
    """


@pytest.mark.parametrize("engine", ["docker", "podman"])
def test_a_local_image_is_judged_with_its_own_variables(engine: str) -> None:
    script = image_script(engine, "pytorch 2.5.1+rocm6.2 None 6.2 gfx1030") + "gpuready inspect --json localhost/ml"
    report = run(script, gpus=[{"model": "rx6700xt"}], engine=engine, root=True).check().json()
    assert (report["build"]["kind"], report["coverage"][0]["code"], report["findings"]) == ("image", "gfx1030", [])


def test_an_oci_archive() -> None:
    script = image_script("podman", "pytorch 2.4.0+cu121 12.1 None sm_80")
    script += "podman save -q --format oci-archive -o /srv/ml.tar localhost/ml; gpuready inspect /srv/ml.tar"
    assert "build-wrong-vendor" in run(script, gpus=[{"model": "rx6900xt"}], engine="podman", root=True).check(1).out


@pytest.mark.unsanitized
@pytest.mark.parametrize(("builds", "errors"), [
    ("pytorch 2.5.1 None 6.2 gfx1030; blas_kernels $packages/torch/lib/rocblas gfx1030", []),
    ("pytorch 2.5.1 None 6.2 gfx906", ["build-lacks-target"]),
    ("pytorch 2.5.1 None 6.2 gfx1030; blas_kernels /srv/root/opt/rocm/lib/rocblas gfx906", ["rocblas-lacks-target"])])
def test_an_image_is_inspected_from_inside(builds: str, errors: list[str]) -> None:
    script = image_script("podman", builds) + "gpuready verify --json -- localhost/ml || true"
    report = run(script, gpus=[{"model": "rx6900xt"}], engine="podman", root=True).json()
    assert [finding["id"] for finding in report["findings"] if finding["severity"] == "error"] == errors


def test_names_stay_text_in_the_terminal(tmp_path: Path) -> None:
    written(tmp_path / "lib\x1b[2J.so", gpu_code.library("gfx1100\x1b[31m"))
    printed = inspect(tmp_path).stdout
    assert "lib\\x1b[2J.so" in printed and "\x1b" not in printed


def test_one_damaged_library_does_not_hide_the_rest(tmp_path: Path) -> None:
    written(tmp_path / "good.so", gpu_code.library("gfx1100"))
    written(tmp_path / "cut.so", gpu_code.library("gfx906")[:100])
    (tmp_path / "loop").symlink_to(".")
    build = build_of(tmp_path)
    assert len(build["binaries"]) == 1 and "cut.so" in build["unread"][0]


@pytest.mark.parametrize(("content", "cause"), [
    (b"", "empty"), (b"#!/bin/sh\n", "script"), (b"MZ\0\0", "Windows"), (b"<html>Not found</html>", "not a wheel"),
    (b"PK\3\4" + bytes(10), "cut short"), (gpu_code.library("gfx906")[:-20], "cut short"),
    (gpu_code.bundle(["gfx906"] * 300), "the limit is 256"), (b"CCOB\x09\0" + bytes(40), "version 9"),
    (b"KPAK\1\0\0\0\x10" + bytes(7) + b"\x91" * 100_000, "kpack index"),
    (tar({"a.tar": tar({"b.tar": tar({"c.so": b""})})}), "only two deep")], ids=lambda value: repr(value)[:24])
def test_a_bad_file_is_refused_with_its_cause(tmp_path: Path, content: bytes, cause: str) -> None:
    assert cause in refusal(written(tmp_path / "input", content))


def test_what_is_no_file_is_refused(tmp_path: Path) -> None:
    assert "No such file" in refusal(tmp_path / "absent.whl")
    assert "device" in refusal("/dev/zero")
    assert "no program, library or GPU code" in refusal(tmp_path)
    tmp_path.joinpath(*"d" * 70).mkdir(parents=True)
    assert "over 64 deep" in refusal(tmp_path)


def test_an_archive_that_expands_without_end_is_refused(tmp_path: Path) -> None:
    entry = tarfile.TarInfo("zeros")
    entry.size = 1 << 32
    # Each zstd block says "128 KiB of this byte" in four bytes.
    frame = b"\x28\xb5\x2f\xfd\0\x58" + (512 << 3).to_bytes(3, "little") + entry.tobuf()
    frame += (((128 << 10) << 3 | 2).to_bytes(3, "little") + b"\0") * (1 << 15)
    assert "200 times its size" in refusal(written(tmp_path / "bomb.tar.zst", frame))
