#include "base/files/spool.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "base/errors.hpp"
#include "base/files/output_file.hpp"
#include "base/files/temporaries.hpp"

namespace cudakit {

Spool::Spool() : name_(fmt::format("a temporary file in {} ($TMPDIR)", temporary_root())) {
  std::string path = temporary_root() + "/cudakit-XXXXXX";
  file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!file_) fail_system(name_, "create");
  unlink(path.c_str());
}

void Spool::write(Bytes bytes) {
  write_all(file_.get(), bytes, name_);
}

InputFile Spool::read_back(const std::string& name) && {
  lseek(file_.get(), 0, SEEK_SET);
  return {name, std::move(file_)};
}

}  // namespace cudakit
