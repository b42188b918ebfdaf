#include "image/batch/gpu_pipeline.hpp"

#include <algorithm>
#include <atomic>

#include "base/threads/stage.hpp"
#include "gpu/tuning.hpp"
#include "image/batch/load_queue.hpp"
#include "image/routes.hpp"

namespace cudakit::batch {
namespace {

/// Each needs room for a few files, and under --memory for a large photo's pixels on the device.
unsigned count_lanes(Batch& batch) {
  const std::uint64_t each = batch.context().options.memory != 0 ? 256 << 20 : 64 << 20;
  return static_cast<unsigned>(std::clamp<std::uint64_t>(
      batch.budget().limit() / each, 1,
      std::min(tuning::most_codec_lanes, batch.context().pool.threads())));
}

class Pipeline {
 public:
  Pipeline(Batch& batch, Backend& cpu, const gpu::FutureDevice& device)
      : batch_(batch), device_(device), backends_{cpu, &shared_lane_} {}

  void run() {
    std::vector<std::future<void>> lanes(lanes_);
    try {
      for (auto& lane : lanes) lane = std::async(std::launch::async, [this] { run_lane(); });
      batch_.run_once(backends_, [this](std::unique_ptr<OpenFile>& file) { divert(file); });
    } catch (...) {
      queue_.abandon();
      throw;
    }
    queue_.close();
    for (auto& lane : lanes) lane.get();
    device_.get();
    batch_.run(backends_);
  }

