// nvcc hands its own arguments on through a shell, which would run a $(...) in a file name or a -D
// value. So it gets copies of the files under fixed names, the macros as #define lines, folders as
// symlinks, and no flag in which a shell would see more than text.
#include "sweep/source/nvcc.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"

namespace cudakit::sweep {
namespace {

namespace fs = std::filesystem;

std::string find_nvcc() {
  if (const std::string named = from_environment("CUDACXX"); !named.empty()) {
    if (is_executable(named)) return fs::absolute(named);
    if (std::string found = find_on_path(named); !found.empty()) return found;
    throw Error(ErrorKind::gpu,
                fmt::format("$CUDACXX is {}, which is not a program; name nvcc alone in it, or "
                            "unset it to use the one on the PATH",
                            named));
  }
  if (std::string found = find_on_path("nvcc"); !found.empty()) return found;
  throw Error(ErrorKind::gpu,
              "sweeping a .cu file needs nvcc, and there is none on the PATH; install the CUDA "
              "Toolkit and add its bin folder (often /usr/local/cuda/bin), or set $CUDACXX");
}

/// The options that take a folder are looked for by their short names.
std::string with_short_name(std::string_view word) {
  const std::size_t end = std::min(word.find('='), word.size());
  const std::string value(word.substr(std::min(end + 1, word.size())));
  if (word.substr(0, end) == "--include-path") return "-I" + value;
  return word.substr(0, end) == "--library-path" ? "-L" + value : std::string(word);
}

std::vector<std::string> words_of(const std::vector<std::string>& flags) {
  std::vector<std::string> words;
  for (const std::string& flag : flags) {
    if (flag != printable(flag) || flag.find_first_of("$`\"'\\;|&<>(){}*?#") != std::string::npos) {
      fail_usage("@nvcc_flag {}: nvcc would hand that to a shell; for a macro use @define", flag);
    }
    for (const std::string_view given : split(flag, ' ')) {
      const std::string word = with_short_name(given);
      if (!words.empty() && (words.back() == "-ccbin" || words.back() == "--compiler-bindir"))
        words.back() += '=';
      const bool completes =
          !words.empty() && (words.back() == "-I" || words.back() == "-L" ||
                             words.back() == "-ccbin=" || words.back() == "--compiler-bindir=");
      if (!word.empty()) (completes ? words.back() : words.emplace_back()) += word;
    }
  }
  return words;
}

/// Returns the link's name.
std::string link_into(const TemporaryFolder& folder, const std::string& target, std::string name) {
  fs::remove(folder.path() + "/" + name);
  fs::create_symlink(fs::absolute(target), folder.path() + "/" + name);
  return name;
}

/// The compiler knows a header by the link to its folder, and the user by the folder.
std::string without_the_link(const TemporaryFolder& folder, std::string message) {
  const std::size_t start = message.find("include-");
  const std::size_t end = message.find('/', start);
  if (end == std::string::npos) return message;
  std::error_code is_no_link;
  const fs::path target =
      fs::read_symlink(folder.path() + "/" + message.substr(start, end - start), is_no_link);
  return is_no_link ? message : message.replace(start, end - start, target.string());
}

/// With -lineinfo, nvcc writes each file's real folder into its PTX.
bool is_safe_in_ptx(const std::string& folder) {
  std::error_code absent;
  const std::string real = fs::canonical(folder, absent);
  return name_for_nvcc(real) == real;
}

/// A flag that nvcc does not know is the user's to mend, as is a symbol that the linker misses.
bool is_error(const std::string& line) {
  const auto says = [&](const char* text) { return line.find(text) != std::string::npos; };
  if (line.starts_with("nvcc")) return says("option") || says("is not defined for");
  return says(" error") || says("undefined reference") || says("multiple definition") ||
         says("cannot find -l");
}

}  // namespace

Nvcc::Nvcc(const SweepRequest& request)
    : flags_(words_of(request.kernel.nvcc_flags)),
      include_folders_(request.kernel.include_folders),
      path_(find_nvcc()) {
  include_folders_.push_back(fs::absolute(request.subject).parent_path());
  for (const std::string& source : request.kernel.more_sources)
    include_folders_.push_back(fs::absolute(source).parent_path());
}

void Nvcc::set_architecture(const gpu::Properties& device) {
  const int wanted = 10 * device.major + device.minor;
  int newest = 0;
  for (const std::string& line : run_program({{path_, "--list-gpu-arch"}}).lines) {
    const int known = whole_number<int>(line.substr(line.rfind('_') + 1)).value_or(0);
    if (known <= wanted) newest = std::max(newest, known);
  }
  // Its -arch leaves PTX in a program too, which the driver compiles for a newer GPU.
  is_older_than_the_gpu_ = newest > 0 && newest < wanted;
  architecture_ = std::to_string(is_older_than_the_gpu_ ? newest : wanted);
}

bool Nvcc::is_given(std::initializer_list<std::string_view> prefixes) const {
  return std::ranges::any_of(flags_, [&](const std::string& flag) {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return flag.starts_with(prefix); });
  });
}

