"""A command for each file in the public test data's kernels/. Paths are from that folder."""

SGEMM = "--size {0}x{0} --arg alpha=1 --arg beta=0.5 --flops 2*M*N*K"
NAIVE = "sgemm/1_naive.cuh --reference sgemm_naive"
TILES = (
    "-D BLOCKSIZE=16,32 --blocks 256,1024 --where bx==BLOCKSIZE^2 --grid M/BLOCKSIZE,N/BLOCKSIZE"
)
MACROS = "--block-macro x=block_size_x,y=block_size_y"


def kernels(side):
    """Those with no main. `side` is a multiple of 128."""
    sgemm = SGEMM.format(side)
    square = f"--size {side}x{side}"
    tiled = "--grid width/(bx*tile_size_x),height/(by*tile_size_y)"
    return {
        "sgemm 1": f"sgemm/1_naive.cuh {sgemm} --blocks 16x16,8x32",
        "sgemm 2": f"sgemm/2_kernel_global_mem_coalesce.cuh {NAIVE} {sgemm} {TILES}",
        "sgemm 3": f"sgemm/3_kernel_shared_mem_blocking.cuh {NAIVE} {sgemm} {TILES}",
        "sgemm 5": f"sgemm/5_kernel_2D_blocktiling.cuh {NAIVE} {sgemm} -D BM=64,128 -D BN=64,128"
        " -D BK=8 -D TM=8 -D TN=8 --blocks 64,256 --where BM==BN&&bx==BM*BN/(TM*TN)"
        " --grid N/BN,M/BM",
        "stencil": f"kernel-tuner/stencil.cu {MACROS} {square} -D domain_width={side}"
        f" -D domain_height={side} --blocks 32x4,16x16 --flops 5*n",
        "matmul": f"kernel-tuner/matmul.cu {MACROS} {square} -D tile_size_x=2 -D tile_size_y=2,4"
        f" --blocks 32x8,32x16 --where bx==by*tile_size_y {tiled} --flops 2*WIDTH^3",
        "convolution": f"kernel-tuner/convolution.cu {square} -D read_only=1 -D tile_size_x=1,2"
        f" --blocks 16x16,32x8 {tiled} --arg input=(width+16)*(height+16) --input d_filter=0.25"
        " --input filter=0.25 --reference convolution_naive --flops 2*17*17*n",
        "reduction": f"kernel-tuner/reduction.cu --block-macro block_size_x --n {side * side}"
        " -D use_shuffle=0,1 -D num_blocks=64 -D loop_unroll_factor_0=1 --grid num_blocks"
        " --blocks 64,256",
        "spmv": f"kernel-tuner/spmv.cu --n {side} --arg nrows=n --input rows=ROWS --arg cols=8*n"
        " --arg values=8*n --input cols=0..n-1 --grid ceil(32*nrows/bx) --blocks 64,256",
        "reductions": "cuda-samples/reduction_kernel.cu --entry reduce0,reduce2"
        f" --n {side * side} --blocks 64,256",
        "scalar products": f"cuda-samples/scalarProd_kernel.cuh --n {side * side} --grid 128"
        f" --arg vectorN={side} --arg elementN={side} --blocks 64,256",
        "histogram": "cuda-samples/histogram256.cu --entry histogram256Kernel --grid 1 --blocks"
        f" 96,192 -D WARP_COUNT=3,6 --where bx==32*WARP_COUNT --n {side * side} --arg dataCount=n"
        " --arg d_PartialHistograms=256 --input d_Data=0..2^32-1",
    }


PROGRAMS = {
    "vectorAdd": "cuda-samples/vectorAdd.cu",
    "transpose": "cuda-samples/transpose.cu",
    "matrixMul": "cuda-samples/matrixMul.cu",
    "convolutionSeparable": " ".join(
        f"cuda-samples/convolutionSeparable{part}" for part in [".cu", "_main.cpp", "_gold.cpp"]
    ),
    "adamw": "llm.c/adamw.cu",
    **{
        name: f"llm.c/{name}_forward.cu --nvcc-flag -O3"
        for name in ["encoder", "gelu", "layernorm", "matmul", "softmax"]
    },
}
