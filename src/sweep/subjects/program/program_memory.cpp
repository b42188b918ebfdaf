#include "sweep/subjects/program/program_memory.hpp"

#include "base/text/phrase.hpp"
#include "sweep/source/nvcc.hpp"

namespace cudakit::sweep {
namespace {

struct Pointer {
  std::uint64_t address;
  Parameter parameter;
};

/// Where the types are not known, and inside a struct, any aligned eight bytes may be one.
std::vector<Pointer> pointers_among(const std::vector<std::string>& arguments,
                                    const Signature& kernel) {
  std::vector<Pointer> pointers;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    Parameter parameter =
        kernel.parameters.size() == arguments.size() ? kernel.parameters[k] : Parameter{};
    if (!parameter.is_pointer && parameter.numbers) continue;
    if (parameter.name.empty()) parameter.name = fmt::format("arg{}", k + 1);
    if (!parameter.is_pointer) parameter = {arguments[k].size() == 8 ? parameter.name : ""};
    for (std::size_t at = 0; at + 8 <= arguments[k].size(); at += 8)
      pointers.push_back(
          {std::get<0>(agent::decode<std::uint64_t>(arguments[k].substr(at))), parameter});
  }
  return pointers;
}

}  // namespace

LaunchMemory survey_program(HeldLaunch& held, const Launch& own, const Signature& kernel,
                            bool cuts_at_arguments) {
  const std::vector<Pointer> pointers = pointers_among(own.arguments, kernel);
  std::vector<std::uint64_t> cuts;
  for (const Pointer& pointer : pointers) {
    // Such allocators align their buffers; any other pointer leads into the middle of one.
    if (cuts_at_arguments && pointer.address % 256 == 0) cuts.push_back(pointer.address);
  }
  std::vector<Array> arrays;
  for (const agent::Region& region : held.survey(cuts)) {
    Array& array = arrays.emplace_back(Array{demangled(region.name), region.bytes});
    if (region.name.empty()) array.name = fmt::format("allocation {}", arrays.size());
    bool is_mixed = false;
    for (const auto& [address, parameter] : pointers) {
      if (address - region.address >= region.bytes) continue;
      if (address == region.address && !parameter.name.empty() && !array.may_be_output)
        array.name = parameter.name;
      array.is_passed = true;
      if (parameter.is_const) continue;
      // A program may carve buffers of several types out of one allocation.
      is_mixed = is_mixed || (array.may_be_output && array.dtype != parameter.numbers);
      array.dtype = is_mixed ? std::nullopt : parameter.numbers;
      array.may_be_output = true;
    }
  }
  return {held, std::move(arrays)};
}

}  // namespace cudakit::sweep
