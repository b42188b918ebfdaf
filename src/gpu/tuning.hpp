// The constants that were chosen for speed. None changes a result. The figures are an H200's,
// unless they name another GPU. This file includes nothing, so the kernels may read it too.
#pragma once

namespace cudakit::tuning {

/// A block starts every 0.6 ns, whatever its size, so up to 128 threads each doubling doubles the
/// speed of the `simple` add. With 256, the `vector` add reaches 4,364 GB/s, 0.99x CUB.
constexpr unsigned default_block = 256;
/// For a 2-D kernel. 16x16 is nearly as fast, and 32x32 slower.
constexpr unsigned default_tile_width = 32;
constexpr unsigned default_tile_height = 8;

/// The 16-byte loads that a thread issues before it uses the first. Memory answers only after
/// hundreds of cycles, so its bandwidth is reached only with enough requests in flight.
constexpr unsigned reduce_loads = 4;    ///< The exact sum: 4,316 GB/s, 1.01x CUB's inexact one.
constexpr unsigned brighten_loads = 6;  ///< RGB: 4,143 GB/s, 0.98x a copy.
constexpr unsigned histogram_loads = 4;

/// A histogram's counters leave room for only one or two blocks on a multiprocessor.
constexpr unsigned histogram_block = 1024;
/// From this size on, a block gets a copy of the 8-bit counters for every lane, in 96 KiB for RGB.
/// Two smaller blocks would have too few loads in flight.
constexpr unsigned block_for_all_copies = 512;
/// Of shared memory, beside the 16-bit counters.
constexpr unsigned histogram_carry_bytes = 2048;

/// A looping kernel's grid, over the blocks that the GPU runs at once. Having more lets the faster
/// multiprocessors take a larger share.
constexpr unsigned oversubscription = 8;
/// A block that keeps more than a sum or the extremes takes longer to end. With all six reductions
/// of f32, 2 gives 4,089 GB/s, and 8 gives 3,941.
constexpr unsigned heavy_oversubscription = 2;

/// A radix selection's digit, and the prefixes that share a launch: their counters fill 32 KiB of
/// shared memory, and an f32 takes three passes.
constexpr unsigned digit_bits = 11;
constexpr unsigned digit_prefixes = 4;

/// A thread's run in the `strided` kernel, which is then about fifteen times slower than `simple`.
constexpr unsigned strided_run = 32;

/// How long a stream is held so that a timed launch is queued before its turn: about 100 us.
constexpr long long hold_cycles = 200'000;

// ---- Batches of images, on 16 cores ----

/// As many as CUDA has hardware queues by default.
constexpr unsigned most_codec_lanes = 8;
/// About 45 photos, so that the lanes together give every multiprocessor more than one to decode.
/// With 700 MiB, 2,048 screenshots took 4% longer on an H100; twelve smaller waves gained nothing.
constexpr unsigned long wave_device_bytes = 1000 << 20;
constexpr unsigned long wave_images = 2048;
/// Results are fetched one pinned buffer at a time, and written by the thread that fetched them.
constexpr unsigned long fetch_bytes = 2 << 20;
constexpr unsigned long fetch_images = 32;
/// With fewer cores than this gives, a head start holds its wave up for longer than it saves.
constexpr unsigned multiprocessors_for_a_helping_core = 4;
/// A wave of more fills the GPU as it inflates them, and the cores do better to read ahead.
constexpr unsigned long head_start_images = 512;
/// Starting CUDA, ending it, and the first wave's way through the stages.
constexpr double gpu_overhead_seconds = 0.42;
/// The last of those, which is all that a session pays again.
constexpr double first_wave_seconds = 0.05;
/// For how many cores one multiprocessor does a codec's work.
constexpr double cores_per_multiprocessor = 2;

}  // namespace cudakit::tuning
