#include "image/batch/resumption.hpp"

#include <sys/stat.h>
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

/// Nothing if it cannot be read.
std::optional<Fingerprint> fingerprint_at(const std::string& path) try {
  if (!identify_file(path)) return std::nullopt;
  return Fingerprint(InputFile(path).read_rest().span());
} catch (const Error&) {
  return std::nullopt;
}

/// Unlike its modification time, this cannot be set back, and renaming or copying moves it on.
auto change_time(const struct stat& status) {
  return std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace

Resumption::Resumption(const ImageFiles& request, const Rule& rule, const Plan& plan, bool dry_run,
                       Log& log)
    : request_(request), log_(log) {
  const Job job(request, rule);
  if (!request.journal.empty()) {
    // A journal is appended to, so one that exists needs no right to its folder.
    if (dry_run && access(request.journal.c_str(), W_OK) != 0) check_writable(request.journal);
    journals_.push_back(
        &named_.emplace(request.journal, job, dry_run ? std::nullopt : std::optional(DEFFILEMODE)));
  }
  if (!request.in_place) return;
  join_unfinished(job, plan, dry_run);
  for (Journal* journal : journals_) {
    for (Record& record : journal->records())
      earlier_[record.after].records.push_back(std::move(record));
  }
}

void Resumption::join_unfinished(const Job& job, const Plan& plan, bool dry_run) {
  const std::string folder = request_.state_folder.empty()
                                 ? user_folder("XDG_STATE_HOME", ".local/state")
                                 : request_.state_folder;
  const std::string journal = UnfinishedBatches::journal_in(folder, job);
  try {
    if (folder.empty()) fail("neither $HOME nor $XDG_STATE_HOME is set");
    check_writable(journal, true);
  } catch (const Error& error) {
    if (named_) return;
    fail("{}; @in_place needs a journal, so name one with @journal FILE, or set $XDG_STATE_HOME",
         error.what());
  }
  if (std::error_code ignored; std::filesystem::equivalent(journal, request_.journal, ignored))
    fail_usage("@journal {}: that is the journal that is kept without this option", journal);
  try {
    journals_.push_back(&unfinished_.emplace(folder, job, request_, plan, dry_run).journal());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::data) throw;
    fail("{}; nothing was changed. To start afresh, delete that file", error.what());
  }
}

std::optional<Resumption::Claim> Resumption::claim(const Item& item) const {
  Claim locks;
  for (std::size_t k = 0; k < journals_.size(); ++k) {
    std::optional<JournalLock> lock = journals_[k]->claim(item.real_output);
    if (!lock) return std::nullopt;
    locks[k] = std::move(*lock);
  }
  return locks;
}

Resumption::Earlier Resumption::look_up(Item& item, Bytes input) {
  if (std::ranges::all_of(journals_, &Journal::is_empty)) return Earlier::not_done;
  const Fingerprint contents(input);
  return request_.in_place ? look_up_in_place(item, contents) : look_up_copy(item, contents);
}

Resumption::Earlier Resumption::look_up_copy(const Item& item, const Fingerprint& input) {
  const std::vector<Record> records = journals_[0]->records_at(item.real_output);
  const std::optional<Fingerprint> output =
      records.empty() ? std::nullopt : fingerprint_at(item.real_output);
  if (!output) return Earlier::not_done;
  Earlier earlier = Earlier::replaced;
  for (const Record& record : records) {
    if (record.after != *output) continue;
    if (record.before == input) return Earlier::done;
    earlier = Earlier::outdated;
  }
  return earlier;
}

