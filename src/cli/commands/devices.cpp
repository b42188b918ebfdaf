#include <algorithm>

#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "report/json.hpp"
#include "report/text.hpp"

namespace cudakit::cli {

int run_devices(Request& request, Logger& logger) {
  const gpu::Census census = gpu::take_census();
  std::vector<gpu::Properties> gpus(static_cast<std::size_t>(census.count));
  std::ranges::generate(gpus, [index = 0]() mutable { return gpu::properties_of(index++); });
  request.json ? print(to_json(census, gpus, logger.warnings()))
               : print(describe_devices(census, gpus));
  return 0;
}

}  // namespace cudakit::cli
