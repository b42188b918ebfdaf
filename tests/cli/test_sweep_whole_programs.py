"""Advice for a whole program: its heavy launches, its stages and its shared constants."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import cudakit, refused, report
from learners import INDEX, PIXEL
from programs import program

pytestmark = pytest.mark.usefixtures("cuda")
RUN = "sweep p.cu --run --max-time 0.05"


def timed_kernel(name, microseconds):
    return "__global__ void %s(float* a, int n) { %s if (i < n) a[i] += 1; take(%s); }\n" % (
        name,
        INDEX,
        microseconds,
    )


def swept(source, options="", code=0):
    Path("p.cu").write_text(source)
    return report(f"{RUN} {options}", code=code)


def verdicts(found):
    return {(row["kernel"], row["block"][0]): row["status"] for row in found["rows"]}


@pytest.mark.parametrize("grid", ["(n + 63) / 64", "64"], ids=["its own grid", "one grid"])
@pytest.mark.alone
def test_a_benchmark_is_tuned_at_its_heaviest_launch(grid):
    main = f"""float* a = filled(4096);
    for (int n = 128; n <= 4096; n *= 2) k<<<{grid}, 64>>>(a, n);
    fetched(a, 4096);"""
    source = program(timed_kernel("k", "n * n / 8192"), main)
    for option, sizes in [("", {4096}), ("--launch first", {128}), ("--launch 3", {512})]:
        rows = swept(source, f"--blocks 64 --flops n {option}")["rows"]
        assert {row["flops"] for row in rows} == sizes and rows[0]["launches"] == 6
    assert "only 6 times" in report(f"{RUN} --launch 7", code=2)["error"]


@pytest.mark.alone
def test_kernels_are_listed_by_their_share_and_slight_ones_are_counted():
    kernels = timed_kernel("light", 3000) + timed_kernel("heavy", 12000) + timed_kernel("slight", 0)
    main = "float* a = filled(64); light<<<1, 64>>>(a, 64); heavy<<<1, 64>>>(a, 64);"
    Path("p.cu").write_text(program(kernels, main + "slight<<<1, 64>>>(a, 64); fetched(a, 64);"))
    outcome = cudakit(f"{RUN} --blocks 64")
    header, *rows = (line.split("\t") for line in outcome.out.splitlines())
    assert [row[1] for row in rows] == ["heavy", "light"]
    assert [float(row[header.index("share")]) for row in rows] == pytest.approx(
        [0.8, 0.2], abs=0.05
    )
    assert "1 kernel under 1% of the time: slight" in outcome.log and "several times" in outcome.log
    assert len(report(f"{RUN} --blocks 64 --entry all")["rows"]) == 3


LU = program(
    """#define TILE 16
    __global__ void panel(float* a, int n, int first) {
      for (int k = first; k < first + TILE; k++) {
        for (int y = k + 1 + threadIdx.x; y < n; y += TILE) {
          const float f = a[y * n + k] /= a[k * n + k];
          for (int x = k + 1; x < (y < first + TILE ? n : first + TILE); x++)
            a[y * n + x] -= f * a[k * n + x];
        }
        __syncthreads();
      }
      take(4000); }
    __global__ void rest(float* a, int n, int first) {
      const int x = first + TILE + blockIdx.x * TILE + threadIdx.x;
      const int y = first + TILE + blockIdx.y * TILE + threadIdx.y;
      float sum = 0;
      for (int k = first; k < first + TILE - LEFT_OUT; k++) sum += a[y * n + k] * a[k * n + x];
      a[y * n + x] -= sum; take(4000); }""",
    """const int n = 128; float* a = filled(n * n); auto values = fetched(a, n * n);
    for (int k = 0; k < n; k++) values[k * n + k] += 100 * n;
    cudaMemcpy(a, values.data(), 4 * n * n, cudaMemcpyHostToDevice);
    for (int first = 0; first < n; first += TILE) {
      panel<<<1, TILE>>>(a, n, first);
      const int left = (n - first) / TILE - 1;
      if (left > 0) rest<<<dim3(left, left), dim3(TILE, TILE)>>>(a, n, first);
    }
    fetched(a, n * n);""",
)


@pytest.mark.alone
def test_a_blocked_lu_is_judged_by_its_output_and_its_total_time():
    found = swept("#define LEFT_OUT 0\n" + LU, "--blocks 8,32,8x8,32x32")
    rebuilt = [row for row in found["rows"] if "change" in row and row["status"] == "ok"]
    assert len(rebuilt) == 4 and {row["checked_by"] for row in rebuilt} == {"output"}
    panels = {row["block"][0]: row for row in rebuilt if row["kernel"] == "panel"}
    assert (panels[8]["launches"], panels[32]["launches"]) == (16, 4)
    assert panels[8]["speedup"] < 1 < panels[32]["speedup"]
    assert "Set TILE to 32" in found["advice"][0] and "order of rounding" in found["advice"][0]
    assert " ".join(found["advice"]).count("TILE") == 1 and found["program_speedup"] > 1


def test_a_tile_that_changes_the_output_is_not_recommended():
    found = swept("#define LEFT_OUT (TILE > 16 ? 16 : 0)\n" + LU, "--blocks 32,32x32")
    assert verdicts(found)["rest", 32] == verdicts(found)["panel", 32] == "invalid"
    assert "the program copies back" in str(found["rows"]) and found["program_speedup"] == 1


SCAN = """#define TILE 32
__global__ void tiles(int* a, int* totals, int n) { __shared__ int s[TILE]; %s
  s[threadIdx.x] = a[i]; __syncthreads();
  int sum = 0; for (int k = 0; k <= threadIdx.x; k++) sum += s[k];
  a[i] = sum; if (threadIdx.x == TILE - 1) totals[blockIdx.x] = sum; take(20); }
