#include "image/batch/gpu_pipeline.hpp"

#include <algorithm>
#include <atomic>

#include "base/errors.hpp"
#include "base/stage.hpp"
#include "image/batch/flight.hpp"
#include "image/png/band_encoder.hpp"

namespace cudakit::batch {
namespace {

/// As many as CUDA has hardware queues by default.
constexpr unsigned most_lanes = 8;
/// Enough images that the lanes together give every multiprocessor one to decode.
constexpr std::size_t wave_device_bytes = 700 << 20;
constexpr std::size_t wave_images = 2048;

/// The files that a lane holds.
struct Load {
  std::vector<Flight> flights;
  std::size_t host_bytes = 0;
  std::size_t device_bytes = 0;
};

/// Each needs room for a few files, and under --memory for a large photo's pixels on the device.
unsigned count_lanes(const Batch& batch) {
  const std::uint64_t each = batch.shop().options.memory != 0 ? 256 << 20 : 64 << 20;
  return static_cast<unsigned>(std::clamp<std::uint64_t>(
      batch.memory() / each, 1, std::min(most_lanes, batch.shop().pool.threads())));
}

class Pipeline {
 public:
  Pipeline(Batch& batch, const FutureCodec& codec)
      : batch_(batch),
        shop_(batch.shop()),
        codec_(codec),
        lanes_(count_lanes(batch)),
        // Half of the memory is for files on their way in, and half for those on their way out.
        lane_host_bytes_(batch.memory() / 2 / lanes_),
        outputs_(batch.memory() / 2, shop_.pool) {}

  void run() {
    std::vector<std::future<void>> lanes(lanes_);
    for (auto& lane : lanes) lane = std::async(std::launch::async, [this] { run_lane(); });
    for (auto& lane : lanes) lane.get();
  }

 private:
  void run_lane() try {
    std::unique_ptr<png::Lane> lane;
    for (Load load; gather(load); load = {}) {
      help_to_decode(load);
      if (codec_.get() == nullptr) return;
      if (!lane) lane = codec_.get()->open_lane(lanes_);
      run_load(*lane, load.flights);
    }
  } catch (const std::bad_alloc&) {
    // The CPU's pass holds fewer files at once, and names any that is still too large.
    shop_.log.write(LogLevel::detail, "cpu      a wave of files: the host is short of memory");
  } catch (...) {
    failed_ = true;
    throw;
  }

  void leave_to_cpu(const Item& item, std::string_view reason) const {
    shop_.log.write(LogLevel::detail, "cpu      {}: {}", item.file.input, reason);
  }

  /// The next file for this load; null if it is full, or there is none.
  Item* claim(Load& load) {
    const std::scoped_lock lock(mutex_);
    std::vector<Item>& items = batch_.items();
    for (; next_ < items.size() && !failed_ && !shop_.options.stop.stop_requested(); ++next_) {
      Item& item = items[next_];
      if (!item.pending) continue;
      const ImageFormat* named = format_named_by(item.file.input);
      if (item.size == 0 || item.file.input == "-" || (named != nullptr && named != &png_format)) {
        leave_to_cpu(item, "it is not a PNG file");
      } else if (Buffer::footprint(item.size) > lane_host_bytes_) {
        leave_to_cpu(item, "it is too large for the memory budget");
      } else {
        if (load.host_bytes + Buffer::footprint(item.size) > lane_host_bytes_ ||
            load.device_bytes >= wave_device_bytes || load.flights.size() >= wave_images) {
          break;
        }
        load.host_bytes += Buffer::footprint(item.size);
        return &items[next_++];
      }
    }
    return nullptr;
  }

  /// False once there is nothing left to claim.
  bool gather(Load& load) {
    shop_.pool.for_each(shop_.pool.threads(), [&](std::size_t) {
      while (Item* item = claim(load)) {
        std::optional<Flight> flight = board(*item);
        const std::scoped_lock lock(mutex_);
        if (!flight) continue;
        load.device_bytes += flight->work.device_bytes();
        load.flights.push_back(std::move(*flight));
      }
    });
    return load.host_bytes > 0;
  }

  std::optional<Flight> board(Item& item) {
    const Stopwatch watch;
    std::string reason;
    try {
      // In place, dying would lose the record of what is done.
      FileContents file(item.file.input, !shop_.request.in_place);
      if (batch_.already_done(item, file.bytes())) {
        batch_.account(item, {});
        return std::nullopt;
      }
      if (!png_format.recognises(file.bytes())) fail("it is not a PNG file");
      Flight flight(item, std::move(file), shop_.brightener);
      flight.part.timing_ms.read = watch.milliseconds();
      const ImageShape shape = flight.work.shape;
      const bool allowed =
          std::uint64_t{shape.width} * shape.height <= shop_.request.encoding.max_pixels;
      reason = allowed ? flight.why_not_on_gpu() : "it is over --max-pixels";
      if (reason.empty()) return flight;
    } catch (const Error& error) {
      reason = error.what();
    }
    leave_to_cpu(item, reason);
    return std::nullopt;
  }

