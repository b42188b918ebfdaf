#include <algorithm>

#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "report/json.hpp"
#include "report/text.hpp"

namespace cudakit::cli {

int run_devices(Request& request, Logger& logger) {
  const gpu::DriverInfo driver = gpu::query_driver();
  std::vector<gpu::Properties> gpus(static_cast<std::size_t>(driver.count));
  std::ranges::generate(gpus, [index = 0]() mutable { return gpu::properties_of(index++); });
  request.json ? print(to_json(driver, gpus, logger.warnings()))
               : print(describe_devices(driver, gpus));
  return 0;
}

}  // namespace cudakit::cli
