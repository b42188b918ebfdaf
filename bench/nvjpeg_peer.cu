// Brightens a folder of JPEG files with nvJPEG, with a thread and a stream for each core. Whatever
// the input, it writes quality 90 and 4:2:0. Usage: nvjpeg_peer hybrid|gpu|hardware IN OUT
#include <nvjpeg.h>
#include <sched.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace {

namespace fs = std::filesystem;
using Contents = std::vector<unsigned char>;

template <class Status>
void check(Status status, int line = __builtin_LINE()) {
  if (status == 0) return;
  std::fprintf(stderr, "nvjpeg_peer: status %d at line %d\n", static_cast<int>(status), line);
  std::_Exit(1);
}

__global__ void brighten(unsigned char* samples, std::size_t n) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) samples[i] = static_cast<unsigned char>(min((samples[i] * 12 + 5) / 10, 255));
}

struct Picture {
  Contents file;
  int width = 0;
  int height = 0;
  std::size_t room = 0;
  nvjpegImage_t rgb{};

  [[nodiscard]] std::size_t samples() const { return std::size_t{3} * width * height; }
};

/// One thread's handles. They last until the process ends.
class Worker {
 public:
  Worker(nvjpegHandle_t library, nvjpegBackend_t backend)
      : library_(library), pictures_(backend == NVJPEG_BACKEND_HARDWARE ? 4 : 1) {
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    pictures_.size() > 1 ? open_batched_decoder() : open_decoder(backend);
    check(nvjpegEncoderStateCreate(library, &encoder_, stream_));
    check(nvjpegEncoderParamsCreate(library, &coding_, stream_));
    check(nvjpegEncoderParamsSetQuality(coding_, 90, stream_));
    check(nvjpegEncoderParamsSetSamplingFactors(coding_, NVJPEG_CSS_420, stream_));
  }

  void run(const std::vector<fs::path>& files, std::atomic<std::size_t>& next,
           const fs::path& out) {
    const std::size_t count = pictures_.size();
    for (std::size_t first = 0; (first = next.fetch_add(count)) < files.size();) {
      for (std::size_t k = 0; k < count; ++k)
        load(files[std::min(first + k, files.size() - 1)], pictures_[k]);
      decode();
      for (std::size_t k = 0; k < count && first + k < files.size(); ++k)
        save(pictures_[k], out / files[first + k].filename());
    }
  }

 private:
  void open_batched_decoder() {
    check(nvjpegJpegStateCreate(library_, &state_));
    check(nvjpegDecodeBatchedInitialize(library_, state_, static_cast<int>(pictures_.size()), 1,
                                        NVJPEG_OUTPUT_RGBI));
  }

  void open_decoder(nvjpegBackend_t backend) {
    nvjpegBufferPinned_t on_host = nullptr;
    nvjpegBufferDevice_t on_device = nullptr;
    check(nvjpegBufferPinnedCreate(library_, nullptr, &on_host));
    check(nvjpegBufferDeviceCreate(library_, nullptr, &on_device));
    check(nvjpegDecoderCreate(library_, backend, &decoder_));
    check(nvjpegDecoderStateCreate(library_, decoder_, &state_));
    check(nvjpegStateAttachPinnedBuffer(state_, on_host));
    check(nvjpegStateAttachDeviceBuffer(state_, on_device));
    check(nvjpegJpegStreamCreate(library_, &parsed_));
    check(nvjpegDecodeParamsCreate(library_, &as_rgb_));
    check(nvjpegDecodeParamsSetOutputFormat(as_rgb_, NVJPEG_OUTPUT_RGBI));
  }

