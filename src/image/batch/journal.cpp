#include "image/batch/journal.hpp"

#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>

#include <algorithm>
#include <sstream>

#include "base/errors.hpp"
#include "base/files/folders.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"
#include "image/batch/destination.hpp"

namespace cudakit::batch {
namespace {

constexpr std::string_view magic = "cudakit-journal ";
constexpr int newest_version = 3;
constexpr std::string_view brightness_label = "brightness=";
constexpr std::string_view cells_label = "cells=";
constexpr std::string_view drop_label = "drop ";

// The bytes of the file that are locked, which need not exist.
constexpr off_t turn_byte = 0;      ///< By the process that reads or writes.
constexpr off_t presence_byte = 1;  ///< Shared, by each process that has the journal open.

/// For a path, or a batch's name. Two that meet at one byte only wait for each other.
off_t byte_for(std::string_view name) {
  const Fingerprint print(bytes_of(name));
  return presence_byte + 1 + (off_t{print.crc32} << 30 ^ print.adler32);
}

struct flock lock_of(short type, off_t place) {
  struct flock range{};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = place;
  range.l_len = 1;
  return range;
}

/// False if another process has it, and `command` does not wait.
bool take_lock(const Descriptor& file, const std::string& path, int command, short type,
               off_t place) {
  struct flock range = lock_of(type, place);
  while (fcntl(file.get(), command, &range) != 0) {
    if (errno == EAGAIN || errno == EACCES) return false;
    if (errno != EINTR) fail_system(path, "lock the journal");
  }
  return true;
}

/// Empty at its default, so that a job which older versions knew keeps its words.
std::string unless(double usual, std::string_view name, double value) {
  return value == usual ? "" : fmt::format(" {}={}", name, value);
}

std::string describe(const Rule& rule) {
  if (const auto* fixed = std::get_if<Adjustment>(&rule.tone)) {
    return fmt::format("exposure={} gamma={} factor={} offset={}", fixed->exposure, fixed->gamma,
                       fixed->factor, fixed->offset) +
           unless(0, "lift", fixed->lift) + unless(0, "shadows", fixed->shadows) +
           unless(0, "denoise", fixed->denoise);
  }
  const Aim& aim = std::get<Aim>(rule.tone);
  const std::string method =
      rule.deflicker_frames > 0              ? fmt::format("deflicker={}", rule.deflicker_frames)
      : aim.method == Aim::Method::automatic ? "auto"
                                             : fmt::format("target={}", aim.brightness);
  return method + unless(Choosing{}.max_stops, "max-stops", aim.choosing.max_stops) +
         unless(0, "bias", aim.choosing.bias) +
         unless(Aim{.method = aim.method}.denoise(), "denoise", aim.denoise());
}

std::string describe(const FrameLight& light) {
  std::string cells;
  for (const std::uint16_t cell : light.cells) cells += fmt::format("{:03x}", cell);
  return fmt::format("{}{} {}", brightness_label, light.brightness,
                     cells.empty() ? "" : std::string(cells_label) + cells + ' ');
}

std::string heading_of(const Job& job) {
  return fmt::format("{}{} {}\n", magic, newest_version, job.text());
}

std::string checksum_of(std::string_view text) {
  return fmt::format("{:08x} ", Fingerprint(bytes_of(text)).crc32);
}

std::string line_of(const Record& record, std::string_view label = "") {
  const auto spelt = [](const Fingerprint& print) {
    return fmt::format("{} {:08x} {:08x}", print.size, print.crc32, print.adler32);
  };
  const std::string text =
      fmt::format("{}{} {} {}{}", label, spelt(record.before), spelt(record.after),
                  record.light ? describe(*record.light) : "", escape_path(record.path));
  return checksum_of(text) + text + '\n';
}

std::istream& operator>>(std::istream& in, Fingerprint& print) {
  return in >> std::dec >> print.size >> std::hex >> print.crc32 >> print.adler32;
}

std::optional<Record> parse_record(std::string_view line) {
  std::istringstream fields{std::string(line)};
  Record record;
  fields >> record.before >> record.after;
  if (fields.get() != ' ') return std::nullopt;
  if (fields.peek() == brightness_label[0]) {
    fields.ignore(brightness_label.size()) >> record.light.emplace().brightness;
    if (fields.get() != ' ') return std::nullopt;
  }
  if (std::string cells; record.light && fields.peek() == cells_label[0]) {
    fields.ignore(cells_label.size()) >> cells;
    if (fields.get() != ' ') return std::nullopt;
    for (std::size_t at = 0; at + 3 <= cells.size(); at += 3)
      std::from_chars(&cells[at], &cells[at + 3], record.light->cells.emplace_back(), 16);
  }
  std::getline(fields, record.path);
  record.path = unescape_path(record.path);
  return record;
}

}  // namespace

void Fingerprint::add(Bytes bytes) {
  if (bytes.empty()) return;  // To libdeflate, a null pointer asks for the starting value.
  size += bytes.size();
  crc32 = libdeflate_crc32(crc32, bytes.data(), bytes.size());
  adler32 = libdeflate_adler32(adler32, bytes.data(), bytes.size());
}

std::string digest(std::string_view text) {
  const Fingerprint print(bytes_of(text));
  return fmt::format("{:08x}{:08x}", print.crc32, print.adler32);
}

std::string escape_path(std::string_view path) {
  std::string escaped;
  for (const char character : path) {
    if (character == '\\' || character == '\n') escaped += '\\';
    escaped += character == '\n' ? 'n' : character;
  }
  return escaped;
}

std::string unescape_path(std::string_view escaped) {
  std::string path;
  for (std::size_t i = 0; i < escaped.size(); ++i) {
    const bool special = escaped[i] == '\\' && i + 1 < escaped.size();
    if (special) ++i;
    path += special && escaped[i] == 'n' ? '\n' : escaped[i];
  }
  return path;
}

Job::Job(const ImageFiles& request, const Rule& rule)
    : correction((request.in_place ? "in-place " : "copy ") + describe(rule)) {
  if (!request.out_format.empty()) encoding += " format=" + lower_case(target_of(request)->name);
  if (const auto quality = request.encoding.quality)
    encoding += fmt::format(" quality={}", *quality);
  if (request.encoding.compression == Compression::small) encoding += " compression=small";
  if (request.encoding.codec == Codec::stb) encoding += " codec=stb";
  if (request.preserve_times) encoding += " preserve-times";
  encoding += unless(0, "max-size", request.encoding.max_size);
  if (const Strip strip = request.encoding.strip; strip != Strip::nothing)
    encoding += strip == Strip::gps ? " strip=gps" : " strip=all";
  if (const std::optional<Rgb>& colour = request.encoding.background)
    encoding +=
        fmt::format(" background={:02x}{:02x}{:02x}", (*colour)[0], (*colour)[1], (*colour)[2]);
  // Versions 1 and 2 knew no backdrop, and their batches of a Match must still resume.
  if (const Aim* aim = std::get_if<Aim>(&rule.tone); aim != nullptr && aim->backdrop)
    encoding +=
        fmt::format(" backdrop={}{}", *aim->backdrop, aim->needs_backdrop ? " meter=backdrop" : "");
}

JournalLock& JournalLock::operator=(JournalLock&& other) noexcept {
  std::swap(fd_, other.fd_);
  std::swap(place_, other.place_);
  return *this;
}

JournalLock::~JournalLock() {
  struct flock range = lock_of(F_UNLCK, place_);
  if (fd_ >= 0) fcntl(fd_, F_OFD_SETLK, &range);
}

Journal::Journal(std::string path, Job job, std::optional<mode_t> permissions)
    : path_(std::move(path)), job_(std::move(job)), is_writable_(permissions) {
  if (permissions) {
    while (!open_for_writing(*permissions)) {
      version_ = 0;
      bytes_read_ = lines_read_ = 0;
      by_result_.clear();
      records_.clear();
    }
  } else if (identify_file(path_)) {
    file_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file_) fail_system(path_, "open the journal");
    catch_up();
  }
}

