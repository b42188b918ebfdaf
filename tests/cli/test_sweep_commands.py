"""sweep -- COMMAND: programs that are built already, or that build themselves."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import command, cudakit, refused, report
from learners import INDEX, LUCKY_AT_64, SINGLE_PASS_SUM
from programs import TWICE, program

SWEEP = "sweep --max-time 0.05"
ONCE = "twice<<<4, 256>>>(filled(1000), 1000); cudaDeviceSynchronize();"
TILED = program(
    """__global__ void k(float* a) { __shared__ float s[TILE]; int t = threadIdx.x;
      s[t] = a[blockIdx.x * TILE + t]; __syncthreads();
      a[blockIdx.x * TILE + t] = s[t ^ 1] + (TILE == 512); take(64000 / TILE); }""",
    "float* a = filled(1024); k<<<1024 / TILE, TILE>>>(a); fetched(a, 1024);",
)
COMPILE = "nvcc -c -o p.o p.cu {} && nvcc -o app p.o"
on_cuda = pytest.mark.usefixtures("cuda")


def build(source, flags=""):
    Path("p.cu").write_text(source)
    subprocess.run(COMPILE.format(flags) + " && strip app", shell=True, check=True)


def swept(options, *words, code=0):
    job = f"{SWEEP} --json {options} --"
    return json.loads(cudakit(job, *words, code=code).out)


def right_blocks(found):
    return [row["block"][0] for row in found["rows"] if row["status"] == "ok"]


@on_cuda
def test_a_stripped_binary_needs_neither_source_nor_nvcc(monkeypatch):
    build(program(TWICE, "int n = atoi(argv[1]); twice<<<n / 128, 128>>>(filled(n), n);"))
    os.remove("p.cu")
    monkeypatch.setenv("PATH", "")
    found = swept("", "./app", "4096")
    assert right_blocks(found) == [32, 64, 128, 256, 512, 1024] and not found["warnings"]
    assert {(row["kernel"], row["n"], row["checked_by"]) for row in found["rows"]} == {
        ("twice", 4096, "program")
    }
    assert found["subject"] == "./app 4096"


@on_cuda
def test_child_processes_and_threads_are_followed():
    other = TWICE.replace("twice", "other")
    main = f"""if (argc > 1) {{ {ONCE} return 0; }}
    std::thread([] {{ other<<<4, 256>>>(filled(1000), 1000); cudaDeviceSynchronize(); }}).join();"""
    build("#include <thread>\n" + program(TWICE + other, main))
    found = swept("--blocks 64", "sh", "-c", "./app & ./app first; wait")
    assert sorted((row["kernel"], row["status"]) for row in found["rows"]) == [
        (name, "ok") for name in ["other", "other", "twice", "twice"]
    ]


@on_cuda
def test_a_process_that_runs_no_exit_handlers_still_gives_its_times():
    main = "float* a = filled(1000); twice<<<4, 256>>>(a, 1000); fetched(a, 1000); _exit(0);"
    build("#include <unistd.h>\n" + program(TWICE, main))
    assert {row["share"] for row in swept("--blocks 64", "./app")["rows"]} == {1}


@on_cuda
def test_buffers_in_one_block_of_virtual_memory_are_told_apart():
    kernel = 'extern "C" __global__ void k(const float* in, float* out) { %s out[i] = in[i] + 1; }'
    main = """float* first = filled(768); CUdeviceptr pool; size_t size = 2 << 20;
    CUmemGenericAllocationHandle handle{}; CUmemAllocationProp kind{}; CUmemAccessDesc access{};
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED; kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    access.location = kind.location; access.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    cuMemCreate(&handle, size, &kind, 0); cuMemAddressReserve(&pool, size, 0, 0, 0);
    cuMemMap(pool, size, 0, handle, 0); cuMemSetAccess(pool, size, &access, 1);
    float *in = (float*)pool, *out = in + 1024;
    cudaMemcpy(in, first, 3072, cudaMemcpyDeviceToDevice); cudaMemset(out, 0, 4096);
    k<<<3, 256>>>(in, out); k<<<3, 256>>>(in, out); cudaDeviceSynchronize();"""
    Path("p.cu").write_text("#include <cuda.h>\n" + program(kernel % INDEX, main))
    subprocess.run(COMPILE.format("") + " -lcuda", shell=True, check=True)
    found = swept("--blocks 64,512 --launch 2", "./app")
    assert right_blocks(found) == [64, 256] and "arg2[768] differs" in found["rows"][2]["reason"]


@on_cuda
def test_a_block_for_each_row_keeps_its_grid_though_it_ignores_more_blocks():
    kernel = """__global__ void k(float* a, int rows) { if (blockIdx.x >= rows) return;
      for (int i = threadIdx.x; i < 600; i += blockDim.x) a[blockIdx.x * 600 + i] *= 3; }"""
    build(program(kernel, "k<<<8, 256>>>(filled(4800), 8); cudaDeviceSynchronize();"))
    found = swept("", "./app")
    assert right_blocks(found) == [32, 64, 128, 256, 512, 1024]
    assert {row["grid"][0] for row in found["rows"]} == {8}


@on_cuda
def test_a_single_pass_sum_is_judged_by_its_total():
    launch = "float* out = filled(256); k<<<32, 256, 1024>>>(filled(8192), out, 8192);"
    build(program(SINGLE_PASS_SUM, launch + "fetched(out, 1);"))
    found = swept("--blocks 64,96,512,1024", "./app")
    assert right_blocks(found) == [64, 256, 512, 1024]
    assert "what reads" not in " ".join(found["advice"])


@on_cuda
def test_a_block_that_is_compiled_in_is_said_to_be():
    build(TILED, "-DTILE=128")
    found = swept("--blocks 32,64", "./app")
    assert right_blocks(found) == [128] and "--build" in found["advice"][0]


@on_cuda
def test_a_kernel_for_one_warp_gets_no_more_once_a_race_has_shown():
    kernel = f"__global__ void k(float* a) {{ {INDEX} {LUCKY_AT_64} a[i] += 1 + luck; }}"
    build(program(kernel, "k<<<32, 32, 128>>>(filled(1024)); cudaDeviceSynchronize();"))
    assert right_blocks(swept("--blocks 16,64", "./app")) == [16, 32, 64]
    found = swept("--blocks 16,64,256", "./app")
    assert right_blocks(found) == [16, 32] and "luck" in found["rows"][2]["reason"]


@on_cuda
def test_two_blocks_that_fault_end_the_search_if_none_is_right():
    kernel = """__global__ void k(float* a) { if (blockDim.x * blockDim.y > 128) a += 1LL << 42;
      a[threadIdx.y * 32 + threadIdx.x] = blockDim.x + 100 * blockDim.y; }"""
    build(program(kernel, "k<<<dim3(4, 4), dim3(32, 4)>>>(filled(1024)); cudaDeviceSynchronize();"))
    found = swept("", "sh", "-c", "echo >> runs; ./app")
    assert right_blocks(found) == [32] and Path("runs").read_text() == 4 * "\n"


@on_cuda
@pytest.mark.alone
def test_overloaded_kernels_are_told_apart_and_other_shapes_are_counted():
    kernels = "".join(
        f"__global__ void k({each}* a) {{ {INDEX} a[i] += 1; take({cost} / blockDim.x); }}"
        for each, cost in [("float", 256000), ("int", 32000)]
    )
    main = """void (*real)(float*) = k; void (*whole)(int*) = k;
    real<<<8, 128>>>(filled(1024)); whole<<<8, 128>>>(filled<int>(1024));
    real<<<2, 256>>>(filled(1024)); cudaDeviceSynchronize();"""
    build(program(kernels, main))
    found = swept("--blocks 512", "./app")
    assert [row["kernel"] for row in found["rows"] if row["best"]] == ["k(float*)", "k(int*)"]
    assert ["1 other shape," in line for line in found["advice"][:2]] == [True, False]


@on_cuda
def test_a_build_command_sweeps_it_and_leaves_the_users_own_build():
    Path("p.cu").write_text(TILED)
    script = COMPILE.format("-DTILE={TILE}") + " && echo {TILE} >> built"
    job = [
        f"{SWEEP} -D TILE=128,64,256,512,x --blocks 128 --build",
        script,
        "--json",
        "--",
        "./app",
    ]
    found = json.loads(cudakit(*job).out)
    rows = {row["defines"]: row for row in found["rows"]}
    assert [rows[f"TILE={n}"]["status"] for n in (64, 256, 512, "x")] == ["ok"] * 2 + [
        "invalid"
    ] * 2
    assert (rows["TILE=256"]["checked_by"], rows["TILE=256"]["block"][0]) == ("output", 256)
    assert "does not compile" in rows["TILE=x"]["reason"] and "TILE=256 is" in found["advice"][0]
    assert Path("built").read_text().split()[-1] == "128"


@on_cuda
def test_values_reach_the_arguments_as_text_and_the_seeds_are_fixed():
    main = """srand(time(0) + std::random_device()());
    int t = atoi(argv[1] + 8); float* a = filled(1024);
    k<<<1024 / t, t>>>(a, t); fetched(a, 1024); fputs(argv[2], fopen("seen", "w"));"""
    kernel = "__global__ void k(float* a, int step) { a[blockIdx.x * step + threadIdx.x] += 1; }"
    build("#include <random>\n" + program(kernel, main))
    found = swept("-D T=64,128 -D X=$(id) --blocks 64", "./app", "--block={T}", "{X}")
    assert [row["checked_by"] for row in found["rows"]] == ["program", "output"]
    assert Path("seen").read_text() == "$(id)"


@on_cuda
def test_a_build_that_changes_nothing_is_pointed_out():
    build(TILED, "-DTILE=128")
    job = [f"{SWEEP} -D TILE=128,64 --blocks 128 --build", "true {TILE}", "--", "./app"]
    assert "built nothing" in cudakit(*job).log


@on_cuda
def test_launches_in_a_graph_are_counted_and_named():
    main = f"""float* a = filled(64); cudaStream_t s; cudaStreamCreate(&s);
    cudaGraph_t graph; cudaGraphExec_t runs;
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); inner<<<1, 64, 0, s>>>(a, 64);
    cudaStreamEndCapture(s, &graph); cudaGraphInstantiate(&runs, graph, 0);
    for (int k = 0; k < 3; k++) cudaGraphLaunch(runs, s);
    {ONCE}"""
    build(program(TWICE + TWICE.replace("twice", "inner"), main))
    found = swept("--blocks 64", "./app")
    assert found["warnings"] == ["inner is launched only from a graph (3 times), and was not swept"]
    assert {row["kernel"] for row in found["rows"]} == {"twice"}


@on_cuda
@pytest.mark.parametrize(
    "script,naming",
    [
        ("true", "never started CUDA"),
        ("echo no data; exit 3", "status 3, after printing: no data"),
        ("kill -SEGV $$", "crashed (Segmentation fault)"),
        ("sleep 60", "launched nothing for 1 s"),
    ],
)
def test_a_command_that_fails_is_one_clear_error(script, naming):
    refused(f"{SWEEP} -q --timeout 1 -- sh -c", script, code=1, naming=naming)


def is_running(pid):
    for _ in range(100):
        try:
            if ") Z " in Path(f"/proc/{pid}/stat").read_text():
                return False
        except (FileNotFoundError, ProcessLookupError):
            return False
        time.sleep(0.05)
    return True


@on_cuda
def test_children_that_are_left_behind_are_stopped():
    build(program(TWICE, ONCE))
    found = swept("--blocks 256", "sh", "-c", "sleep 60 & echo $! >> pids; ./app")
    assert "left processes running" in found["warnings"][0]
    assert not any(map(is_running, Path("pids").read_text().split()))


@on_cuda
def test_an_interrupted_sweep_stops_the_programs_children():
    script = "sleep 60 & echo $! > next; mv next pid; wait"
    with subprocess.Popen(command(f"{SWEEP} -q -- sh -c", script)) as job:
        while not os.path.exists("pid") and job.poll() is None:
            time.sleep(0.02)
        job.terminate()
    assert not is_running(Path("pid").read_text().strip())


@pytest.mark.usefixtures("simulator")
@pytest.mark.parametrize(
    "variable,naming",
    [("SIMULATE_ANOTHER_PROFILER", "would not start"), ("CUDAKIT_CUPTI", "CUPTI was not found")],
)
def test_trouble_with_cupti_names_the_remedy(variable, naming, monkeypatch):
    build(program(TWICE, ONCE))
    monkeypatch.setenv(variable, "none")
    log = cudakit(f"{SWEEP} -q -- ./app", code=3).log
    assert naming in log and "pip install" in log and len(log.splitlines()) == 1


@pytest.mark.usefixtures("simulator")
def test_no_verdict_rests_on_changing_a_calls_parameters(monkeypatch):
    kernel = "__global__ void k(float* a) { %s a[i] += 1; }" % INDEX
    build(program(kernel, "float* a = filled(96); float* b = filled(96); k<<<3, 32>>>(a);"))
    monkeypatch.setenv("SIMULATE_CONST_PARAMETERS", "1")
    assert right_blocks(swept("--blocks 48,128,256", "./app")) == [32, 48]


@pytest.mark.usefixtures("simulator")
def test_a_gpu_that_is_newer_than_nvcc_gets_ptx(monkeypatch):
    monkeypatch.setenv("SIMULATE_NVCC_ARCH", "compute_80\ncompute_86")
    monkeypatch.setenv("SIMULATED_NVCC_LOG", os.path.abspath("log"))
    Path("k.cu").write_text(TWICE)
    assert right_blocks(report(f"{SWEEP} k.cu --n 1000 --blocks 32,64")) == [32, 64]
    last = Path("log").read_text().splitlines()[-1].split()
    assert "-ptx" in last and "-arch=sm_86" in last


@pytest.mark.usefixtures("simulator")
@pytest.mark.parametrize("job", ["k.cu --n 1000", "k.cu --run"])
def test_a_sanitizers_finding_makes_its_row_wrong(job, monkeypatch):
    tool = Path("compute-sanitizer")
    tool.write_text(
        """#!/bin/sh
        said="========= ERROR SUMMARY: 0 errors"
        [ "$2" = memcheck ] || said="========= Error: Race reported between Write access at k.cu:5"
        while [ "$1" != --log-file ]; do shift; done
        log=$2; shift 2; "$@" && echo "$said" > "$log"
        """
    )
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    Path("k.cu").write_text(program(TWICE, ONCE))
    rows = report(f"{SWEEP} {job} --blocks 64,256 --sanitize", code=4)["rows"]
    assert [row["reason"][:24] for row in rows] == ["racecheck: Race reported"] * 2


@pytest.mark.parametrize(
    "job,code,naming",
    [
        ("app", 2, "'sweep -- ./app'"),
        ("app --run", 2, "it is a binary"),
        ("app -- 4096", 2, "it is a binary"),
        ("k.cu lib.o --run", 2, "--nvcc-flag lib.o"),
        ("src --run", 2, "it is a folder"),
        ("train.py", 2, "'sweep -- python3 train.py'"),
        ("run.sh --run", 2, "'sweep -- sh run.sh'"),
        ("Makefile --run", 2, "--build 'make'"),
        ("CMakeLists.txt", 2, "cmake --build build"),
        ("--dry-run -- app", 1, "'sweep -- ./app'"),
        ("--dry-run -- ./train.py", 1, "'sweep -- python3 ./train.py'"),
        ("--dry-run -- ./none", 1, "no such program"),
        ("--dry-run -- scale", 1, "'sweep scale'"),
        ("--dry-run --build false -- ./app", 1, "status 1"),
        ("-D TILE=8,16 -- ./app", 2, "write {TILE}"),
        ("-D T=a;b --build make\t{T} -- ./app", 2, "as text"),
        ("--patch a.diff -- ./app", 2, "need the source"),
        ("--n 9 -- ./app", 2, "the program gives"),
        ("--run -- ./app", 2, "leave it out"),
        ("k.cu --build make", 2, "is for a command"),
        ("k.cu --launch 2", 2, "need --run"),
        ("--launch 0 -- ./app", 2, "from 1"),
        ("-- ./app", 3, "needs a GPU"),
    ],
)
def test_what_cannot_be_swept_so_names_the_command_that_would_work(job, code, naming):
    shutil.copy("/bin/true", "app")
    os.mkdir("src")
    for name in "train.py", "run.sh", "Makefile", "CMakeLists.txt", "k.cu", "lib.o":
        Path(name).write_text("\n")
    refused("sweep", *job.split(" "), code=code, naming=naming)


@pytest.mark.usefixtures("gpu")
@pytest.mark.skipif(
    not (shutil.which("cmake") and shutil.which("nvcc")), reason="needs CMake and nvcc"
)
def test_a_cmake_project_is_swept_through_its_own_build_on_a_gpu():
    Path("p.cu").write_text(TILED)
    Path("CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.24)
        set(CMAKE_CUDA_ARCHITECTURES native)
        project(app CUDA)
        add_executable(app p.cu)
        target_compile_definitions(app PRIVATE TILE=${TILE})"""
    )
    script = "cmake -B build -DTILE={TILE} && cmake --build build"
    job = [f"{SWEEP} -D TILE=128,256,512 --blocks 128 --build", script, "--json", "--", "build/app"]
    assert right_blocks(json.loads(cudakit(*job).out)) == [128, 256]


