"""`watch` on real HIP, OpenCL and SYCL, and on a stand-in for CUDA and Level Zero."""
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from rig import BUILD, Result, cached, conda_env, hip_runtime, require, require_programs, require_root, run

SOURCES = Path(__file__).with_name("watched")
GPUREADY = BUILD / "gpuready"
KILL = ["--timeout", "0.5", "--kill"]
KILLED, TERMINATED = 128 + signal.SIGKILL, 128 + signal.SIGTERM


def built(name: str, *commands: str) -> Path:
    """Runs the commands once, in a folder of their own, with $S for the sources."""
    def make(folder: Path) -> None:
        subprocess.run(["sh", "-ec", "\n".join(commands)], cwd=folder, env=os.environ | {"S": str(SOURCES)}, check=True)

    return cached(f"watched-{name}", make, key=str(commands) + "".join(map(Path.read_text, sorted(SOURCES.iterdir()))))


def standin() -> Path:
    """Its driver has no unwind tables, so a backtrace has to get past it."""
    flags = "-shared -fPIC -Wl,-Bsymbolic -fno-exceptions -fno-asynchronous-unwind-tables"
    commands = [f"g++ {flags} -DIDENTITY={n} $S/driver.cpp -o libdriver{n}.so\n"
                f"g++ -shared -fPIC $S/driver_user.cpp -o user{n}.so $PWD/libdriver{n}.so" for n in (0, 93)]
    return built("standin", *commands, "g++ -g -pthread $S/driver_user.cpp -o driver_user $PWD/libdriver0.so")


def watch(*command: Path | str, flags: list[str] = [], program: Path = GPUREADY, **options: Any) -> Result:
    ran = subprocess.run([program, "watch", *flags, "--", *command], capture_output=True, text=True, timeout=60,
                         **options)
    return Result(ran.returncode, ran.stdout, ran.stderr)


def scenario(name: str, flags: list[str] = []) -> Result:
    return watch(standin() / "driver_user", name, flags=flags)


def assert_says(result: Result, *patterns: str) -> None:
    assert [pattern for pattern in patterns if not re.search(pattern, result.err, re.MULTILINE)] == [], result


def until_stuck_in(call: str, program: Path) -> str:
    """Starting a runtime can count as a stall too, so this script waits for the one that is meant."""
    return f"""gpuready watch --timeout 0.5 -- {program} 2>/tmp/said &
               until grep -qs 'stuck: {call}' /tmp/said; do sleep 0.1; done
               kill $!; wait $! || status=$?; cat /tmp/said >&2; exit $status"""


def hip_program(target: str = "gfx1100") -> Path:
    require_programs("clang-19", "ld.lld-19", "llvm-objcopy-19")
    return built(f"hip-{target}",
                 f"clang-19 -O2 -g -xhip -nogpuinc -nogpulib -fhip-new-launch-api --offload-arch={target} "
                 "-mcode-object-version=4 -fPIC -c $S/square.hip",
                 f"g++ square.o -o square {hip_runtime()}/lib/libamdhip64.so "
                 "-Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,/opt/rocm/lib") / "square"


def on_radeon(script: str, fault: str = "") -> Result:
    gpu = {"model": "rx7900xtx", "sysfs": {"mem_info_vram_used": str(24 << 30 if fault == "oom" else 1 << 30)}}
    return run(script, gpus=[gpu], rocm=True, env={"AMDSIM_FAULT": fault})


def opencl_program() -> Path:
    require_root()
    return built("opencl", "g++ -g $S/opencl.cpp -o opencl -lOpenCL") / "opencl"


def test_a_sound_hip_program_hears_nothing() -> None:
    assert on_radeon(f"gpuready watch -- {hip_program()}").check().err == ""


def test_a_hip_hang_is_located() -> None:
    result = on_radeon(until_stuck_in("hipStreamSynchronize", hip_program()), "hang").check(TERMINATED)
    assert_says(result, "stuck: hipStreamSynchronize has not returned", f"queue +{result.out.strip()}$",
                r"last kernel +square_in_place\(float\*, unsigned int\)$", "holds 64.0 MiB", "1.0 GiB of 24.0 GiB",
                "not exhaustion", r"main \(.*square")