__global__ void carry(int* totals, int count) {
  for (int k = 1; k < count; k++) totals[k] += totals[k - 1];
  take(20 * count); }
__global__ void spread(int* a, const int* totals) {
  if (blockIdx.x > 0) a[blockIdx.x * TILE + threadIdx.x] += totals[blockIdx.x - 1];
  take(20); }""" % (
    INDEX
)
STAGES = """tiles<<<n / TILE, TILE>>>(a, t, n); carry<<<1, 1>>>(t, n / TILE);
spread<<<n / TILE, TILE>>>(a, t);"""


@pytest.mark.parametrize(
    "main",
    [
        f"int *a = filled<int>(n), *t = filled<int>(n / TILE); {STAGES} fetched(a, n);",
        f"int *a = filled<int>(n), *t = filled<int>(n / TILE); {STAGES} fetched(a + n - 1, 1);",
        f"""int *a, *t; cudaMallocManaged(&a, 4 * n); cudaMallocManaged(&t, 4 * n / TILE);
        for (int k = 0; k < n; k++) a[k] = k % 7;
        {STAGES} cudaDeviceSynchronize(); printf("%d", a[n - 1]); cudaFree(a); cudaFree(t);""",
    ],
    ids=["copied", "its last value", "managed"],
)
@pytest.mark.alone
def test_a_running_sum_may_have_other_stages(main):
    found = swept(program(SCAN, "const int n = 2048;" + main), "--blocks 256")
    assert verdicts(found)["tiles", 256] == verdicts(found)["spread", 256] == "ok"
    assert re.match("Set TILE to 256.* In carry, it saves", found["advice"][0])
    assert found["program_speedup"] > 1.5


@pytest.mark.alone
def test_a_sum_by_float_atomics_differs_only_by_rounding():
    kernel = """__global__ void sum(const float* in, float* total, int n) { %s
      if (threadIdx.x > 0) return;
      float mine = 0; for (int k = i; k < i + blockDim.x - LEFT_OUT; k++) mine += in[k];
      atomicAdd(total, mine); take(4000 / blockDim.x); }"""
    main = """const int n = 1 << 19, block = 2; float *in = filled(n), *total = filled(1);
    std::vector<float> same(n, 1.0075f);
    cudaMemcpy(in, same.data(), 4 * n, cudaMemcpyHostToDevice);
    sum<<<n / block, block>>>(in, total, n); fetched(total, 1);"""
    found = swept(program("#define LEFT_OUT 0\n" + kernel % INDEX, main), "--blocks 512")
    assert found["rows"][1]["status"] == "ok" and 1e-3 < found["rows"][1]["rounding"] < 1e-2
    assert re.search(r"by up to \d.\de-03 .* order of rounding", found["advice"][0])
    found = swept(program("#define LEFT_OUT 1\n" + kernel % INDEX, main), "--blocks 512")
    assert found["rows"][1]["status"] == "invalid"


def ray_tracer(slow_down):
    kernel = """__global__ void %s(float* a) { %s
      a[y * 64 + x] += 1; take(blockDim.x == 16 ? %d : %d); }
    """
    return program(
        kernel % ("seed", PIXEL, 1000, 2000) + kernel % ("render", PIXEL, slow_down, 21000),
        """int tx = 8, ty = 8; float* a = filled(64 * 64);
        dim3 grid(64 / tx, 64 / ty), block(tx, ty);
        seed<<<grid, block>>>(a);
        render<<<grid, block>>>(a);
        fetched(a, 64 * 64);""",
    )


@pytest.mark.alone
def test_a_constant_that_kernels_share_gets_one_recommendation():
    found = swept(ray_tracer(25000), "--blocks 16x8")
    assert not any("Set" in sentence for sentence in found["advice"])
    assert "would lose as much" in found["advice"][1] and found["program_speedup"] == 1
    found = swept(ray_tracer(14000), "--blocks 16x8")
    assert found["advice"][0].startswith("Set tx to 16") and "2 kernels share" in found["advice"][0]
    assert found["program_speedup"] == pytest.approx(23 / 15, 0.05) and len(found["advice"]) == 2


@pytest.mark.alone
def test_a_change_that_breaks_a_kernel_that_was_not_swept_is_not_advised():
    kernels = timed_kernel("k", "blockDim.x == 64 ? 9000 : 5000")
    kernels += "__global__ void fixed(float* a) { a[blockIdx.x * 64 + threadIdx.x] += 1; }"
    main = (
        "int t = 64; float* a = filled(256); k<<<256 / t, t>>>(a, 256); fixed<<<256 / t, t>>>(a);"
    )
    found = swept(program(kernels, main + "fetched(a, 256);"), "--blocks 128")
    assert "on setting t to 128" in found["rows"][1]["reason"] and "Set" not in found["advice"][0]


@pytest.mark.parametrize(
    "start,line_end", [("", "\n"), ("\ufeff", "\r\n")], ids=["plain", "windows"]
)
@pytest.mark.alone
def test_a_patch_applies_and_gains_what_was_said(start, line_end):
    header = Path("my sizes/sizes.h")
    header.parent.mkdir()
    header.write_bytes(f"{start}#define BLOCK 64U // threads{line_end}// the end".encode())
    kernels = '#include "my sizes/sizes.h"\n' + timed_kernel(
        "first", "blockDim.x == 64 ? 4000 : 2000"
    )
    kernels += timed_kernel("second", "blockDim.x == 32 ? 2000 : 1000")
    main = """const int n = 1000; float* a = filled(n);
    first<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(a, n);
    second<<<(n + 31) / 32, 32>>>(a, n);
    fetched(a, n);"""
    source = program(kernels, main)
    found = swept(source, "--blocks 256 --patch blocks.diff")
    assert Path("p.cu").read_text() == source and "all of the advice" in found["advice"][-1]
    subprocess.run(["git", "apply", "blocks.diff"], check=True)
    assert (
        header.read_bytes() == f"{start}#define BLOCK 256U // threads{line_end}// the end".encode()
    )
    assert "second<<<(n + 255) / 256, 256>>>" in Path("p.cu").read_text()

    after = report(f"{RUN} --blocks 256 --patch blocks.diff")
    before = sum(row["median_ms"] for row in found["rows"] if row["original"])
    gained = before / sum(row["median_ms"] for row in after["rows"])
    assert gained == pytest.approx(found["program_speedup"], 0.1) and gained > 1.5
    assert not Path("blocks.diff").read_text() and "nothing is to change" in after["advice"][-1]
    refused(f"{RUN} --patch", header, code=2, naming="a source file")


def test_the_programs_own_files_are_left_as_its_own_run_leaves_them():
    kernel = "#define T 64\n__global__ void k(float* a) { a[blockIdx.x * T + threadIdx.x] = T; }"
    main = """float* a = filled(256); k<<<256 / T, T>>>(a);
    fprintf(fopen("out.txt", "w"), "%g", fetched(a, 256)[0]);"""
    assert verdicts(swept(program(kernel, main), "--blocks 128"))["k", 128] == "invalid"
    assert Path("out.txt").read_text() == "64"


def test_a_dry_run_lists_the_kernels_and_their_constants():
    Path("p.cu").write_text("#define LEFT_OUT 0\n" + LU + timed_kernel("unused", 0))
    advice = "\n".join(report(f"{RUN} --dry-run")["advice"])
    assert re.search(r"panel, p.cu line \d+: its block is set by TILE = 16 \(p.cu line", advice)
    assert "each block needs a build" in advice and "unused: no launch" in advice


TILE_OF_8 = """#define TILE 8
__global__ void tiled(const float* a, float* b, int n) { __shared__ float s[TILE][TILE]; %s
  s[threadIdx.y][threadIdx.x] = a[y * n + x]; __syncthreads();
  b[x * n + y] = s[threadIdx.y][threadIdx.x]; take(800 / TILE); }