  /// While CUDA starts, or the GPU has every other lane's wave to do first, the cores would be
  /// idle.
  void help_to_decode(Load& load) {
    const auto gpu_is_behind = [&] {
      if (codec_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return true;
      // Few cores beside a large GPU would hold their wave up for longer than they save it.
      const bool cores_count =
          codec_.get() != nullptr && 4 * shop_.pool.threads() >= codec_.get()->multiprocessors();

      return cores_count && lanes_ > 1 && waves_on_gpu_ + 1 == lanes_;
    };
    shop_.pool.for_each(load.flights.size(), [&](std::size_t k) {
      if (!gpu_is_behind()) return;
      Flight& flight = load.flights[k];
      const std::size_t bytes = Buffer::footprint(flight.work.filtered_size());
      {
        const std::scoped_lock lock(mutex_);
        if (load.host_bytes + bytes > lane_host_bytes_) return;
        load.host_bytes += bytes;
      }
      flight.inflate_on_cpu();
    });
  }

  /// A small or shared GPU takes a load in several waves.
  void run_load(png::Lane& lane, std::span<Flight> flights) {
    std::vector<png::Work> works(flights.size());
    std::ranges::transform(flights, works.begin(), &Flight::work);
    for (std::size_t first = 0; first < works.size() && !shop_.options.stop.stop_requested();) {
      const std::size_t count = png::count_fitting(std::span(works).subspan(first), lane);
      if (count == 0)
        leave_to_cpu(*flights[first].item, "it is too large for the GPU's memory budget");
      if (count > 0)
        run_wave(lane, flights.subspan(first, count), std::span(works).subspan(first, count));
      first += std::max<std::size_t>(count, 1);
    }
  }

  void run_wave(png::Lane& lane, std::span<Flight> flights, std::span<const png::Work> works) {
    Report of_wave;
    timed("allocate", of_wave.timing_ms.upload, [&] { lane.start(works); });
    shop_.pool.for_each(flights.size(), [&](std::size_t k) {
      const Stage stage("upload", flights[k].part.timing_ms.upload);
      lane.upload(k, flights[k].input());
      flights[k].inflated = {};
    });
    ++waves_on_gpu_;
    const std::vector<png::ImageOutcome> outcomes = lane.run(of_wave);
    --waves_on_gpu_;
    batch_.account(of_wave);
    shop_.pool.for_each(flights.size(), [&](std::size_t k) {
      if (outcomes[k].declined != 0) return;
      Flight flight = std::move(flights[k]);
      batch_.attempt(*flight.item, flight.part, [&] { land(lane, k, flight, outcomes[k]); });
    });
    for (std::size_t k = 0; k < flights.size(); ++k) {
      if (outcomes[k].declined != 0) retry(lane, flights[k]);
    }
  }

  /// A sound stream that was declined must end as the same bytes as if a core had got to it first.
  void retry(png::Lane& lane, Flight& flight) {
    if (flight.work.entry == png::Entry::stream) flight.inflate_on_cpu();
    if (flight.inflated.size() == 0) return leave_to_cpu(*flight.item, "its stream is damaged");
    run_wave(lane, {&flight, 1}, {&flight.work, 1});
  }

  void land(png::Lane& lane, std::size_t image, Flight& flight, const png::ImageOutcome& outcome) {
    const bool verify = shop_.options.verify.value_or(false);
    const Budget::Share share(
        outputs_, Buffer::footprint(outcome.size) + (verify ? 2 * flight.work.filtered_size() : 0));
    shop_.log.write(LogLevel::detail, "gpu      {}{}", flight.item->file.input,
                    flight.work.entry == png::Entry::stream ? "" : ", inflated on the CPU");
    Report& part = flight.part;
    Buffer stream = timed("download", part.timing_ms.download, [&] {
      return fetch_stream(lane, image, flight.work, outcome.size, outcome.adler);
    });
    if (verify) flight.verify(stream, shop_.brightener.adjustment());

    const ImageShape shape = flight.work.shape;
    const std::uint64_t pixels = std::uint64_t{shape.width} * shape.height;
    part.image = {pixels, pixels * colour_channels(shape.channels), outcome.clipped};
    png::Changes changes;
    changes.streams.emplace_back().append(std::move(stream));
    const Rope output = timed("assemble", part.timing_ms.write,
                              [&] { return png::rewrite(flight.document, std::move(changes)); });
    batch_.publish(*flight.item, flight.file.bytes(), output, part);
  }

  Batch& batch_;
  const Workshop& shop_;
  const FutureCodec& codec_;
  unsigned lanes_;
  std::size_t lane_host_bytes_;
  Budget outputs_;
  std::mutex mutex_;
  std::size_t next_ = 0;
  std::atomic<unsigned> waves_on_gpu_ = 0;
  std::atomic<bool> failed_ = false;
};

}  // namespace

void run_gpu_pipeline(Batch& batch, const FutureCodec& codec) {
  Pipeline(batch, codec).run();
}

}  // namespace cudakit::batch