bool Journal::open_for_writing(mode_t permissions) {
  file_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, permissions));
  struct stat opened{};
  if (!file_ || fstat(file_.get(), &opened) != 0) fail_system(path_, "open the journal");
  if (!S_ISREG(opened.st_mode)) fail_usage("@journal {}: it must be a regular file", path_);
  bool is_ready = false;
  exclusively([&] {
    if (identify_file(path_) != FileIdentity{opened.st_dev, opened.st_ino}) return;
    if (version_ == 0) {
      write_all(file_.get(), bytes_of(heading_of(job_)), path_);
      read_new_lines();
      sync_folder_of(path_);
    }
    is_ready = version_ == newest_version;
    if (!is_ready) return rewrite();
    take_lock(file_, path_, F_OFD_SETLKW, F_RDLCK, presence_byte);
  });
  return is_ready;
}

std::optional<JournalLock> Journal::claim(const std::string& real_path) const {
  if (!is_writable_) return JournalLock();
  const off_t place = byte_for(real_path);
  if (!take_lock(file_, path_, F_OFD_SETLK, F_WRLCK, place)) return std::nullopt;
  return JournalLock(file_.get(), place);
}

JournalLock Journal::announce(const std::string& batch) const {
  take_lock(file_, path_, F_OFD_SETLKW, F_RDLCK, byte_for(batch));
  return {file_.get(), byte_for(batch)};
}

