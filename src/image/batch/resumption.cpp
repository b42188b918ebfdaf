#include "image/batch/resumption.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"

namespace cudakit::batch {
namespace {

namespace fs = std::filesystem;

std::string digest(std::string_view text) {
  const Fingerprint print(bytes_of(text));
  return fmt::format("{:08x}{:08x}", print.crc32, print.adler32);
}

void make_folder_of(const std::string& path) {
  std::error_code ignored;  // Shows as a failure to write.
  fs::create_directories(fs::path(path).parent_path(), ignored);
}

}  // namespace

Resumption::Resumption(const ImageFiles& request, const Adjustment& adjustment, const Plan& plan,
                       bool dry_run, Log& log)
    : request_(request), log_(log), heading_(journal_heading(request.in_place, adjustment)) {
  if (!request.journal.empty()) {
    // A journal is appended to, so one that exists needs no right to its folder.
    if (dry_run && access(request.journal.c_str(), W_OK) != 0) check_writable(request.journal);
    journal_.emplace(request.journal, heading_,
                     dry_run ? std::nullopt : std::optional(request.shard));
  }
  if (!request.in_place || request.state_folder.empty()) return;
  const std::string prefix = fmt::format("unfinished-{}-", digest(heading_));
  // One file is replaced whole or not at all, so it needs no record.
  if (!journal_ && plan.items.size() > 1) open_automatic(plan, prefix, dry_run);
  read_unfinished(prefix);
}

void Resumption::open_automatic(const Plan& plan, const std::string& prefix, bool dry_run) {
  std::string files;
  for (const Item& item : plan.items) files += item.real_output + '\0';
  const std::string path = fs::path(request_.state_folder) / (prefix + digest(files) + ".journal");
  if (!dry_run) make_folder_of(path);
  try {
    journal_.emplace(path, heading_, dry_run ? std::nullopt : std::optional(Shard{}));
  } catch (const Error& error) {
    // With records in it, or in use, it stands between the files and a second brightening.
    if (std::error_code ignored; identify_file(path) && !fs::is_empty(path, ignored)) throw;
    log_.write(LogLevel::warning,
               "{}; to be able to go on after a crash, name a journal with @journal FILE",
               error.what());
  }
}

// The same command need not have the same files: one that failed may since have been removed.
void Resumption::read_unfinished(const std::string& prefix) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(request_.state_folder, ignored)) {
    if (!entry.path().filename().native().starts_with(prefix)) continue;
    if (journal_ && fs::equivalent(entry.path(), journal_->path(), ignored)) continue;
    try {
      unfinished_.emplace_back(entry.path(), heading_);
    } catch (const Error& error) {
      if (fs::exists(entry.path(), ignored)) log_.warn(error.what());
    }
  }
}

void Resumption::announce(const Journal& journal, std::atomic<bool>& announced) {
  if (announced.exchange(true)) return;
  log_.warn(fmt::format("going on with an in-place batch that did not finish, so the files that it "
                        "did are skipped; to start afresh, first delete {}",
                        shell_quoted(journal.path())),
            LogLevel::notice);
}

Resumption::Earlier Resumption::look_up(const Item& item, Bytes input) {
  if ((!journal_ || journal_->records().empty()) && unfinished_.empty()) return Earlier::not_done;
  const Fingerprint now(input);
  const Journal::Versions* versions = nullptr;
  if (journal_) {
    const auto found = journal_->records().find(item.real_output);
    if (found != journal_->records().end()) versions = &found->second;
  }
  if (!request_.in_place) {
    if (versions == nullptr || versions->before != now || !identify_file(item.real_output))
      return Earlier::not_done;
    const Buffer output = InputFile(item.real_output).read_rest();
    return Fingerprint(output.span()) == versions->after ? Earlier::done : Earlier::changed_since;
  }
  // A record is made just before its file is replaced, so only the file shows whether it was.
  if (versions != nullptr && now == versions->before && now != versions->after)
    return Earlier::not_done;
  if (journal_ && (versions != nullptr || journal_->has_result(item.real_output, now))) {
    if (request_.journal.empty()) announce(*journal_, journal_used_);
    return versions == nullptr || now == versions->after ? Earlier::done : Earlier::changed_since;
  }
  for (Unfinished& other : unfinished_) {
    if (!other.journal.has_result(item.real_output, now)) continue;
    announce(other.journal, other.used);
    return Earlier::done;
  }
  return Earlier::not_done;
}

void Resumption::record(const Item& item, Bytes input, const Rope& output) {
  if (!journal_ && !request_.in_place) return;
  const std::string line =
      journal_record(item.real_output, {Fingerprint(input), Fingerprint(output)});
  if (journal_) {
    journal_->append(line);
    if (request_.in_place) journal_->sync();
  } else {
    const std::scoped_lock lock(mutex_);
    unsaved_ += line;
  }
}

void Resumption::finish(const std::vector<Item>& items, bool interrupted) {
  if (!request_.in_place) return;
  const auto count = [&](FileStatus status) {
    return static_cast<std::uint64_t>(
        std::ranges::count(items, status, [](const Item& item) { return item.file.status; }));
  };
  const std::uint64_t done = count(FileStatus::ok);
  const bool automatic = request_.journal.empty();
  if (!interrupted && count(FileStatus::failed) == 0) {
    if (automatic) retire(items);
  } else if (done == 0) {
    if (automatic && journal_ && journal_->records().empty()) journal_->remove();
  } else if (journal_) {
    log_.write(
        automatic && interrupted ? LogLevel::notice : LogLevel::info,
        "{} brightened; to finish the batch, run the same command again: {} shows what is done",
        counted(done, "file"), journal_->path());
  } else if (items.size() > 1) {
    rescue(items, done);
  }
}

void Resumption::retire(const std::vector<Item>& items) {
  if (journal_) journal_->remove();
  if (unfinished_.empty()) return;
  std::unordered_set<std::string_view> finished;
  for (const Item& item : items) finished.insert(item.real_output);
  const auto is_settled = [&](const auto& record) {
    return finished.contains(record.first) || !identify_file(record.first);
  };
  for (const Unfinished& other : unfinished_) {
    if (other.used && std::ranges::all_of(other.journal.records(), is_settled))
      other.journal.remove();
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
      make_folder_of(request_.rescue_journal);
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
