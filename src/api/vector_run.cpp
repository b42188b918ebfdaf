#include "api/vector_run.hpp"

#include "base/text/phrase.hpp"
#include "base/threads/stage.hpp"

namespace cudakit {

VectorRun::VectorRun(Run& run, const VectorInput& input)
    : run_(run), input_(input), operands_(timed("read", run.report().timing_ms.read, [&] {
        return Operands(run.operation(), input, run.pool(), run.log());
      })) {
  if (run.options().dry_run) operands_.measure();
}

void VectorRun::describe(const Outline& outline) {
  if (outline.open_ended) return;
  run_.report().vector = {outline.size(), name_of(outline.dtype), outline.shape, input_.paths};
}

void VectorRun::plan(gpu::Problem problem, const std::function<bool(const gpu::Gpu&)>& fits) {
  const Options& options = run_.options();
  outline_ = operands_.outline();
  outline_.dtype = problem.dtype;
  describe(outline_);
  const std::uint64_t n = outline_.open_ended ? UINT64_MAX : outline_.size();
  run_.choose_device(input_.generated ? Preference{true, phrase("@n was given")}
                                      : preference_in_memory(
                                            outline_.open_ended ? n : n * problem.element_bytes()));

  const gpu::Gpu* gpu = run_.gpu();
  const bool wants_streams = options.chunk_bytes != 0 || !stream_options(options).empty();
  const bool whole =
      input_.generated && !wants_streams && !input_.skip_nan && (gpu == nullptr || fits(*gpu));
  resident_ = whole && gpu != nullptr;
  const unsigned threads = run_.pool().threads();
  plan_ = plan_stream(outline_, gpu != nullptr && !whole, threads, options);

  // What a GPU would launch, even if there is none.
  problem.elements = whole ? n
                           : std::min<std::uint64_t>(
                                 n, plan_stream(outline_, true, threads, options).chunk_elements);
  run_.plan(problem);
  if (auto& launch = run_.report().launch; launch && n > 0)
    launch->count *= divide_up(n, problem.elements);
}

std::uint64_t VectorRun::stream(ChunkSteps steps) {
  steps.reads_operands = !resident_;
  const std::uint64_t n =
      stream_chunks(operands_, outline_.dtype, plan_, resident_ ? nullptr : run_.gpu(), steps,
                    run_.options(), run_.log(), run_.report());
  describe(outline_.closed(n));
  return n;
}

}  // namespace cudakit