def test_exhausted_memory_is_told_from_a_hang() -> None:
    result = on_radeon(f"gpuready watch -- {hip_program()}", "oom").check(5)
    assert_says(result, r"returned hipErrorOutOfMemory \(2\)", "24.0 GiB of 24.0 GiB")


def test_a_build_for_another_gpu_names_its_kernel() -> None:
    result = on_radeon(f"gpuready watch -- {hip_program('gfx906')}")
    assert_says(result, "hipLaunchKernel returned hipError", "kernel +square_in_place")


def test_an_opencl_wait_is_traced_to_its_queue_and_kernel() -> None:
    source = SOURCES / "opencl.cpp"
    line = 1 + source.read_text().splitlines().index("  return clWaitForEvents(1, &done);")
    result = run(until_stuck_in("clWaitForEvents", opencl_program()), icds=["pocl"]).check(TERMINATED)
    assert_says(result, "clCreateBuffer returned CL_INVALID_BUFFER_SIZE", "queue +0x", "last kernel +blur$",
                "holds 1.0 MiB of device memory, in 1 allocation$", rf"main \(.*opencl.cpp:{line}\)")


def test_an_opencl_build_error_shows_its_source_line() -> None:
    source = "__kernel void k(__global float* o) {\n#line 40\n  o[0] = gain;  // \x1b[2J\n}"
    result = run(f"gpuready watch -- {opencl_program()} {shlex.quote(source)}", icds=["pocl"]).check(7)
    assert_says(result, "CL_BUILD_PROGRAM_FAILURE", "-DTILE=4", r" 40 \|   o\[0\] = gain;  // \\x1b", r"\| {10}\^$")


def test_functions_from_cudas_own_lookup_are_traced() -> None:
    assert_says(scenario("lookup", KILL).check(KILLED), "stuck: cuStreamSynchronize", "queue +0xa0$",
                r"last kernel +void endless<float>\(float\*\)$", "0xb0, last given bystander", "hang_through_lookup")


def test_a_thread_of_a_forked_child_is_found_and_all_are_ended() -> None:
    result = scenario("child", KILL).check(KILLED)
    found = re.search(r"thread +(\d+) .*of process (\d+)", result.err)
    assert found and found[1] != found[2] and not Path("/proc", found[2]).exists(), result


def test_a_thread_that_blocks_signals_still_gives_its_caller() -> None:
    assert_says(scenario("blocked", KILL).check(KILLED), "queue +the default stream", "hang_with_signals_blocked")


def test_endless_polling_is_a_stall() -> None:
    assert_says(scenario("poll", KILL).check(KILLED), 'cuStreamQuery has answered "not ready"', "poll_for_ever")


def test_polling_beside_other_work_is_none() -> None:
    assert scenario("poll-and-work", ["--timeout", "1", "--kill"]).check().err == ""


def test_level_zero_is_followed_from_fence_to_kernel() -> None:
    assert_says(scenario("level-zero", KILL).check(KILLED), r"ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY \(0x70000003\)",
                "stuck: zeFenceHostSynchronize", "queue +0xd0$", "last kernel +endless_reduce", "refused earlier")


def test_a_slow_call_is_left_to_finish() -> None:
    assert_says(scenario("slow", ["--timeout", "0.5"]).check(), "stuck: cuCtxSynchronize", r"main \(", "went on after")


def test_a_repeated_failure_is_told_once() -> None:
    result = scenario("exhaust").check(9)
    assert result.err.count("CUDA_ERROR_OUT_OF_MEMORY") == 1
    assert_says(result, "asked for +64.0 GiB", "holds 3.0 GiB of device memory, in 1 allocation$", "exhaust_memory")


def test_a_routine_failure_is_told_only_if_the_program_fails() -> None:
    assert scenario("probe").check().err == ""
    assert_says(scenario("probe-and-fail").check(4), "CUDA_ERROR_NOT_FOUND")


def test_a_crash_inside_a_call() -> None:
    assert_says(scenario("crash").check(-signal.SIGSEGV), "ended inside cuMemcpyDtoH", "last kernel +scribble")


