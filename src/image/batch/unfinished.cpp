#include "image/batch/unfinished.hpp"

#include <sys/stat.h>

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

constexpr mode_t owner_only = S_IRUSR | S_IWUSR;
constexpr std::string_view list_extension = ".batch";

std::string prefix_of(const Job& job) {
  return digest(job.correction) + "-" + digest(job.text());
}

/// Without their extension.
std::vector<std::string> names_in(const std::string& folder, std::string_view prefix,
                                  std::string_view extension) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const fs::path& path = entry.path();
    if (path.filename().native().starts_with(prefix) && path.extension() == extension)
      names.push_back(path.stem());
  }
  std::ranges::sort(names);
  return names;
}

/// Nobody named it, so whatever is wrong with it is no matter of usage.
Journal open_journal(const std::string& folder, const Job& job, bool dry_run) try {
  const std::string path = UnfinishedBatches::journal_in(folder, job);
  if (dry_run) {
    check_writable(path, true);
    return {path, job, std::nullopt};
  }
  make_folder(fs::path(folder).parent_path());
  mkdir(folder.c_str(), S_IRWXU);
  return {path, job, owner_only};
} catch (const Error& error) {
  if (error.kind() != ErrorKind::usage) throw;
  fail("{}: the journal's first line is damaged, so it cannot show what is done",
       UnfinishedBatches::journal_in(folder, job));
}

}  // namespace

std::string UnfinishedBatches::journal_in(const std::string& folder, const Job& job) {
  return fs::path(folder) / (prefix_of(job) + ".journal");
}

UnfinishedBatches::UnfinishedBatches(std::string folder, const Job& job, const ImageFiles& request,
                                     const Plan& plan, bool dry_run)
    : folder_(std::move(folder)),
      job_(job),
      had_journal_(identify_file(journal_in(folder_, job))),
      journal_(open_journal(folder_, job, dry_run)),
      own_(BatchList::of(request, plan)) {
  own_.name = prefix_of(job) + "-" + own_.name;
  own_.job = job.text();
  journal_.exclusively([&] {
    try {
      refuse_other_encodings(plan);
      lists_ = load_lists();
      check_lists(dry_run);
      drop_needless_records();
      adopt_old_journals(dry_run);
      if (!dry_run) join(plan);
    } catch (const Error&) {
      if (!dry_run && !had_journal_) journal_.close_and_tidy(!lists_.empty());
      throw;
    }
  });
}

std::string UnfinishedBatches::path_of(const std::string& batch) const {
  return fs::path(folder_) / (batch + std::string(list_extension));
}

std::vector<std::string> UnfinishedBatches::batch_names() const {
  return names_in(folder_, digest(job_.correction), list_extension);
}

std::list<BatchList> UnfinishedBatches::load_lists() const {
  std::list<BatchList> lists;
  for (const std::string& name : batch_names()) {
    if (name.starts_with(prefix_of(job_))) lists.push_back(BatchList::load(path_of(name)));
  }
  return lists;
}

/// In place, a file cannot be encoded in another way without being brightened again.
void UnfinishedBatches::refuse_other_encodings(const Plan& plan) const {
  for (const std::string& name : batch_names()) {
    if (name.starts_with(prefix_of(job_))) continue;
    BatchList other;
    try {
      other = BatchList::load(path_of(name));
    } catch (const Error&) {
      if (identify_file(path_of(name))) throw;  // Otherwise its batch has just finished.
    }
    for (const Item& item : plan.items) {
      if (!other.files.contains(item.real_output)) continue;
      fail_usage(
          "{} is in a batch that has not finished, and has other options ({}); give those to go "
          "on, or delete {} to start afresh",
          item.name(), other.job, shell_quoted(path_of(name)));
    }
  }
}

/// A journal that has lost its end looks sound, so each list says how many records it expects. To
/// delete the whole journal is to start afresh.
void UnfinishedBatches::check_lists(bool dry_run) {
  const std::vector<Record> records = journal_.records();
  std::erase_if(lists_, [&](const BatchList& list) {
    if (list.count_covered(records) >= list.records) return false;
    if (had_journal_)
      fail("{}: the journal has lost records, so it cannot show what is done", journal_.path());
    if (!dry_run) unlink(path_of(list.name).c_str());
    return true;
  });
}

