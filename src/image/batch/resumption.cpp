#include "image/batch/resumption.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files/folders.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"

namespace cudakit::batch {
namespace {

namespace fs = std::filesystem;

using Earlier = Resumption::Earlier;

/// A record is made just before its file is replaced, so only the file shows whether it was.
Earlier verdict_in_place(Journal& journal, Item& item, const Fingerprint& now) {
  const auto found = journal.records().find(item.real_output);
  const Journal::Versions* record = found != journal.records().end()
                                        ? &found->second
                                        : journal.find_result(item.real_output, now);
  if (record == nullptr || (now == record->before && now != record->after))
    return Earlier::not_done;
  item.original_brightness = record->brightness;
  return now == record->after ? Earlier::done : Earlier::changed_since;
}

}  // namespace

Resumption::Resumption(const ImageFiles& request, const Correction& correction, const Plan& plan,
                       bool dry_run, Log& log)
    : request_(request), log_(log), heading_(journal_heading(request.in_place, correction)) {
  if (!request.journal.empty()) {
    // A journal is appended to, so one that exists needs no right to its folder.
    if (dry_run && access(request.journal.c_str(), W_OK) != 0) check_writable(request.journal);
    named_.emplace(request.journal, heading_,
                   dry_run ? std::nullopt : std::optional(request.shard));
  }
  if (request.in_place && !request.state_folder.empty()) open_unfinished(plan, dry_run);
  if (request.in_place && !named_ && request.shard.count > 1) {
    log.write(LogLevel::warning,
              "if these shards are run again, files can be brightened twice; give them all one "
              "@journal FILE");
  }
}

void Resumption::open_unfinished(const Plan& plan, bool dry_run) {
  const std::string& folder = request_.state_folder;
  std::error_code ignored;
  // One file is replaced whole or not at all, so it needs no record.
  if (!named_ && plan.items.size() > 1) {
    const std::string path = UnfinishedBatch::path_for(folder, heading_, plan.items);
    // With records in it, or in use, it stands between the files and a second brightening.
    const bool is_needed = identify_file(path).has_value();
    try {
      if (!dry_run) make_folder(folder);
      own_ = &unfinished_.emplace_back(folder, heading_, plan.items, dry_run);
    } catch (const Error& error) {
      if (is_needed) throw;
      log_.write(LogLevel::warning,
                 "{}; to be able to go on after a crash, name a journal with @journal FILE",
                 error.what());
    }
  }
  for (const std::string& path : UnfinishedBatch::paths_in(folder, heading_)) {
    if ((own_ != nullptr && path == own_->journal.path()) ||
        fs::equivalent(path, request_.journal, ignored))
      continue;
    try {
      unfinished_.emplace_back(path, heading_, dry_run);
    } catch (const Error& error) {
      if (fs::exists(path, ignored)) log_.warn(error.what());
    }
  }
}

Earlier Resumption::look_up(Item& item, Bytes input) {
  const auto has_records = [](const UnfinishedBatch& batch) {
    return !batch.journal.records().empty();
  };
  if ((!named_ || named_->records().empty()) && std::ranges::none_of(unfinished_, has_records))
    return Earlier::not_done;
  const Fingerprint now(input);
  if (request_.in_place || !named_) return look_up_in_place(item, now);
  const auto found = named_->records().find(item.real_output);
  if (found == named_->records().end() || found->second.before != now ||
      !identify_file(item.real_output))
    return Earlier::not_done;
  const Buffer output = InputFile(item.real_output).read_rest();
  return Fingerprint(output.span()) == found->second.after ? Earlier::done : Earlier::changed_since;
}

Earlier Resumption::look_up_in_place(Item& item, const Fingerprint& now) {
  if (const Earlier earlier = named_ ? verdict_in_place(*named_, item, now) : Earlier::not_done;
      earlier != Earlier::not_done)
    return earlier;
  Earlier earlier = Earlier::not_done;
  for (UnfinishedBatch& batch : unfinished_) {
    const Earlier verdict = verdict_in_place(batch.journal, item, now);
    if (verdict == Earlier::not_done) continue;
    earlier = verdict;
    if (batch.was_heeded.exchange(true)) continue;
    log_.warn(fmt::format("going on with an in-place batch that did not finish, so the files that "
                          "it did are skipped; to start afresh, first delete {}",
                          shell_quoted(batch.journal.path())),
              LogLevel::notice);
  }
  // A named journal outlasts the others, so it must know too.
  if (earlier != Earlier::not_done && named_ && named_->is_writable())
    named_->append(journal_record(item.real_output, {now, now, item.original_brightness}));
  return earlier;
}

void Resumption::record(const Item& item, Bytes input, const Rope& output) {
  if (!named_ && !request_.in_place) return;
  const std::string line = journal_record(
      item.real_output, {Fingerprint(input), Fingerprint(output), item.original_brightness});
  const auto add_to = [&](Journal& journal) {
    journal.append(line);
    if (request_.in_place) journal.sync();
  };
  if (named_) add_to(*named_);
  for (UnfinishedBatch& batch : unfinished_) {
    if (batch.includes(item)) add_to(batch.journal);
  }
  if (named_ || own_ != nullptr) return;
  const std::scoped_lock lock(mutex_);
  unsaved_ += line;
}

void Resumption::finish(const std::vector<Item>& items, bool interrupted) {
  if (!request_.in_place) return;
  const auto count = [&](FileStatus status) {
    return static_cast<std::uint64_t>(
        std::ranges::count(items, status, [](const Item& item) { return item.file.status; }));
  };
  const std::uint64_t done = count(FileStatus::ok);
  if (!interrupted && count(FileStatus::failed) == 0) {
    for (const UnfinishedBatch& batch : unfinished_) {
      const auto is_its = [&](const Item& item) { return batch.includes(item); };
      if ((batch.was_heeded || std::ranges::any_of(items, is_its)) && batch.is_within(items))
        batch.forget();
    }
  } else if (done == 0) {
    if (own_ != nullptr && own_->journal.records().empty()) own_->forget();
  } else if (named_ || own_ != nullptr) {
    log_.write(
        !named_ && interrupted ? LogLevel::notice : LogLevel::info,
        "{} brightened; to finish the batch, run the same command again: {} shows what is done",
        counted(done, "file"), named_ ? named_->path() : own_->journal.path());
  } else if (items.size() > 1) {
    rescue(items, done);
  }
}

// Even -q must show this, since the obvious next step would do harm.
void Resumption::rescue(const std::vector<Item>& items, std::uint64_t done) {
  const bool stopped = std::ranges::any_of(items, &Item::pending);
  for (const Item& item : items) {
    if (stopped && item.file.status == FileStatus::ok)
      log_.write(LogLevel::notice, "done: {}", item.file.input);
  }
  std::string advice = phrase("run it on the other files only, with @journal FILE");
  try {
    if (!request_.rescue_journal.empty()) {
      make_folder(folder_of(request_.rescue_journal));
      OutputFile file(request_.rescue_journal);
      file.write(bytes_of(heading_ + unsaved_));
      file.sync();
      file.commit();
      advice = phrase("to go on, add @journal ") + shell_quoted(request_.rescue_journal);
    }
  } catch (const Error& error) {
    log_.warn(error.what());
  }
  log_.write(LogLevel::notice,
             "{} of {} are done, and the same command would brighten those twice; {}", done,
             counted(items.size(), "file"), advice);
}

}  // namespace cudakit::batch