def test_the_call_path_makes_no_system_call() -> None:
    result = scenario("no-system-calls")
    require(result.exit != 77, "needs seccomp's strict mode")
    assert result.check().err == ""


def test_pythons_libraries_each_keep_their_own_runtime() -> None:
    script = f"""import ctypes
print(hasattr(ctypes.CDLL(None), "cuInit"))
print([ctypes.CDLL(f"{standin()}/user{{n}}.so").run_scenario(b"init") for n in (0, 93, 0)])
driver = ctypes.CDLL("{standin()}/libdriver93.so")
print(driver.cuInit(0), hasattr(driver, "clFinish"))"""
    result = watch(sys.executable, "-c", script).check()
    assert result.out.splitlines() == ["False", "[0, 93, 0]", "93 False"]
    assert_says(result, r"cuInit returned CUDA_ERROR_NEWER_THAN_THE_TABLE \(93\)")


def test_another_preloaded_library_still_finds_the_next_definition() -> None:
    source = ('#include <dlfcn.h>\nextern "C" int getuid() '
              '{ return ((int (*)())dlsym(RTLD_NEXT, "getuid"))() + 1000000; }')
    folder = built("preload", f"echo {shlex.quote(source)} | g++ -shared -fPIC -xc++ - -o next.so")
    result = watch("sh", "-c", f"LD_PRELOAD=$LD_PRELOAD:{folder}/next.so id -ru")
    assert int(result.check().out) == os.getuid() + 1_000_000


def test_streams_arguments_and_status_pass_through() -> None:
    result = watch("sh", "-c", 'cat; echo "$1"; exit 42', "sh", "--kill a  b", input="typed\n").check(42)
    assert result.out == "typed\n--kill a  b\n"
    assert_says(result, "no HIP, CUDA, OpenCL or Level Zero call was seen")


def test_kill_spares_what_the_calling_shell_started_before() -> None:
    script = f"sleep 60 >&- 2>&- & echo $!; exec {GPUREADY} watch {shlex.join(KILL)} -- {standin()}/driver_user poll"
    bystander = int(subprocess.run(["sh", "-c", script], capture_output=True, timeout=60).stdout)
    state = Path(f"/proc/{bystander}/stat").read_text().split()[2]
    os.kill(bystander, signal.SIGKILL)
    assert state == "S"


def test_it_works_from_a_folder_with_a_space(tmp_path: Path) -> None:
    (tmp_path / "my tools").mkdir()
    for name in ("libgpuready-tracer.so", "gpuready"):
        copy = shutil.copy(BUILD / name, tmp_path / "my tools")
    assert_says(watch(standin() / "driver_user", "exhaust", program=Path(copy)), "CUDA_ERROR_OUT_OF_MEMORY")


def test_what_cannot_be_watched_is_named() -> None:
    require_programs("busybox")
    assert_says(watch("busybox", "true").check(), "static")
    assert_says(watch("no-such-program").check(127), "no-such-program: No such file")
    assert_says(watch(SOURCES / "opencl.cpp").check(126), "Permission denied")
    assert_says(watch("true", flags=["--timeout", "0"]).check(2), "--timeout")


@pytest.mark.release
def test_a_sycl_queue_wait_is_located() -> None:
    prefix = conda_env("sycl", "dpcpp_linux-64")
    folder = built("sycl", f"PATH={prefix}/bin:$PATH icpx -fsycl -g -O0 -xc++ $S/queues.sycl -o queues "
                           f"-Wl,-rpath,{prefix}/lib")
    variables = {"OCL_ICD_VENDORS": f"{prefix}/etc/OpenCL/vendors", "LD_LIBRARY_PATH": f"{prefix}/lib"}
    result = watch(folder / "queues", flags=["--timeout", "10", "--kill"], env=os.environ | variables).check(KILLED)
    assert_says(result, "stuck: cl(Finish|WaitForEvents)", "last kernel +waits_for_flag", "last given finishes",
                "holds 4.0 MiB", r"denoise\(.*queues.sycl:11\)")