bool Journal::is_running_elsewhere(const std::string& batch) const {
  struct flock range = lock_of(F_WRLCK, byte_for(batch));
  return file_ && fcntl(file_.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

void Journal::exclusively(const std::function<void()>& work) {
  const std::scoped_lock lock(mutex_);
  if (has_turn_ || !file_) return work();
  take_lock(file_, path_, F_OFD_SETLKW, is_writable_ ? F_WRLCK : F_RDLCK, turn_byte);
  const JournalLock turn(file_.get(), turn_byte);
  const std::unique_ptr<bool, void (*)(bool*)> ends(&has_turn_, [](bool* flag) { *flag = false; });
  has_turn_ = true;
  read_new_lines();
  work();
}

// Taking the lock is also what makes NFS look at the server's file again.
void Journal::catch_up() {
  exclusively([] {});
}

void Journal::read_new_lines() {
  constexpr std::size_t block_size = 1 << 20;  // Far longer than any line.
  const auto size = static_cast<std::uint64_t>(lseek(file_.get(), 0, SEEK_END));
  if (size < bytes_read_)
    fail("{}: the journal was cut short, so it cannot show what is done", path_);
  while (bytes_read_ < size) {
    const Buffer block(std::min<std::uint64_t>(size - bytes_read_, block_size));
    const std::string_view text =
        text_of(block.span().first(read_at(file_.get(), bytes_read_, block.span(), path_)));
    std::vector<std::string_view> lines = split(text, '\n');
    if (lines.size() == 1 && version_ == 0) read_heading(text, false);
    if (lines.size() == 1 && text.size() < block_size) break;
    if (lines.size() > 1) lines.pop_back();
    for (const std::string_view line : lines) {
      version_ == 0 ? read_heading(line, true) : read_line(line);
      bytes_read_ += line.size() + 1;
      ++lines_read_;
    }
  }
  // A crash or a full disk can leave half a line, whose file had not been replaced yet.
  if (is_writable_ && bytes_read_ < size &&
      ftruncate(file_.get(), static_cast<off_t>(bytes_read_)) != 0)
    fail_system(path_, "write");
}

void Journal::read_heading(std::string_view line, bool is_whole) {
  if (!is_whole && heading_of(job_).starts_with(line)) return;
  if (!line.starts_with(magic))
    fail_usage("@journal {}: that file is not a journal; choose another name", path_);
  const std::string_view number = split(line, ' ')[1];
  const int version = whole_number<int>(number).value_or(0);
  if (version > newest_version)
    fail("{}: this journal is from a newer cudakit; upgrade to resume it", path_);
  // The older versions do not say how their results were encoded.
  const std::string expected =
      fmt::format(" {}", version < newest_version ? job_.correction : job_.text());
  if (version < 1 || line.substr(magic.size() + number.size()) != expected)
    fail_usage("@journal {}: it belongs to another job ({}); use a new journal", path_,
               line.substr(0, 200));
  version_ = is_whole ? version : 0;
}

void Journal::read_line(std::string_view line) {
  bool is_sound = true;
  if (version_ == newest_version) {
    const std::string_view checksum = line.substr(0, line.find(' ') + 1);
    line.remove_prefix(checksum.size());
    is_sound = checksum == checksum_of(line);
  }
  const bool drops = line.starts_with(drop_label);
  const std::optional<Record> record = parse_record(line.substr(drops ? drop_label.size() : 0));
  if (!is_sound || !record) {
    fail("{}: line {} of the journal is damaged, so it cannot show what is done", path_,
         lines_read_ + 1);
  }
  drops ? erase(*record) : insert(*record);
}

void Journal::insert(const Record& record) {
  if (const auto [kept, is_new] = records_.insert(record); is_new)
    by_result_.emplace(record.after, &*kept);
}

void Journal::erase(const Record& record) {
  const auto kept = records_.find(record);
  if (kept == records_.end()) return;
  auto entry = by_result_.lower_bound(record.after);
  while (entry->second != &*kept) ++entry;
  by_result_.erase(entry);
  records_.erase(kept);
}

bool Journal::is_empty() {
  const std::scoped_lock lock(mutex_);
  catch_up();
  return records_.empty();
}

std::vector<Record> Journal::records() {
  const std::scoped_lock lock(mutex_);
  catch_up();
  std::vector<Record> all;
  all.reserve(records_.size());
  for (const auto& [result, record] : by_result_) all.push_back(*record);
  return all;
}

std::vector<Record> Journal::records_at(const std::string& real_path) {
  const std::scoped_lock lock(mutex_);
  catch_up();
  return {records_.lower_bound({real_path}), records_.lower_bound({real_path + '\0'})};
}

std::optional<Record> Journal::find_result(const Fingerprint& result) {
  const std::scoped_lock lock(mutex_);
  catch_up();
  const auto found = by_result_.find(result);
  return found == by_result_.end() ? std::nullopt : std::optional(*found->second);
}

void Journal::amend(const std::vector<Record>& added, const std::vector<Record>& dropped) {
  std::string lines;
  for (const Record& record : added) lines += line_of(record);
  for (const Record& record : dropped) lines += line_of(record, drop_label);
  exclusively([&] {
    if (is_writable_) {
      write_all(file_.get(), bytes_of(lines), path_);
      bytes_read_ += lines.size();
      lines_read_ += added.size() + dropped.size();
    }
    for (const Record& record : added) insert(record);
    for (const Record& record : dropped) erase(record);
  });
}

void Journal::sync() const {
  if (is_writable_ && fdatasync(file_.get()) != 0) fail_system(path_, "write");
}

void Journal::rewrite() const {
  std::string text = heading_of(job_);
  for (const auto& [result, record] : by_result_) text += line_of(*record);
  OutputFile file(path_);
  file.write(bytes_of(text));
  file.sync();
  file.commit();
  sync_folder_of(path_);
}

void Journal::close_and_tidy(bool needed) {
  // Leaving during its turn, a process cannot keep the last one from tidying.
  const JournalLock presence(file_.get(), presence_byte);
  if (!take_lock(file_, path_, F_OFD_SETLK, F_WRLCK, presence_byte)) return;
  if (records_.empty() && !needed) {
    unlink(path_.c_str());
  } else if (lines_read_ > records_.size() + 1) {
    rewrite();
  }
}

}  // namespace cudakit::batch
