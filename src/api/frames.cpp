// The frames that have come go through a batch together, while a thread reads the next ones. So a
// slow source gets each frame back at once, and a fast one keeps every core busy.
#include "api/frames.hpp"

#include <deque>

#include "api/image_run.hpp"
#include "base/files/output_file.hpp"
#include "image/batch/frame_reader.hpp"

namespace cudakit {
namespace {

using batch::Item;
using batch::Piece;

/// Writes numbered parts to stdout in their order, whichever thread finishes each.
class OrderedOutput {
 public:
  void put(std::size_t number, const Rope& part) {
    std::unique_lock lock(mutex_);
    if (number != next_ || is_writing_) {
      lock.unlock();
      Buffer copy;
      const Bytes whole = part.flatten(copy);
      if (whole.data() != copy.data()) copy = Buffer::copy_of(whole);
      lock.lock();
      waiting_.emplace(number, std::move(copy));
    } else {
      write(part, lock);
    }
    while (!is_writing_ && waiting_.contains(next_)) {
      const Buffer ready = std::move(waiting_.extract(next_).mapped());
      write(as_it_is(ready.span()), lock);
    }
  }

 private:
  /// After a failure it stays busy, so nothing more is written.
  void write(const Rope& part, std::unique_lock<std::mutex>& lock) {
    is_writing_ = true;
    lock.unlock();
    file_.write(part);
    lock.lock();
    is_writing_ = false;
    ++next_;
  }

  OutputFile file_{"-"};
  std::mutex mutex_;
  std::map<std::size_t, Buffer> waiting_;
  std::size_t next_ = 0;
  bool is_writing_ = false;
};

class FrameStream {
 public:
  FrameStream(Run& run, const ImageFiles& request, const batch::Rule& rule, Brightener& brightener,
              const batch::Plan& plan)
      : run_(run),
        request_(request),
        whole_(plan.items.at(0)),
        batch_({request, run.options(), brightener, run.pool(), run.log(), run.report(), rule,
                [this](const Item& item, const Rope& result) { output_.put(item.number, result); }},
               {.items = {}, .target = plan.target}) {
    if (rule.deflicker_frames > 0 && !run.options().dry_run) film_.emplace(rule.deflicker_frames);
  }

  void run() {
    constexpr std::size_t frames_for_each_thread = 8;
    try {
      batch::FrameReader reader(frames_for_each_thread * run_.pool().threads(),
                                batch_.budget().limit() / 8);
      for (bool has_ended = false; !has_ended && whole_.file.status != FileStatus::failed;) {
        std::vector<Piece> pieces = reader.take();
        has_ended = pieces.empty() || run_.options().stop.stop_requested();
        const std::size_t first_new = waiting_.size();
        for (Piece& piece : pieces) admit(std::move(piece));
        if (film_) has_ended |= !survey(first_new);
        brighten_ready(has_ended);
      }
    } catch (...) {
      finish();  // What was done is still reported.
      throw;
    }
    finish();
  }

 private:
  struct Frame {
    Buffer bytes;
    Item item;
    std::size_t place;  ///< In the film.
  };

  void admit(Piece piece) {
    const std::size_t number = pieces_++;
    if (!piece.is_image()) return pass_on(piece, number);
    Item item = batch::item_in_memory("-", piece.bytes.span(), number);
    item.file.output = "-";
    if (piece.kind == Piece::Kind::frame) item.label = fmt::format("stdin: frame {}", frames_ + 1);
    waiting_.push_back({std::move(piece.bytes), std::move(item), frames_++});
  }

  /// What follows an image stays there, as it would in a file.
  void pass_on(const Piece& piece, std::size_t number) {
    const ImageEncoding& encoding = request_.encoding;
    const bool is_kept = batch_.target() == nullptr && encoding.codec != Codec::stb &&
                         encoding.strip == Strip::nothing && encoding.max_size == 0;
    if (!is_kept && piece.kind == Piece::Kind::trailer && encoding.strip != Strip::all)
      run_.log().warn("stdin: dropped the data after the image");
    if (!run_.options().dry_run)
      output_.put(number, is_kept ? as_it_is(piece.bytes.span()) : Rope());
  }

  /// False if one cannot be read, and so ends the film. It fails again, by name, in its turn.
  bool survey(std::size_t first_new) {
    batch::Plan plan;
    for (std::size_t k = first_new; k < waiting_.size(); ++k)
      plan.items.push_back(waiting_[k].item);
    if (plan.items.empty()) return true;
    std::size_t next = first_new;
    for (const Item& seen : images_.survey_film(std::move(plan))) {
      if (seen.file.status != FileStatus::ok) return false;
      waiting_[next++].item.histogram = seen.histogram;
      if (film_) film_->add(seen.original_light);
    }
    return true;
  }

  void brighten_ready(bool has_ended) {
    std::vector<Item> ready;
    for (Frame& frame : waiting_) {
      if (film_ &&
          (has_ended ? frame.place > film_->size() : frame.place + film_->reach() >= film_->size()))
        break;
      if (film_ && frame.place < film_->size()) frame.item.aim = film_->aim_of(frame.place);
      ready.push_back(std::move(frame.item));
    }
    if (ready.empty()) return;
    const auto count = std::ssize(ready);
    batch_.refill(std::move(ready));
    images_.expect_more();
    run_.options().dry_run ? images_.rehearse() : images_.perform();
    for (const Item& item : batch_.items()) note_outcome(item.file);
    if (film_) film_->forget_before(waiting_.front().place + static_cast<std::size_t>(count));
    waiting_.erase(waiting_.begin(), waiting_.begin() + count);
  }

  /// The stream has the size of its first frame, and the tone of its only one.
  void note_outcome(const FileReport& frame) {
    constexpr std::size_t most_warnings = 100;
    FileReport& stream = whole_.file;
    if (std::exchange(whole_.pending, false)) {
      stream = frame;
      return;
    }
    if (stream.status == FileStatus::failed) return;
    stream.tone = {batch_.context().brightener.adjustment()};
    stream.status = frame.status;
    stream.message = frame.message;
    if (stream.warnings.size() < most_warnings)
      stream.warnings.insert(stream.warnings.end(), frame.warnings.begin(), frame.warnings.end());
  }

  void finish() {
    if (frames_ > 1) run_.log().write(LogLevel::info, "frames   {} on stdin", frames_);
    batch_.items() = {whole_};
    batch_.finish();
  }

  Run& run_;
  const ImageFiles& request_;
  Item whole_;
  OrderedOutput output_;
  batch::Batch batch_;
  ImageRun images_{run_, batch_};
  std::optional<Film> film_;
  std::deque<Frame> waiting_;
  std::size_t pieces_ = 0;
  std::size_t frames_ = 0;
};

}  // namespace

void brighten_frames(Run& run, const ImageFiles& request, const batch::Rule& rule,
                     Brightener& brightener, const batch::Plan& plan) {
  FrameStream(run, request, rule, brightener, plan).run();
}

}  // namespace cudakit
