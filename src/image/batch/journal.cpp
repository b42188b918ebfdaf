#include "image/batch/journal.hpp"

#include <fcntl.h>
#include <libdeflate.h>

#include <algorithm>
#include <sstream>

#include "base/errors.hpp"
#include "base/files/folders.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"

namespace cudakit::batch {
namespace {

constexpr std::string_view magic = "cudakit-journal ";
constexpr std::string_view brightness_label = "brightness=";

std::string escape(std::string_view path) {
  std::string escaped;
  for (const char character : path) {
    if (character == '\\' || character == '\n') escaped += '\\';
    escaped += character == '\n' ? 'n' : character;
  }
  return escaped;
}

std::string unescape(std::string_view escaped) {
  std::string path;
  for (std::size_t i = 0; i < escaped.size(); ++i) {
    const bool special = escaped[i] == '\\' && i + 1 < escaped.size();
    if (special) ++i;
    path += special && escaped[i] == 'n' ? '\n' : escaped[i];
  }
  return path;
}

std::string_view name_in(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string to_text(const Fingerprint& print) {
  return fmt::format("{} {:08x} {:08x}", print.size, print.crc32, print.adler32);
}

std::istream& operator>>(std::istream& in, Fingerprint& print) {
  return in >> std::dec >> print.size >> std::hex >> print.crc32 >> print.adler32;
}

/// Its version, and what it does. Version 1 says all there is to say of most adjustments.
std::pair<int, std::string> describe(const Correction& correction) {
  if (const auto* fixed = std::get_if<Adjustment>(&correction)) {
    const std::string text =
        fmt::format("exposure={} gamma={} factor={} offset={}", fixed->exposure, fixed->gamma,
                    fixed->factor, fixed->offset);
    if (fixed->lift == 0) return {1, text};
    return {2, fmt::format("{} lift={}", text, fixed->lift)};
  }
  if (const auto* target = std::get_if<Target>(&correction))
    return {2, fmt::format("target={}", target->brightness)};
  if (std::holds_alternative<Automatic>(correction)) return {2, "auto"};
  return {2, fmt::format("deflicker={}", std::get<Deflicker>(correction).frames)};
}

/// Of a range of bytes, which need not exist. It lasts until the file is closed.
bool set_lock(const Descriptor& file, int command, short type, off_t start, off_t length) {
  struct flock range{};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = start;
  range.l_len = length;
  while (fcntl(file.get(), command, &range) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

/// Shards share a journal, so each locks its K-th of a range. A whole batch takes all of it. A file
/// system without locks refuses nobody.
bool claim(const Descriptor& file, Shard shard) {
  const off_t share = (off_t{1} << 40) / shard.count;
  return set_lock(file, F_OFD_SETLK, F_WRLCK, 1 + share * (shard.index - 1), share) ||
         (errno != EAGAIN && errno != EACCES);
}

/// While it lasts, no other shard reads or writes. That is the lock on byte 0.
class Turn {
 public:
  explicit Turn(const Descriptor& file) : file_(file) {
    set_lock(file_, F_OFD_SETLKW, F_WRLCK, 0, 1);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { set_lock(file_, F_OFD_SETLK, F_UNLCK, 0, 1); }

 private:
  const Descriptor& file_;
};

}  // namespace

void Fingerprint::add(Bytes bytes) {
  size += bytes.size();
  crc32 = libdeflate_crc32(crc32, bytes.data(), bytes.size());
  adler32 = libdeflate_adler32(adler32, bytes.data(), bytes.size());
}

std::string journal_heading(bool in_place, const Correction& correction) {
  const auto [version, job] = describe(correction);
  return fmt::format("{}{} {} {}\n", magic, version, in_place ? "in-place" : "copy", job);
}

std::string journal_record(const std::string& real_output, const Journal::Versions& versions) {
  return fmt::format(
      "{} {} {}{}\n", to_text(versions.before), to_text(versions.after),
      versions.brightness ? fmt::format("{}{} ", brightness_label, *versions.brightness) : "",
      escape(real_output));
}

Journal::Journal(std::string path, std::string heading, std::optional<Shard> claimed)
    : path_(std::move(path)), heading_(std::move(heading)) {
  if (claimed) {
    file_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!file_) fail_system(path_, "open the journal");
    if (!claim(file_, *claimed)) {
      fail("{}: another cudakit is using this journal for the same files; wait for it", path_);
    }
    if (!identify_file(path_)) fail_usage("@journal {}: it must be a regular file", path_);
  }
  if (identify_file(path_)) load();
}

void Journal::load() {
  std::optional<Turn> turn;
  if (file_) turn.emplace(file_);
  const Buffer contents = InputFile(path_).read_rest();
  std::string_view text = text_of(contents.span());
  if (!heading_.starts_with(text) && !text.starts_with(heading_)) {
    const std::string_view found = text.substr(0, text.find('\n'));
    if (!found.starts_with(magic))
      fail_usage("@journal {}: that file is not a journal; choose another name", path_);
    if (const std::string_view version = split(found, ' ')[1]; version != "1" && version != "2")
      fail("{}: this journal is from a newer cudakit; upgrade to resume it", path_);
    fail_usage("@journal {}: it belongs to another job ({}); use a new journal", path_, found);
  }
  // A crash can cut the last line short. Its file had not been replaced yet.
  text = text.substr(0, text.rfind('\n') + 1);
  const auto lines = split(text, '\n');
  for (std::size_t index = 1; index + 1 < lines.size(); ++index)
    read_record(lines[index], index + 1);
  for (const auto& [path, versions] : records_) {
    Twins& twins = results_[versions.after];
    twins.paths.emplace_back(path);
    twins.by_name.emplace(name_in(path), &versions);
  }
  if (!file_) return;

  drop_half_line();
  if (text.empty()) write_all(file_.get(), bytes_of(heading_), path_);
  sync_folder_of(path_);
}

void Journal::read_record(std::string_view line, std::size_t number) {
  std::istringstream fields{std::string(line)};
  Versions versions;
  std::string path;
  fields >> versions.before >> versions.after;
  if (fields && !fields.eof() &&
      line.substr(static_cast<std::size_t>(fields.tellg()) + 1).starts_with(brightness_label))
    fields.ignore(1 + brightness_label.size()) >> versions.brightness.emplace();
  if (!fields || fields.get() != ' ' || !std::getline(fields, path)) {
    fail("{}: line {} of the journal is damaged, so it cannot show what is done", path_, number);
  }
  records_.insert_or_assign(unescape(path), versions);
}

const Journal::Versions* Journal::find_result(const std::string& real_output,
                                              const Fingerprint& contents) {
  const auto found = results_.find(contents);
  if (found == results_.end()) return nullptr;
  Twins& twins = found->second;
  if (const auto named = twins.by_name.find(name_in(real_output)); named != twins.by_name.end())
    return named->second;
  const std::scoped_lock lock(mutex_);
  if (!twins.gone) {
    const auto gone = std::ranges::find_if(
        twins.paths, [](std::string_view path) { return !identify_file(std::string(path)); });
    twins.gone = gone == twins.paths.end() ? nullptr : &records_.at(std::string(*gone));
  }
  return *twins.gone;
}

void Journal::append(const std::string& record) {
  const std::scoped_lock lock(mutex_);
  const Turn turn(file_);
  drop_half_line();
  write_all(file_.get(), bytes_of(record), path_);
}

void Journal::sync() const {
  if (fdatasync(file_.get()) != 0) fail_system(path_, "write");
}

void Journal::open_for_appending() {
  file_ = Descriptor(open(path_.c_str(), O_RDWR | O_APPEND | O_CLOEXEC));
  if (!file_) fail_system(path_, "open the journal");
}

bool Journal::remove() const {
  return claim(file_, Shard{}) && unlink(path_.c_str()) == 0;
}

void Journal::drop_half_line() const {
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  off_t end = size;
  for (char last = 0; end > 0; --end) {
    if (pread(file_.get(), &last, 1, end - 1) != 1) fail_system(path_, "read");
    if (last == '\n') break;
  }
  if (end < size && ftruncate(file_.get(), end) != 0) fail_system(path_, "write");
}

}  // namespace cudakit::batch