__global__ void naive(const float* a, float* b, int n) { %s b[i %% n * n + i / n] = a[i]; }
""" % (
    PIXEL,
    INDEX,
)
BROKEN = {
    "a block for each row's largest value": (
        """__global__ void k(const float* a, float* top) { __shared__ float s[128];
          s[threadIdx.x] = a[blockIdx.x * 128 + threadIdx.x]; __syncthreads(); float most = 0;
          for (int j = 0; j < blockDim.x; j++) most = fmaxf(most, s[j]);
          top[blockIdx.x] = most; }""",
        """int t = 128; float* top = filled(200);
        k<<<200, t>>>(filled(25600), top); fetched(top, 200);""",
        "32",
    ),
    "a result that another kernel overwrites": (
        TILE_OF_8,
        """float *a = filled(3136), *b = filled(3136);
        tiled<<<dim3(56 / TILE, 56 / TILE), dim3(TILE, TILE)>>>(a, b, 56);
        naive<<<49, 64>>>(a, b, 56); fetched(b, 3136);""",
        "32x32 --entry tiled",
    ),
    "a result of which one number is looked at": (
        TILE_OF_8,
        """float *a = filled(3136), *b = filled(3136); naive<<<49, 64>>>(a, filled(3136), 56);
        tiled<<<dim3(56 / TILE, 56 / TILE), dim3(TILE, TILE)>>>(a, b, 56); fetched(b + 1, 1);""",
        "32x32 --entry tiled",
    ),
    "a result that changes its size, beside an input that is copied back": (
        """#define BINS 64
        __global__ void k(const int* a, int* h) { %s atomicAdd(h + a[i] %% BINS, 1); }
        __global__ void ready(int* a) { a[threadIdx.x] += 3; }"""
        % INDEX,
        """int *a = filled<int>(4096), *h = filled<int>(BINS); ready<<<1, 32>>>(a);
        k<<<4096 / BINS, BINS>>>(a, h); fetched(h, BINS); fetched(a, 4096);""",
        "256 --entry k",
    ),
    "a block that the program refuses": (
        "#define T 64\nstatic_assert(T < 256);\n" + timed_kernel("k", "64000 / blockDim.x"),
        "k<<<1024 / T, T>>>(filled(1024), 1024);",
        "256",
    ),
    "a tail that a long sum hides": (
        """#define T 64
        __global__ void k(const float* a, float* out) { __shared__ float s[T]; %s
          s[threadIdx.x] = a[i]; __syncthreads(); float sum = 0;
          if (threadIdx.x == 0) {
            for (int j = 0; j < T; j++) sum += s[j];
            atomicAdd(out, sum); } }"""
        % INDEX,
        """int n = 64 * 2049; float* out = filled(1);
        k<<<n / T, T>>>(filled(n), out); fetched(out, 1);""",
        "512",
    ),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_block_that_breaks_the_program_quietly_is_invalid(name):
    kernels, main, blocks = BROKEN[name]
    found = swept(program(kernels, main), f"--blocks {blocks}")
    assert sorted(row["status"] for row in found["rows"]) == ["invalid", "ok"]
    assert "Set" not in " ".join(found["advice"])


FASTER_WHEN_WIDER = timed_kernel("k", "256000 / blockDim.x")


@pytest.mark.parametrize(
    "check,naming", [("if (i < n)", "has its problem"), ("", "make the grid 2 too")]
)
@pytest.mark.alone
def test_a_constant_that_also_sets_the_size_is_not_the_whole_change(check, naming):
    source = "#define T 64\n" + FASTER_WHEN_WIDER.replace("if (i < n)", check)
    main = "float* a = filled(8 * T); k<<<8, T>>>(a, 8 * T); fetched(a, 8 * T);"
    found = swept(program(source, main), "--blocks 256 --patch a.diff")
    assert naming in str(found) and not Path("a.diff").read_text()


@pytest.mark.alone
def test_a_change_gains_only_at_the_launches_that_it_reaches():
    main = "float* a = filled(256);" + "\nk<<<256 / 64, 64>>>(a, 256);" * 2 + "fetched(a, 256);"
    found = swept(program(FASTER_WHEN_WIDER, main), "--blocks 256")
    assert (
        found["program_speedup"] == pytest.approx(1.6, 0.1)
        and "% of the kernel's" in found["advice"][0]
    )


@pytest.mark.parametrize(
    "start,launch,options",
    [
        ("", "k<64><<<1024 / 64, 64>>>", ""),
        ("#ifndef T\n#define T 32\n#endif\n", "k<T><<<1024 / T, T>>>", "--nvcc-flag -DT=64"),
    ],
    ids=["a bare template argument", "a flag"],
)
def test_the_block_is_found_in(start, launch, options):
    kernel = (
        "template <int N> __global__ void k(float* a) { a[blockIdx.x * N + threadIdx.x] += 1; }"
    )
    found = swept(program(start + kernel, launch + "(filled(1024));"), f"--blocks 256 {options}")
    assert [(row["block"][0], row["status"]) for row in found["rows"]] == [(64, "ok"), (256, "ok")]


@pytest.mark.alone
def test_another_files_constant_of_the_same_name_is_left_alone():
    other = "#define BLOCK 64\n__global__ void b() {}\nvoid call() { b<<<1, BLOCK>>>(); }\n"
    Path("b.cu").write_text(other)
    main = (
        "void call(); call(); k<<<256 / BLOCK, BLOCK>>>(filled(256), 256); cudaDeviceSynchronize();"
    )
    swept(
        program("#define BLOCK 64\n" + FASTER_WHEN_WIDER, main), "b.cu --blocks 256 --patch a.diff"
    )
    assert (
        "+#define BLOCK 256" in Path("a.diff").read_text()
        and "b.cu" not in Path("a.diff").read_text()
    )
