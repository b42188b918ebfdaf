#include "sweep/check/host_copies.hpp"

#include <fcntl.h>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "core/element.hpp"

namespace cudakit::sweep {
namespace {

constexpr std::uint64_t most_kept_bytes = std::uint64_t{1} << 30;

/// For partial results, which the host goes on to combine.
bool have_the_same_totals(Bytes own, Bytes other, DType dtype, const OutputRules& rules) {
  const bool may_pick = rules.may_pick && own.size() != other.size();
  if (dtype == DType::u8) dtype = DType::i32;
  return BlockTotals(own, dtype)
      .agree_with({other, dtype}, share_for(dtype, rules.tolerance), may_pick);
}

}  // namespace

HostCopies::HostCopies()
    : file_(open((folder_.path() + "/copies").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
  if (!file_) fail_system(folder_.path(), "create a file");
}

void HostCopies::add(std::string bytes, bool is_managed) {
  if (bytes.empty()) return;
  const Contents contents{bytes.size(), std::hash<std::string>()(bytes)};
  (is_managed ? managed_ : copied_).push_back({contents});
  if (places_.contains(contents)) return;
  if (written_ + bytes.size() <= most_kept_bytes) {
    write_all(file_.get(), cudakit::bytes_of(bytes), folder_.path());
    places_[contents] = std::exchange(written_, written_ + bytes.size());
  } else if (bytes.size() >= overflow_.second.size()) {
    overflow_ = {contents, std::move(bytes)};
  }
}

std::optional<std::string> HostCopies::bytes_of(const Contents& contents) const {
  if (contents == overflow_.first) return overflow_.second;
  const auto place = places_.find(contents);
  if (place == places_.end()) return std::nullopt;
  std::string bytes(contents.first, 0);
  read_at(file_.get(), place->second, {reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()},
          folder_.path());
  return bytes;
}

OutputVerdict HostCopies::compare(const Copy& own, const HostCopies& other,
                                  const Contents& contents, const OutputRules& rules) const {
  if (!own.is_steady) return {};
  if (own.contents == contents) return {true};
  const std::optional<std::string> own_text = bytes_of(own.contents);
  const std::optional<std::string> other_text = other.bytes_of(contents);
  if (!own_text || !other_text) return {};
  const Bytes a = cudakit::bytes_of(*own_text);
  const Bytes b = cudakit::bytes_of(*other_text);
  const auto alike = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  const DType dtype = guess_type(a.subspan(a.size() == b.size() ? alike / 8 * 8 : 0), a.size(),
                                 rules.prefers_double);
  const bool has_totals = rules.has_block_totals && have_the_same_totals(a, b, dtype, rules);
  if (a.size() != b.size()) return {has_totals, {}, !has_totals};
  const double bound =
      rules.tolerance ? 0 : rounding_bound(dtype, rules.adding_blocks, a.size() / size_of(dtype));
  Magnitudes magnitudes;
  magnitudes.add(a, dtype);
  Mismatch mismatch;
  mismatch.add(a, b, dtype,
               {widened(share_for(dtype, rules.tolerance), own.noise, bound), magnitudes.usual()});
  if (!mismatch.first) return {true, {.rounding = mismatch.worst}};
  // Totals cannot tell a result from its own values in a wrong order, so they settle nothing here.
  if (has_totals) return {};
  return {false,
          {fmt::format("byte {} of the {} that the program copies back",
                       *mismatch.first * size_of(dtype), a.size()),
           "", mismatch.worst, bound}};
}

void HostCopies::study_noise(const HostCopies& again, const OutputRules& rules) {
  for (const auto list : {&HostCopies::copied_, &HostCopies::managed_}) {
    for (std::size_t k = 0; k < (this->*list).size(); ++k) {
      Copy& own = (this->*list)[k];
      if ((again.*list).size() != (this->*list).size()) {
        own.is_steady = false;
        continue;
      }
      const auto [is_same, difference, has_other_size] =
          compare(own, again, (again.*list)[k].contents, rules);
      const bool is_rounding = rules.adding_blocks > 0 && !rules.tolerance &&
                               difference.rounding > 0 && difference.rounding <= most_rounding;
      if (is_rounding) own.noise = difference.rounding;
      own.is_steady = is_same || is_rounding;
    }
  }
}

std::uint64_t HostCopies::learn_what_is_fed(const HostCopies& undone, const OutputRules& rules) {
  std::uint64_t largest = 0;
  for (const auto list : {&HostCopies::copied_, &HostCopies::managed_}) {
    const std::vector<Copy>& theirs = undone.*list;
    for (std::size_t k = 0; k < (this->*list).size(); ++k) {
      Copy& own = (this->*list)[k];
      // A program that checks itself may stop before it has made them all.
      if (!own.is_steady ||
          (k < theirs.size() && compare(own, undone, theirs[k].contents, rules).is_same))
        continue;
      own.is_fed = true;
      largest = std::max(largest, own.contents.first);
    }
  }
  return largest;
}

OutputVerdict HostCopies::judge(const HostCopies& other, const OutputRules& rules) const {
  const Copy* result = nullptr;
  for (const auto* list : {&managed_, &copied_}) {
    for (const Copy& own : *list) {
      if (own.is_fed && (result == nullptr || own.contents.first >= result->contents.first))
        result = &own;
    }
  }
  OutputVerdict all;
  const auto add = [&](const Copy& own, const Copy& theirs) {
    if (all.difference) return;
    const OutputVerdict one = compare(own, other, theirs.contents, rules);
    if (one.difference) all = one;
    all.has_other_sizes = all.has_other_sizes || one.has_other_sizes;
    if (&own == result) all.is_same = one.is_same;
    all.difference.rounding = std::max(all.difference.rounding, one.difference.rounding);
  };
  for (const auto list : {&HostCopies::copied_, &HostCopies::managed_}) {
    const std::vector<Copy>& own = this->*list;
    const std::vector<Copy>& theirs = other.*list;
    for (std::size_t k = 0; k < own.size(); ++k) {
      if (own.size() == theirs.size()) add(own[k], theirs[k]);
      if (own.size() == theirs.size() || &own[k] != result) continue;
      // Other tiles take another number of steps, and a program may look at each.
      const auto last = std::find_if(theirs.rbegin(), theirs.rend(), [&](const Copy& each) {
        return each.contents.first == result->contents.first;
      });
      if (last != theirs.rend()) add(own[k], *last);
    }
  }
  return all;
}

}  // namespace cudakit::sweep