  void load(const fs::path& path, Picture& picture) {
    picture.file.resize(fs::file_size(path));
    std::ifstream(path, std::ios::binary)
        .read(reinterpret_cast<char*>(picture.file.data()),
              static_cast<std::streamsize>(picture.file.size()));
    int components = 0;
    nvjpegChromaSubsampling_t sampling{};
    int widths[NVJPEG_MAX_COMPONENT];
    int heights[NVJPEG_MAX_COMPONENT];
    check(nvjpegGetImageInfo(library_, picture.file.data(), picture.file.size(), &components,
                             &sampling, widths, heights));
    picture.width = widths[0];
    picture.height = heights[0];
    picture.rgb.pitch[0] = std::size_t{3} * picture.width;
    if (picture.samples() <= picture.room) return;
    picture.room = 2 * picture.samples();  // Freeing would wait for every stream, so it never does.
    check(cudaMalloc(&picture.rgb.channel[0], picture.room));
  }

  void decode() {
    if (pictures_.size() == 1) {
      Picture& only = pictures_[0];
      check(nvjpegJpegStreamParse(library_, only.file.data(), only.file.size(), 0, 0, parsed_));
      return check(
          nvjpegDecodeJpeg(library_, decoder_, state_, parsed_, &only.rgb, as_rgb_, stream_));
    }
    std::vector<const unsigned char*> starts;
    std::vector<std::size_t> sizes;
    std::vector<nvjpegImage_t> images;
    for (const Picture& picture : pictures_) {
      starts.push_back(picture.file.data());
      sizes.push_back(picture.file.size());
      images.push_back(picture.rgb);
    }
    check(
        nvjpegDecodeBatched(library_, state_, starts.data(), sizes.data(), images.data(), stream_));
  }

  void save(const Picture& picture, const fs::path& path) {
    const auto blocks = static_cast<unsigned>(picture.samples() / 256 + 1);
    brighten<<<blocks, 256, 0, stream_>>>(picture.rgb.channel[0], picture.samples());
    check(nvjpegEncodeImage(library_, encoder_, coding_, &picture.rgb, NVJPEG_INPUT_RGBI,
                            picture.width, picture.height, stream_));
    std::size_t size = 0;
    const auto retrieve = [&](unsigned char* to) {
      check(nvjpegEncodeRetrieveBitstream(library_, encoder_, to, &size, stream_));
      check(cudaStreamSynchronize(stream_));
    };
    retrieve(nullptr);
    output_.resize(size);
    retrieve(output_.data());
    std::ofstream(path, std::ios::binary)
        .write(reinterpret_cast<const char*>(output_.data()), static_cast<std::streamsize>(size));
  }

  nvjpegHandle_t library_;
  std::vector<Picture> pictures_;  ///< The hardware decoder takes several at once.
  Contents output_;
  cudaStream_t stream_ = nullptr;
  nvjpegJpegState_t state_ = nullptr;
  nvjpegJpegDecoder_t decoder_ = nullptr;
  nvjpegJpegStream_t parsed_ = nullptr;
  nvjpegDecodeParams_t as_rgb_ = nullptr;
  nvjpegEncoderState_t encoder_ = nullptr;
  nvjpegEncoderParams_t coding_ = nullptr;
};

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const std::string name = arguments[1];
  nvjpegBackend_t backend = name == "gpu" ? NVJPEG_BACKEND_GPU_HYBRID : NVJPEG_BACKEND_HYBRID;
  if (name == "hardware") backend = NVJPEG_BACKEND_HARDWARE;
  const std::vector<fs::path> files(fs::directory_iterator(arguments[2]), fs::directory_iterator{});
  nvjpegHandle_t library = nullptr;
  check(cudaFree(nullptr));
  check(nvjpegCreateEx(backend, nullptr, nullptr, 0, &library));
  cpu_set_t cores;
  check(sched_getaffinity(0, sizeof cores, &cores));
  std::atomic<std::size_t> next = 0;
  std::vector<std::thread> threads;
  while (static_cast<int>(threads.size()) < CPU_COUNT(&cores))
    threads.emplace_back([&] { Worker(library, backend).run(files, next, arguments[3]); });
  for (std::thread& thread : threads) thread.join();
}