// nvcc runs in the folder, so the paths among them need links.
void Nvcc::add_users_flags(const TemporaryFolder& folder, Step step,
                           std::vector<std::string>& flags) const {
  if (!architecture_.empty() && !is_given({"-arch", "--gpu-arch", "-gencode", "--generate-code"}))
    flags.push_back("-arch=sm_" + architecture_);
  for (const std::string& flag : flags_) {
    const std::string name = fmt::format("path-{}", flags.size());
    const std::string extension = extension_of(flag);
    if (flag.size() > 2 && (flag.starts_with("-I") || flag.starts_with("-L"))) {
      flags.push_back(flag.substr(0, 2) + link_into(folder, flag.substr(2), name));
    } else if (flag.starts_with('-') || !identify_file(flag)) {
      flags.push_back(flag);
    } else if (step == Step::link ||
               (extension != ".o" && extension != ".a" && extension != ".so")) {
      flags.push_back(link_into(folder, flag, name + extension));
    }
  }
}

Compilation Nvcc::compile(const TemporaryFolder& folder, const EditedCopy& copy,
                          const std::string& name, std::vector<std::string> flags) const {
  write_file(folder.path() + "/" + name, bytes_of(copy.text));
  for (const auto& [header, text] : copy.headers)
    write_file(folder.path() + "/" + header, bytes_of(text));
  if (is_safe_in_ptx(folder.path()) && std::ranges::all_of(copy.folders, is_safe_in_ptx) &&
      std::ranges::all_of(include_folders_, is_safe_in_ptx))
    flags.emplace_back("-lineinfo");  // For compute-sanitizer. The kernels stay the same.
  for (const auto* folders : {&copy.folders, &include_folders_}) {
    for (const std::string& each : *folders)
      flags.push_back("-I" + link_into(folder, each, fmt::format("include-{}", flags.size())));
  }
  add_users_flags(folder, Step::compile, flags);
  flags.push_back(name);
  // nvcc's own dialect comes first, since C++20's library has names that older code uses itself.
  Compilation first = run(folder, flags);
  if (first.error.empty() || is_given({"-std", "--std"})) return first;
  flags.emplace_back("-std=c++20");
  Compilation second = run(folder, flags);
  return second.error.empty() ? second : first;
}

Compilation Nvcc::link(const TemporaryFolder& folder, const std::vector<std::string>& objects,
                       const std::vector<std::string>& flags) const {
  std::vector<std::string> words;
  words.reserve(objects.size());
  for (const std::string& object : objects)
    words.push_back(link_into(folder, object, fmt::format("{}.o", words.size())));
  add_users_flags(folder, Step::link, words);
  words.insert(words.end(), flags.begin(), flags.end());
  return run(folder, words);
}

Compilation Nvcc::run(const TemporaryFolder& folder, std::vector<std::string> flags) const {
  flags.insert(flags.begin(), path_);
  ProgramResult result = run_program({std::move(flags), folder.path(), {"TMPDIR=."}});
  Compilation outcome{std::move(result.lines)};
  for (std::string& line : outcome.messages) line = without_the_link(folder, std::move(line));
  if (result.status == 0) return outcome;
  const auto error = std::ranges::find_if(outcome.messages, is_error);
  if (error == outcome.messages.end()) {
    throw Error(ErrorKind::gpu, fmt::format("{} could not run (status {}): {}", path_,
                                            result.status, join(outcome.messages, " ")));
  }
  outcome.error = *error;
  return outcome;
}

std::string Nvcc::toolkit_path(const std::string& part) const {
  return fs::canonical(path_).parent_path().parent_path() / part;
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  std::string text = name ? name.get() : symbol;
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = text.find(anonymous)) != std::string::npos;)
    text.erase(at, anonymous.size());
  return text;
}

}  // namespace cudakit::sweep
