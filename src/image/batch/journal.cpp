#include "image/batch/journal.hpp"

#include <fcntl.h>
#include <libdeflate.h>

#include <filesystem>
#include <sstream>

#include "base/errors.hpp"
#include "base/input_file.hpp"
#include "base/output_file.hpp"
#include "base/text.hpp"

namespace cudakit::batch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "cudakit-journal ";
constexpr std::string_view version = "1";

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

std::string to_text(const Fingerprint& print) {
  return fmt::format("{} {:08x} {:08x}", print.size, print.crc32, print.adler32);
}

std::istream& operator>>(std::istream& in, Fingerprint& print) {
  return in >> std::dec >> print.size >> std::hex >> print.crc32 >> print.adler32;
}

/// A new file survives a power cut only once its folder is on the disk too.
void sync_folder_of(const std::string& path) {
  const Descriptor folder(
      open((path.substr(0, path.rfind('/') + 1) + ".").c_str(), O_RDONLY | O_CLOEXEC));
  if (folder) fsync(folder.get());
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

Journal::Journal(const ImageFiles& request, const Adjustment& adjustment, bool dry_run)
    : path_(request.journal),
      in_place_(request.in_place),
      heading_(fmt::format("{}{} {} exposure={} gamma={} factor={} offset={}\n", magic, version,
                           in_place_ ? "in-place" : "copy", adjustment.exposure, adjustment.gamma,
                           adjustment.factor, adjustment.offset)) {
  if (path_.empty()) return;
  if (dry_run) check_writable(path_);
  if (dry_run && !identify_file(path_)) return;
  if (!dry_run) {
    file_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!file_) fail_system(path_, "open the journal");
    if (!identify_file(path_)) fail_usage("--journal {}: it must be a regular file", path_);
    if (!claim(file_, request.shard)) {
      fail("{}: another cudakit is using this journal for the same files; wait for it", path_);
    }
  }
  load(dry_run);
}

void Journal::load(bool dry_run) {
  std::optional<Turn> turn;
  if (!dry_run) turn.emplace(file_);
  const Buffer contents = InputFile(path_).read_rest();
  std::string_view text = text_of(contents.span());
  if (!heading_.starts_with(text) && !text.starts_with(heading_)) {
    const std::string_view found = text.substr(0, text.find('\n'));
    if (!found.starts_with(magic))
      fail_usage("--journal {}: that file is not a journal; choose another name", path_);
    if (split(found, ' ')[1] != version)
      fail("{}: this journal is from a newer cudakit; upgrade to resume it", path_);
    fail_usage("--journal {}: it belongs to another job ({}); use a new journal", path_, found);
  }
  // A crash can cut the last line short. Its file had not been replaced yet.
  text = text.substr(0, text.rfind('\n') + 1);
  const auto lines = split(text, '\n');
  for (std::size_t index = 1; index + 1 < lines.size(); ++index)
    read_record(lines[index], index + 1);
  for (const auto& [path, versions] : earlier_) results_.emplace(versions.after, path);
  if (dry_run) return;

  drop_half_line();
  if (text.empty()) write_all(file_.get(), bytes_of(heading_), path_);
  sync_folder_of(path_);
}

void Journal::read_record(std::string_view line, std::size_t number) {
  std::istringstream fields{std::string(line)};
  Versions versions;
  std::string path;
  if (!(fields >> versions.before >> versions.after) || fields.get() != ' ' ||
      !std::getline(fields, path)) {
    fail("{}: line {} of the journal is damaged, so it cannot show what is done", path_, number);
  }
  earlier_.insert_or_assign(unescape(path), versions);
}

std::string Journal::why_skip(const std::string& real_output, const Fingerprint& now) const {
  constexpr const char* done = "the journal shows it done";
  if (const auto found = earlier_.find(real_output); found != earlier_.end()) {
    const auto& [before, after] = found->second;
    if (!in_place_) return now == before && identify_file(real_output) ? done : "";
    if (now == after) return done;
    return now == before ? "" : "the journal shows it done, and it has changed since";
  }
  // The file may have been renamed, or its folder moved or copied, between the runs.
  for (auto [result, end] = results_.equal_range(now); in_place_ && result != end; ++result) {
    const fs::path old_path = result->second;
    if (old_path.filename() == fs::path(real_output).filename() || !identify_file(old_path))
      return done;
  }
  return "";
}

void Journal::record(const std::string& real_output, const Fingerprint& before,
                     const Fingerprint& after) {
  const std::string line =
      fmt::format("{} {} {}\n", to_text(before), to_text(after), escape(real_output));
  {
    const std::scoped_lock lock(mutex_);
    if (!file_) {
      unsaved_ += line;
      return;
    }
    const Turn turn(file_);
    drop_half_line();
    write_all(file_.get(), bytes_of(line), path_);
  }
  if (in_place_ && fdatasync(file_.get()) != 0) fail_system(path_, "write");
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

void Journal::rescue(const std::string& path) const {
  std::error_code ignored;  // Shows as a failure to write.
  fs::create_directories(fs::path(path).parent_path(), ignored);
  OutputFile file(path);
  file.write(bytes_of(heading_ + unsaved_));
  file.sync();
  file.commit();
}

}  // namespace cudakit::batch