RAW = """extern "C" __global__ void twice(float* a, int n) { %s if (i < n) a[i] *= 2; }""" % INDEX
SCRIPTS = {
    "cupy": f"""import cupy
a = cupy.arange(1 << 22, dtype="f4")
cupy.RawKernel({RAW!r}, "twice")((a.size // 256,), (256,), (a, cupy.int32(a.size)))
assert a.get()[5] == 10""",
    "numba": """import numpy
numpy.row_stack = numpy.vstack  # Some versions of Numba need it, and NumPy 2.5 has none.
from numba import cuda
@cuda.jit
def twice(a):
    a[cuda.grid(1)] *= 2
a = cuda.to_device(numpy.arange(1 << 22, dtype="f4"))
twice[a.size // 256, 256](a)
assert a.copy_to_host()[5] == 10""",
    "torch": f"""import torch
from torch.utils.cpp_extension import load_inline
source = {RAW!r} + "void run(long a, long n) {{ twice<<<n / 256, 256>>>((float*)a, n); }}"
module = load_inline("twice", "void run(long a, long n);", source, functions=["run"])
a = torch.arange(1 << 22, dtype=torch.float32, device="cuda")
module.run(a.data_ptr(), a.numel())
assert a.cpu()[5] == 10""",
    "triton": """import sys, torch, triton, triton.language as tl
@triton.jit
def twice(a, BLOCK: tl.constexpr):
    places = a + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(places, 2 * tl.load(places))
a = torch.arange(1 << 22, dtype=torch.float32, device="cuda")
twice[(a.numel() // 1024,)](a, BLOCK=1024, num_warps=int(sys.argv[1]))
assert a.cpu()[5] == 10""",
}


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("library", SCRIPTS)
def test_a_python_scripts_own_kernel_is_swept_on_a_gpu(library):
    pytest.importorskip(library)
    Path("script.py").write_text(SCRIPTS[library])
    options = "-D WARPS=8,2 --blocks 256" if library == "triton" else "--blocks 64"
    found = swept(options, sys.executable, "script.py", "{WARPS}")
    assert {row["kernel"].split("::")[-1] for row in found["rows"]} == {"twice"}
    assert sorted(right_blocks(found)) == [64, 256]


@pytest.mark.usefixtures("simulator")
def test_one_process_that_cannot_be_watched_does_not_end_the_sweep():
    build(program(TWICE, ONCE))
    found = swept("--blocks 64", "sh", "-c", "SIMULATE_ANOTHER_PROFILER=1 ./app; ./app")
    assert right_blocks(found) == [64, 256]