 private:
  [[nodiscard]] bool is_started() const {
    return device_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  void say_why_on_cpu(const OpenFile& file, std::string_view reason) const {
    context_.log.write(LogLevel::detail, "cpu      {}: {}", file.item.file.input, reason);
  }

  DeviceImage offer_for(OpenFile& file) {
    if (file.item.size == 0) return {.why_declined = "it could not be read again"};
    if (!queue_.could_hold(file)) return {.why_declined = "it is too large for the memory budget"};
    const ImageJob job = batch_.job_for(file, backends_);
    DeviceImage offer = offer_to_device(*file.image, batch_.target(), job);
    if (!offer.is_declined() || !device_can_encode(*file.image, batch_.target(), job)) return offer;
    const std::uint64_t needed = working_bytes(*file.image, batch_.target(), job);
    if (queue_.is_abandoned() || !queue_.could_hold(file, needed)) return offer;
    Budget::Share share(batch_.budget(), 0);
    share.start_work(needed);
    return decode_for_device(*file.image, *batch_.target(), job);
  }

  void divert(std::unique_ptr<OpenFile>& file) {
    if (is_started() && device_.get() == nullptr) return;
    DeviceImage offer = offer_for(*file);
    if (!offer.is_declined() && !queue_.could_hold(*file, picture_bytes(offer)))
      offer = {.why_declined = "it is too large for the memory budget"};
    if (!offer.is_declined()) return queue_.add({std::move(file), std::move(offer)});
    // If the GPU was required and is missing, no file may have been written.
    if (context_.options.device.kind == DeviceKind::gpu) device_.get();
    say_why_on_cpu(*file, offer.why_declined);
  }

  void run_lane() try {
    const ThreadPool::Urgency urgency;
    std::unique_ptr<gpu::CodecLane> lane;
    while (std::optional<Load> load = queue_.take()) {
      give_head_starts(*load);
      if (!lane && device_.get() != nullptr) lane = device_.get()->open_lane(lanes_ + 1);
      if (lane) run_load(*lane, *load);
      finish_on_cores(*load);
      queue_.release(std::move(*load));
    }
  } catch (const std::bad_alloc&) {
    context_.log.write(LogLevel::detail, "cpu      the other files: the host is short of memory");
    queue_.abandon();
  } catch (...) {
    queue_.abandon();
    throw;
  }

  /// While CUDA starts, or the GPU has every other lane's wave to do first, the cores would be
  /// idle.
  void give_head_starts(Load& load) {
    const auto gpu_is_behind = [&] {
      if (!is_started()) return true;
      const bool cores_count =
          device_.get() != nullptr &&
          tuning::multiprocessors_for_a_helping_core * context_.pool.threads() >=
              device_.get()->multiprocessors();
      return cores_count && lanes_ > 1 && waves_on_gpu_ + 1 == lanes_;
    };
    if (load.files[0].image.head_start_bytes() == 0 ||
        load.files.size() > tuning::head_start_images)
      return;
    context_.pool.for_each(load.files.size(), [&](std::size_t k) {
      const auto& [file, image] = load.files[k];
      if (gpu_is_behind() && queue_.grow(load, image.head_start_bytes()))
        image.decoder->take_head_start(file->part);
    });
  }

  /// A small or shared GPU takes a load in several waves.
  void run_load(gpu::CodecLane& lane, Load& load) {
    std::span<DeviceFile> rest = load.files;
    while (!rest.empty() && !context_.options.stop.stop_requested()) {
      std::size_t count = 0;
      for (std::size_t bytes = wave_overhead(rest[0].image, lane); count < rest.size(); ++count) {
        bytes += device_bytes(rest[count].image);
        if (bytes > lane.capacity()) break;
      }
      if (count == 0) rest[0].image.why_declined = "it is too large for the GPU's memory budget";
      if (count > 0) run_wave(lane, rest.first(count));
      rest = rest.subspan(std::max<std::size_t>(count, 1));
    }
  }

  /// The files that the GPU has declined, or all of them if the GPU turned out to be of no use. The
  /// head starts are kept, or the time that CUDA took to start would be lost.
  void finish_on_cores(Load& load) {
    std::erase_if(load.files, [](const DeviceFile& each) { return !each.file; });
    context_.pool.for_each(load.files.size(), [&](std::size_t k) {
      auto& [file, image] = load.files[k];
      if (image.is_declined()) say_why_on_cpu(*file, image.why_declined);
      if (image.decoder) file->head_start = image.decoder->give_up_head_start();
      image = {};
      batch_.brighten_on_cpu(*file, backends_);
      file.reset();
    });
  }

  void run_wave(gpu::CodecLane& lane, std::span<DeviceFile> files) {
    std::vector<DeviceImage*> images;
    for (DeviceFile& each : files) images.push_back(&each.image);
    Report of_wave;
    ++waves_on_gpu_;
    cudakit::run_wave(images, lane, context_.pool, of_wave);
    --waves_on_gpu_;
    batch_.tally().add(of_wave);

    // Small files are fetched together, since each fetch ends in a wait.
    std::vector<std::vector<DeviceFile*>> groups;
    std::size_t bytes = 0;
    for (DeviceFile& each : files) {
      if (each.image.is_declined()) continue;
      bytes += each.image.coded_size();
      if (groups.empty() || bytes > tuning::fetch_bytes ||
          groups.back().size() == tuning::fetch_images) {
        groups.emplace_back();
        bytes = each.image.coded_size();
      }
      groups.back().push_back(&each);
    }
    context_.pool.for_each(groups.size(), [&](std::size_t k) { write_out(lane, groups[k]); });

    // One that was declined must end as the same bytes as if a core had got to it first.
    for (DeviceFile& each : files) {
      if (each.file && each.image.head_start_bytes() > 0 &&
          each.image.decoder->take_head_start(each.file->part))
        run_wave(lane, {&each, 1});
    }
  }

  void write_out(gpu::CodecLane& lane, const std::vector<DeviceFile*>& group) {
    std::size_t bytes = 0;
    for (const DeviceFile* each : group) bytes += Buffer::footprint(each->image.coded_size());
    Budget::Share share(batch_.budget(), 0);
    share.start_work(bytes + (context_.options.verify.value_or(false)
                                  ? working_bytes(*group[0]->file->image, batch_.target(),
                                                  batch_.job_for(*group[0]->file, backends_))
                                  : 0));
    std::vector<gpu::Download> parts;
    for (const DeviceFile* each : group) {
      if (each->image.encoder) parts.push_back(each->image.encoder->prepare_download());
    }
    timed("download", group[0]->file->part.timing_ms.download, [&] { lane.download(parts); });

    for (DeviceFile* each : group) {
      DeviceFile done = std::move(*each);
      batch_.complete(*done.file, backends_, [&](const ImageJob& job) {
        return finish_from_device(*done.file->image, batch_.target(), done.image, job);
      });
    }
  }

  Batch& batch_;
  const Context& context_ = batch_.context();
  const gpu::FutureDevice& device_;
  unsigned lanes_ = count_lanes(batch_);
  gpu::SharedLane shared_lane_{device_, lanes_ + 1};
  Backends backends_;
  LoadQueue queue_{batch_, lanes_};
  std::atomic<unsigned> waves_on_gpu_ = 0;
};

}  // namespace

void run_gpu_pipeline(Batch& batch, Backend& cpu, const gpu::FutureDevice& device) {
  Pipeline(batch, cpu, device).run();
}

}  // namespace cudakit::batch