/// Versions 1 and 2 kept a journal for each batch, with its files' paths beside it.
void UnfinishedBatches::adopt_old_journals(bool dry_run) {
  for (const int version : {1, 2}) {
    const std::string heading = fmt::format("cudakit-journal {} {}\n", version, job_.correction);
    for (const std::string& name : names_in(folder_, "unfinished-" + digest(heading), ".journal")) {
      const std::string stem = fs::path(folder_) / name;
      const std::vector<Record> records = Journal(stem + ".journal", job_, std::nullopt).records();
      BatchList list{.name = prefix_of(job_) + "-" + digest(name), .job = job_.text()};
      for (const Record& record : records) list.files[record.path];
      if (identify_file(stem + ".files")) {
        const Buffer paths = InputFile(stem + ".files").read_rest();
        for (const std::string_view path : split(text_of(paths.span()), '\0')) {
          if (!path.empty()) list.files[std::string(path)];
        }
      }
      journal_.amend(records, {});
      if (!dry_run) {
        journal_.sync();
        list.save(path_of(list.name));
        unlink((stem + ".journal").c_str());
        unlink((stem + ".files").c_str());
      }
      lists_.push_back(std::move(list));
    }
  }
}

void UnfinishedBatches::join(const Plan& plan) {
  running_ = journal_.announce(own_.name);
  BatchList merged = own_;
  for (BatchList& list : lists_) {
    const bool has_changed = list.follow_renames(plan);
    if (list.name == own_.name) {
      merged.files.insert(list.files.begin(), list.files.end());
      merged.records = list.records;
    } else if (has_changed) {
      list.save(path_of(list.name));
    }
  }
  merged.save(path_of(own_.name));
}

void UnfinishedBatches::announce_resumption(const Record& heeded, Log& log) {
  if (has_announced_) return;
  std::vector<std::string> paths;
  for (const BatchList& list : lists_) {
    if (list.covers(heeded.path) && !journal_.is_running_elsewhere(list.name))
      paths.push_back(shell_quoted(path_of(list.name)));
  }
  if (heeded.path.empty()) paths = {shell_quoted(journal_.path())};
  if (paths.empty() || has_announced_.exchange(true)) return;
  log.warn(
      "going on with an in-place batch that did not finish, so the files that it did are "
      "skipped; to start afresh, first delete " +
          cudakit::join(paths, " "),
      LogLevel::notice);
}

void UnfinishedBatches::drop_needless_records() {
  std::vector<Record> needless = journal_.records();
  std::erase_if(needless, [&](const Record& record) {
    return record.path.empty() || std::ranges::any_of(lists_, [&](const BatchList& list) {
             return list.covers(record.path);
           });
  });
  journal_.amend({}, needless);
}

void UnfinishedBatches::finish(const SeenContents& seen) {
  journal_.exclusively([&] {
    lists_ = load_lists();
    const std::vector<Record> records = journal_.records();
    std::list<BatchList> finished;
    for (auto next = lists_.begin(); next != lists_.end();) {
      const auto list = next++;
      if (!journal_.is_running_elsewhere(list->name) &&
          (list->name == own_.name || list->is_finished_by(own_, records, seen)))
        finished.splice(finished.end(), lists_, list);
    }
    // A result that was not met may have been moved and not deleted, so it is still recognised.
    std::set<Fingerprint> met;
    for (const auto& [path, contents] : seen) met.insert(contents);
    std::vector<Record> strays;
    std::vector<Record> found_again;
    for (const Record& record : records) {
      const auto covers = [&](const BatchList& list) { return list.covers(record.path); };
      const bool is_met = met.contains(record.after) || met.contains(record.before);
      if (record.path.empty() && is_met) found_again.push_back(record);
      if (!is_met && std::ranges::any_of(finished, covers) &&
          (own_.files.contains(record.path) || !identify_file(record.path)))
        strays.push_back({"", record.before, record.after, record.light});
    }
    journal_.amend(strays, found_again);
    if (!strays.empty()) journal_.sync();
    for (const BatchList& list : finished) unlink(path_of(list.name).c_str());
    close();
  });
}

void UnfinishedBatches::leave(bool needed) {
  journal_.exclusively([&] {
    lists_ = load_lists();
    const auto own = std::ranges::find(lists_, own_.name, &BatchList::name);
    if (own != lists_.end()) {
      own->records = own->count_covered(journal_.records());
      if ((needed && own->records > 0) || journal_.is_running_elsewhere(own->name)) {
        journal_.sync();
        own->save(path_of(own->name));
      } else {
        unlink(path_of(own->name).c_str());
        lists_.erase(own);
      }
    }
    close();
  });
}

void UnfinishedBatches::close() {
  drop_needless_records();
  running_ = {};
  journal_.close_and_tidy(!lists_.empty());
}

}  // namespace cudakit::batch
