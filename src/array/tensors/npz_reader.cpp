// NumPy's .npz: a zip archive of .npy files.
#include <algorithm>

#include "array/io/npy_header.hpp"
#include "array/tensors/libzip.hpp"
#include "array/tensors/tensor_file.hpp"
#include "base/errors.hpp"
#include "base/files/spool.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

/// Each member that is open shares it.
struct OpenArchive {
  explicit OpenArchive(InputFile opened) : file(std::move(opened)) {}

  InputFile file;
  ZipSource source{file.remaining().value_or(0),
                   [this](std::uint64_t offset, std::span<std::uint8_t> into) {
                     if (file.read_ahead(offset, into) < into.size())
                       fail("{}: the file shrank while it was read", file.name());
                   }};
  ZipSource::Archive zip = source.open_archive(file.name());
};

class Member {
 public:
  Member(std::shared_ptr<OpenArchive> archive, const zip_stat_t& entry, std::string name)
      : archive_(std::move(archive)),
        name_(std::move(name)),
        left_(entry.size),
        file_(libzip().zip_fopen_index(archive_->zip.get(), entry.index, 0), libzip().zip_fclose) {
    if (!file_) fail_to_unpack(libzip().zip_strerror(archive_->zip.get()));
  }

  [[nodiscard]] std::uint64_t left() const { return left_; }

  /// The checksum is tested at the end.
  std::size_t read(std::span<std::uint8_t> into) {
    const zip_int64_t result = libzip().zip_fread(file_.get(), into.data(), into.size());
    if (result < 0) fail_to_unpack(libzip().zip_file_strerror(file_.get()));
    const auto count = static_cast<std::size_t>(result);
    if (count > left_) fail_to_unpack("it is longer than the archive's directory says");
    left_ -= count;
    return count;
  }

 private:
  [[noreturn]] void fail_to_unpack(std::string_view cause) const {
    archive_->source.rethrow_failure();
    fail("{}: cannot unpack: the zip archive is corrupt or locked: {}", name_, cause);
  }

  std::shared_ptr<OpenArchive> archive_;
  std::string name_;
  std::uint64_t left_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_;
};

/// libzip takes a name with a control character for code page 437, and draws a symbol in its place.
std::string name_in(zip_t* zip, const zip_stat_t& entry) {
  zip_stat_t raw{};
  const bool is_ascii =
      libzip().zip_stat_index(zip, entry.index, ZIP_FL_ENC_RAW, &raw) == 0 &&
      std::ranges::all_of(bytes_of(raw.name), [](std::uint8_t byte) { return byte < 0x80; });
  return is_ascii ? raw.name : entry.name;
}

class NpzFile final : public TensorFile {
 public:
  NpzFile(InputFile file, Log& log)
      : TensorFile(file.name(), VectorFormat::npz),
        archive_(std::make_shared<OpenArchive>(std::move(file))),
        log_(log) {
    zip_t* zip = archive_->zip.get();
    std::vector<std::string> others;
    for (zip_int64_t k = 0; k < libzip().zip_get_num_entries(zip, 0); ++k) {
      zip_stat_t entry{};
      if (libzip().zip_stat_index(zip, static_cast<zip_uint64_t>(k), 0, &entry) != 0)
        fail("{}: the zip archive is corrupt: {}", name(), libzip().zip_strerror(zip));
      const std::string member = name_in(zip, entry);
      if (member.ends_with(".npy") && !member.starts_with("__MACOSX/")) {
        add_name(member.substr(0, member.rfind('.')));
        entries_.push_back(entry);
      } else if (!member.ends_with('/')) {
        others.push_back(member);
      }
    }
    pass_over(others);
    const char* comment = libzip().zip_get_archive_comment(zip, nullptr, 0);
    if (comment != nullptr && *comment != '\0') metadata_.emplace_back(zip_comment_key, comment);
  }

  Outline outline_of(const std::string& array) override {
    const std::shared_ptr<Member> member = member_for(array);
    InputFile file = as_file(array, member);
    Outline outline = read_npy_header(file).outline;
    if (const std::uint64_t bytes = outline.size() * size_of(outline.dtype);
        bytes != member->left()) {
      fail("{}: shape {} needs {} bytes of data, and it has {}", file.name(), format_shape(outline),
           bytes, member->left());
    }
    return outline;
  }

  std::unique_ptr<Source> open(const std::string& array) override {
    return open_npy(as_file(array, member_for(array)));
  }

 private:
  void pass_over(const std::vector<std::string>& members) const {
    if (members.empty()) return;
    const std::string first = members[0].substr(0, 200);
    if (entries_.empty()) {
      fail("{}: it is a zip archive with no .npy file in it, but {}; {}", name(), first,
           first.ends_with(".pkl") ? "cudakit never unpickles, so save the arrays as .safetensors"
                                   : "unpack it, or export the numbers as CSV or .npy");
    }
    log_.write(LogLevel::warning,
               "{}: it has {} besides its arrays, such as {}; only arrays are read", name(),
               counted(members.size(), "file"), first);
  }

  [[nodiscard]] std::shared_ptr<Member> member_for(const std::string& array) const {
    return std::make_shared<Member>(archive_, entries_[number_of(array)], name_of(array));
  }

  [[nodiscard]] InputFile as_file(const std::string& array,
                                  const std::shared_ptr<Member>& member) const {
    return {name_of(array), [member](std::span<std::uint8_t> into) { return member->read(into); }};
  }

  std::shared_ptr<OpenArchive> archive_;
  Log& log_;
  std::vector<zip_stat_t> entries_;
};

}  // namespace

std::unique_ptr<TensorFile> open_npz(InputFile file, Log& log) {
  if (!file.remaining()) {
    if (text_of(file.peek(2)) != "PK")
      fail("{}: not a .npz file: it is no zip archive", file.name());
    file = spooled(file);
  }
  return std::make_unique<NpzFile>(std::move(file), log);
}

}  // namespace cudakit
