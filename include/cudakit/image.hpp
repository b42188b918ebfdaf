// brighten-image. Every function throws cudakit::Error.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "cudakit/error.hpp"
#include "cudakit/options.hpp"
#include "cudakit/report.hpp"
#include "cudakit/tone.hpp"

namespace cudakit {

/// Rows without padding. With 2 or 4 channels the last is alpha, which never changes.
struct ImageShape {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  unsigned channels = 0;

  bool operator==(const ImageShape&) const = default;
};

// ---- In memory. `out` may be `in`, but must not otherwise overlap it. ----

Report brighten(std::span<const std::uint8_t> in, std::span<std::uint8_t> out, ImageShape shape,
                const Adjustment& adjustment, const Options& options = {});
Report brighten(std::span<const std::uint16_t> in, std::span<std::uint16_t> out, ImageShape shape,
                const Adjustment& adjustment, const Options& options = {});

/// Gives `Report::image->tone`, whose adjustment brighten() takes. A Deflicker is refused.
Report measure(std::span<const std::uint8_t> in, ImageShape shape,
               const Correction& correction = {}, const Options& options = {});
Report measure(std::span<const std::uint16_t> in, ImageShape shape,
               const Correction& correction = {}, const Options& options = {});

// ---- On files. The path "-" is stdin or stdout; from one to the other, a film can pass. ----

enum class Compression { fast, small };
enum class Codec { automatic, stb };
/// The metadata to remove: the location, or all but the colour profile.
enum class Strip { nothing, gps, all };
using Rgb = std::array<std::uint8_t, 3>;

struct ImageEncoding {
  Compression compression = Compression::fast;
  std::optional<int> quality{};  ///< Of JPEG and WebP, 1 to 100. Unset: as the input's.
  Codec codec = Codec::automatic;
  std::uint64_t max_pixels = std::uint64_t{1} << 30;  ///< Larger images are refused.
  std::uint32_t max_size = 0;  ///< Shrink so that neither side is longer, and turn upright. 0: no.
  Strip strip = Strip::nothing;
  std::optional<Rgb> background{};  ///< Flatten transparency onto this colour.
};

/// An image file that is in memory already. The bytes must last until the call returns.
struct ImageBuffer {
  std::string name{};
  std::span<const std::uint8_t> bytes{};
};

/// Part `index` (from 1) of `count` disjoint parts of the sorted inputs.
struct Shard {
  unsigned index = 1;
  unsigned count = 1;
};

struct ImageFiles {
  std::vector<std::string> inputs{};  ///< Files and folders.
  bool recursive = false;
  Shard shard{};

  // Exactly one of these three; or none, with a `suffix`, to write beside each input.
  std::string output{};
  std::string out_dir{};
  bool in_place = false;

  bool skip_existing = false;
  std::string
      journal{};  ///< Progress is recorded here for good, and what it shows done is skipped.
  ImageEncoding encoding{};
  /// An in-place batch keeps a journal here until it has finished, so that the same request goes on
  /// from where it stopped. Empty: $XDG_STATE_HOME/cudakit, or ~/.local/state/cudakit.
  std::string state_folder{};

  /// The formats that a folder stands for, by name or extension, or "all". Empty: those that can be
  /// written, or with an `out_format` all.
  std::vector<std::string> types{};
  std::string out_format{};  ///< "png", "jpeg", "tiff" or "webp". Empty: each file keeps its own.
  std::string suffix{};      ///< Goes before each output's extension.
  bool preserve_times = false;  ///< Each output gets its input's modification time.
  std::string backup{};  ///< In place: the folder that gets each original before it is replaced.

  /// Patterns, as a shell's. A file or folder whose name or relative path matches is passed over.
  std::vector<std::string> exclude{};
  /// Lets an output that lands among the inputs replace a file that is not itself read.
  bool overwrite = false;
  /// In place with no `backup`: allows an adjustment that whitens or blackens most of the range,
  /// and a result that lacks a part of the original file.
  bool yes = false;

  std::vector<ImageBuffer> buffers{};  ///< More inputs, after the files. They need a `sink`.
  /// In the place of an output file: receives each result, under the name of its input. It is
  /// called from any thread, one call at a time, and the bytes last until it returns.
  std::function<void(const ImageBuffer&)> sink{};
};

// A file that fails is recorded in `Report::files`, not thrown.

Report brighten(const ImageFiles& files, const Adjustment& adjustment, const Options& options = {});
/// As brighten(), but it can choose each file's adjustment.
Report correct(const ImageFiles& files, const Correction& correction, const Options& options = {});
/// Reports each file's `tone`, as correct() would leave it, and writes nothing.
Report measure(const ImageFiles& files, const Correction& correction = {},
               const Options& options = {});
/// Writes only `path`: a sheet of up to 12 of the files, evenly spaced, before and after.
Report preview(const ImageFiles& files, const Correction& correction, const std::string& path,
               const Options& options = {});

/// The pixels as the file stores them: not turned, and with its palette or colour key expanded.
struct DecodedImage {
  ImageShape shape{};
  unsigned depth = 8;  ///< 8 or 16.
  std::shared_ptr<std::uint8_t> samples{};
};

/// A file's name, or its bytes.
using ImageInput = std::variant<std::string, ImageBuffer>;

/// Gives an image for each input, in the GPU's memory if `Options::device` names one, and otherwise
/// in the host's. The first input that is no sound image fails the call.
Report decode(const std::vector<ImageInput>& inputs, std::vector<DecodedImage>& images,
              const Options& options = {}, std::uint64_t max_pixels = ImageEncoding().max_pixels);

}  // namespace cudakit