// An original can equal another image's result by chance. It is known by having been there first.
std::optional<Record> Resumption::find_renamed(const Item& item, const Fingerprint& contents) {
  struct stat file{};
  if (stat(item.real_output.c_str(), &file) != 0 || file.st_ino != item.inode ||
      file.st_mtim.tv_sec != item.modified.tv_sec ||
      file.st_mtim.tv_nsec != item.modified.tv_nsec) {
    for (Journal* journal : journals_) {  // It has come since the batch began.
      if (std::optional<Record> record = journal->find_result(contents)) return record;
    }
  }
  const auto found = earlier_.find(contents);
  if (found == earlier_.end()) return std::nullopt;
  SameResults& same = found->second;
  const std::scoped_lock lock(mutex_);
  for (std::size_t k = 0; !same.are_checked && same.moved == nullptr && k < same.records.size();
       ++k) {
    const Record& record = same.records[k];
    struct stat result{};
    if (stat(record.path.c_str(), &result) != 0 || fingerprint_at(record.path) != contents)
      same.moved = &record;
    if (k == 0 || change_time(result) < change_time(same.oldest)) same.oldest = result;
  }
  same.are_checked = true;
  if (same.moved != nullptr) return *same.moved;
  const bool was_there_first = file.st_dev == same.oldest.st_dev && file.st_nlink == 1 &&
                               file.st_ino != same.oldest.st_ino &&
                               change_time(file) <= change_time(same.oldest);
  return was_there_first ? std::nullopt : std::optional(same.records[0]);
}

// A record is made just before its file is replaced, so only the contents show whether it was.
Resumption::Earlier Resumption::look_up_in_place(Item& item, const Fingerprint& contents) {
  note_seen(item, contents);
  std::optional<Record> found;
  std::vector<Journal*> lacking;
  bool is_replaced = false;
  for (Journal* journal : journals_) {
    const std::vector<Record> here = journal->records_at(item.real_output);
    const auto own = std::ranges::find(here, contents, &Record::after);
    if (own == here.end()) lacking.push_back(journal);
    if (own != here.end()) found = *own;
    is_replaced |= !here.empty() && std::ranges::count(here, contents, &Record::before) == 0;
  }
  if (!found) found = find_renamed(item, contents);
  if (!found) return is_replaced ? Earlier::replaced : Earlier::not_done;
  if (unfinished_) unfinished_->announce_resumption(*found, log_);
  item.original_light = found->light;
  // Each journal may outlast the other, and this batch the one that made the record.
  found->path = item.real_output;
  for (Journal* journal : lacking) journal->add(*found);
  return Earlier::done;
}

void Resumption::note_seen(const Item& item, const Fingerprint& contents) {
  const std::scoped_lock lock(mutex_);
  const auto [first, end] = seen_.equal_range(item.real_output);
  if (std::none_of(first, end, [&](const auto& entry) { return entry.second == contents; }))
    seen_.emplace(item.real_output, contents);
}

void Resumption::record(const Item& item, Bytes input, const Rope& output) {
  if (journals_.empty()) return;
  const Record made{item.real_output, Fingerprint(input), Fingerprint(output), item.original_light};
  if (request_.in_place) note_seen(item, made.after);
  for (Journal* journal : journals_) {
    journal->add(made);
    if (request_.in_place) journal->sync();
  }
}

void Resumption::finish(const std::vector<Item>& items, bool interrupted) {
  if (!request_.in_place) return;
  const auto count = [&](FileStatus status) {
    return static_cast<std::uint64_t>(
        std::ranges::count(items, status, [](const Item& item) { return item.file.status; }));
  };
  const bool has_finished = !interrupted && count(FileStatus::failed) == 0;
  try {
    if (unfinished_) has_finished ? unfinished_->finish(seen_) : unfinished_->leave(!named_);
  } catch (const Error& error) {
    log_.write(LogLevel::warning, "{}; the batch's records are kept", error.what());
  }
  if (has_finished || count(FileStatus::ok) == 0) return;
  log_.write(!named_ && interrupted ? LogLevel::notice : LogLevel::info,
             "{} done; to finish the batch, run the same command again: {} shows what is done",
             counted(count(FileStatus::ok), "file"), journals_[0]->path());
}

}  // namespace cudakit::batch
