#include "sweep/subjects/kernel/file_plan.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "base/threads/thread_pool.hpp"
#include "sweep/rows.hpp"
#include "sweep/subjects/kernel/guess_warnings.hpp"

namespace cudakit::sweep {
namespace {

bool is_template_parameter(const KernelOutline& kernel, const std::string& name) {
  return std::ranges::count(kernel.template_parameters, name, &TemplateParameter::name) > 0;
}

bool is_parameter(const KernelOutline& kernel, const std::string& name) {
  const std::size_t position = whole_number<std::size_t>(name).value_or(0);
  return (position > 0 && position <= kernel.parameters.size()) ||
         std::ranges::count(kernel.parameters, name) > 0;
}

bool has_the_macros_of(const Row& row, const Row& reference) {
  const auto settings = split(row.defines, ' ');
  return reference.defines.empty() ||
         std::ranges::all_of(split(reference.defines, ' '), [&](std::string_view setting) {
           const std::string_view name = setting.substr(0, setting.find('=') + 1);
           return std::ranges::count(settings, setting) > 0 ||
                  std::ranges::none_of(settings, [&](auto own) { return own.starts_with(name); });
         });
}

}  // namespace

FilePlan::FilePlan(const SweepRequest& request, const Options& options, Log& log)
    : request_(request), options_(options), log_(log), sources_(request) {
  const CallOptions& call = request.kernel.call;
  if (!call.shared.empty() && call.shared_per_thread)
    fail_usage("give @shared or @shared_per_thread, not both");
  if (options.verify == false && (!call.reference.empty() || !call.expectations.empty()))
    fail_usage("@no_verify would leave @reference and @expect unused");
  std::vector<Entry> all = entries();
  swept_ = all.size();
  if (!call.reference.empty()) {
    const Entry reference = find(call.reference, phrase("@reference"));
    reference_ = reference.kernel->name;
    if (std::ranges::count(all, reference) == 0) all.push_back(reference);
  }
  check_names(all);
  arrays_ = read_arrays(call);
  for (std::size_t k = 0; k < all.size(); ++k) add_plan(all[k], all, k < swept_);
}

std::vector<FilePlan::Entry> FilePlan::candidates(bool with_headers) const {
  std::vector<Entry> found;
  const auto add = [&](const SourceFile* named, const SourceFile* file) {
    for (const KernelOutline& kernel : file->outline.kernels) {
      if (std::ranges::count(found, &kernel, &Entry::kernel) == 0)
        found.push_back({named, &kernel});
    }
  };
  for (const SourceFile* named : sources_.named()) add(named, named);
  if (!with_headers && !found.empty()) return found;
  for (const SourceFile* named : sources_.named()) {
    for (const SourceFile* file : named->with_headers()) add(named, file);
  }
  if (found.empty())
    fail("{}: it defines no __global__ function; sweep the file that does", request_.subject);
  return found;
}

FilePlan::Entry FilePlan::find(const std::string& name, std::string_view option) const {
  std::vector<std::string> names;
  std::vector<Entry> matches;
  for (const Entry& entry : candidates(!name.empty())) {
    if (entry.kernel->name == name) return entry;
    names.push_back(entry.kernel->name);
    if (name.empty() || is_called(entry.kernel->name, name)) matches.push_back(entry);
  }
  if (matches.size() != 1) {
    fail_usage("{}: {}; choose with {} from {}", request_.subject,
               matches.empty() ? "it has no kernel " + name : "it has several kernels", option,
               join(names, ", "));
  }
  return matches[0];
}

std::vector<FilePlan::Entry> FilePlan::entries() const {
  const std::string& reference = request_.kernel.call.reference;
  std::vector<Entry> own = candidates(false);
  if (request_.kernel.entries.empty() && own.size() > 1) {
    std::erase_if(own, [&](const Entry& each) { return is_called(each.kernel->name, reference); });
  }
  if (request_.kernel.entries.empty())
    return {own.size() == 1 ? own[0] : find("", phrase("@entry"))};
  std::vector<Entry> chosen;
  for (const std::string& name : request_.kernel.entries) {
    const bool is_all = name == "all" && std::ranges::none_of(own, [](const Entry& each) {
                          return each.kernel->name == "all";
                        });
    for (const Entry& entry : is_all ? own : std::vector{find(name, phrase("@entry"))}) {
      if (std::ranges::count(chosen, entry) == 0) chosen.push_back(entry);
    }
  }
  return chosen;
}

void FilePlan::check_names(const std::vector<Entry>& all) const {
  std::set<std::string> kernels;
  for (const Entry& entry : all) {
    if (!kernels.insert(entry.kernel->name).second)
      fail_usage("two files have a kernel {}; sweep them in turn, and compare", entry.kernel->name);
  }
  const auto check = [&](const std::vector<Setting>& settings, const std::string& option,
                         const auto& is_something_else) {
    for (const Setting& setting : settings) {
      if (std::ranges::any_of(all, [&](const Entry& entry) {
            return is_parameter(*entry.kernel, setting.name) ||
                   is_something_else(entry, setting.name);
          }))
        continue;
      fail_usage("{} {}: {} has no such parameter, only {}", option, setting.name,
                 all[0].kernel->name, join(all[0].kernel->parameters, ", "));
    }
  };
  const CallOptions& call = request_.kernel.call;
  check(call.arguments, phrase("@arg"), [](const Entry& entry, const std::string& name) {
    return is_template_parameter(*entry.kernel, name);
  });
  check(call.inputs, phrase("@input"), [](const Entry& entry, const std::string& name) {
    return has(entry.file->whole_outline().constants, name);
  });
  check(call.expectations, phrase("@expect"),
        [](const Entry&, const std::string&) { return false; });
  if (request_.dtype && std::ranges::none_of(all, [](const Entry& entry) {
        return std::ranges::any_of(entry.kernel->template_parameters, &TemplateParameter::is_type);
      })) {
    fail_usage("@dtype: {} is no template, so its types are its own", all[0].kernel->name);
  }
}

void FilePlan::add_plan(const Entry& entry, const std::vector<Entry>& all, bool is_swept) {
  SweepRequest own = request_;
  // Another kernel's template parameter is no axis of this one.
  std::erase_if(own.kernel.defines, [&](const MacroValues& axis) {
    return !is_template_parameter(*entry.kernel, axis.name) &&
           !has(with_definitions(entry.kernel->body, entry.file->outline.definitions), axis.name) &&
           std::ranges::any_of(all, [&](const Entry& other) {
             return is_template_parameter(*other.kernel, axis.name);
           });
  });
  if (!is_swept) {
    own.blocks.clear();
    own.kernel.where = own.kernel.flops = own.kernel.call.shared = "";
    own.kernel.call.grid.clear();
  }
  plans_.emplace_back(std::move(own), is_swept ? options_.grid : std::nullopt, *entry.file,
                      *entry.kernel, arrays_);
}

const KernelPlan& FilePlan::of(const Row& row) const {
  return *std::ranges::find(plans_, row.launch.kernel,
                            [](const KernelPlan& plan) { return plan.kernel().outline.name; });
}

const Row* FilePlan::reference_for(const Row& row) const {
  const auto found = std::ranges::find_if(references_, [&](const Row& reference) {
    return reference.size.n == row.size.n && has_the_macros_of(row, reference) &&
           (reference.size == row.size || reference.size.width == 0 || row.size.width == 0);
  });
  return found != references_.end() ? &*found : nullptr;
}

/// For each size and set of macros, the reference's most usual block.
void FilePlan::choose_references(const std::vector<Row>& rows) {
  const KernelPlan& plan = of({.launch = {.kernel = reference_}});
  for (const Row& row : rows) {
    if (reference_for(row) != nullptr) continue;
    std::vector<Row> choices = plan.rows(row.size);
    std::erase_if(choices, [&](const Row& each) {
      return each.status != RowStatus::ok || !has_the_macros_of(row, each);
    });
    if (choices.empty() || choices[0].size.n != row.size.n) {
      fail_usage("@reference {}: it has no launch for {} at size {}; give @size WxH", reference_,
                 series_of(row), format_size(row.size));
    }
    references_.push_back(std::ranges::min(choices, {}, &Row::distance_from_usual));
  }
}

void FilePlan::refuse_if_none_compiles(const std::vector<Row>& rows) const {
  const auto first = std::ranges::find(rows, RowStatus::ok, &Row::status);
  if (first == rows.end()) return;
  const bool all_failed = std::ranges::none_of(rows, [&](const Row& row) {
    return row.status == RowStatus::ok && of(row).code_of(row).error.empty();
  });
  const Compiled& code = of(*first).code_of(*first);
  for (const std::string& line : code.messages)
    log_.write(all_failed ? LogLevel::notice : LogLevel::detail, "nvcc: {}", line);
  if (all_failed)
    fail("{} does not compile{}: {}", request_.subject, of(*first).describe_variant(*first),
         code.error);
}

void FilePlan::compile(std::vector<Row>& rows, const Nvcc& nvcc, unsigned threads) {
  std::vector<std::function<void()>> jobs;
  for (KernelPlan& plan : plans_) {
    for (const auto* list : {&rows, &references_}) {
      for (const Row& row : *list) {
        if (row.status != RowStatus::ok || &of(row) != &plan) continue;
        if (auto job = plan.compilation_of(row, nvcc)) jobs.push_back(std::move(job));
      }
    }
  }
  request_.show_status(fmt::format("compiling {}", counted(jobs.size(), "variant")));
  ThreadPool(threads).for_each(jobs.size(), [&](std::size_t k) { jobs[k](); });
  refuse_if_none_compiles(rows);
}

std::vector<Row> FilePlan::compile(const Nvcc& nvcc, const std::optional<gpu::Properties>& device,
                                   unsigned threads) {
  std::vector<Row> rows;
  const std::vector<Size> sizes = plans_.front().sizes(device);
  for (const Size& size : sizes) {
    auto plan = plans_.begin();
    for (std::size_t k = 0; k < swept_; ++k, ++plan)
      std::ranges::move(plan->rows(size), std::back_inserter(rows));
  }
  if (!reference_.empty()) choose_references(rows);
  compile(rows, nvcc, threads);
  std::erase_if(rows, [&](const Row& row) { return !of(row).is_wanted(row); });
  if (rows.empty()) fail_usage("@where {}: it holds for no row", request_.kernel.where);
  for (Row& row : rows) of(row).complete(row);
  for (Row& reference : references_) {
    of(reference).complete(reference);
    if (reference.status != RowStatus::ok) fail("@reference {}: {}", reference_, reference.reason);
  }

  std::set<std::string> seen;
  for (const auto* list : {&rows, &references_}) {
    for (const Row& row : *list) {
      if (row.status != RowStatus::ok || !seen.insert(row.launch.kernel).second) continue;
      for (const std::string& warning : warn_of_guesses(of(row), row)) log_.warn(warning);
      if (const Row* reference = reference_for(row))
        match_buffers(of(*reference).call_of(*reference, reference->size),
                      of(row).call_of(row, row.size));
    }
  }
  return rows;
}

std::string FilePlan::describe_calls(const std::vector<Row>& rows) const {
  std::vector<std::string> calls;
  for (const KernelPlan& plan : plans_) {
    const auto sound = std::ranges::find_if(
        rows, [&](const Row& row) { return row.status == RowStatus::ok && &of(row) == &plan; });
    if (sound != rows.end()) calls.push_back(plan.describe_call(*sound));
  }
  return join(calls, "; ");
}

}  // namespace cudakit::sweep
