#include "sweep/subjects/kernel/conventions.hpp"

#include <algorithm>
#include <array>

#include "base/text/text.hpp"

namespace cudakit::sweep {

std::optional<Meaning> meaning_of(std::string_view name) {
  // In the order of the enum.
  constexpr std::array<std::string_view, 10> names{
      "n size count len length num total elements numelements nelements numelems nelems nelem "
      "numel "
      "numitems nitems arraysize datasize vectorsize inputsize totalsize numpixels npixels pixels",
      "width w cols columns numcols ncols numcolumns nx imagewidth imgwidth",
      "height h rows numrows nrows ny imageheight imgheight",
      "depth nz",
      "m k dim",
      "blocksize block blockwidth blockthreads threadsperblock tpb threads numthreads nthreads "
      "bdim",
      "blocksizex blockdimx blockx bdimx threadsx",
      "blocksizey blockdimy blocky bdimy threadsy blockheight blockrows",
      "blocksizez blockdimz blockz bdimz threadsz",
      "tile tilesize tiledim tilewidth"};
  if (name == "BLOCK_DIM") return Meaning::threads;  // In lower case, that is CUDA's own.
  std::string bare = lower_case(name);
  std::erase(bare, '_');
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (std::ranges::count(split(names[k], ' '), bare) > 0) return static_cast<Meaning>(k);
  }
  return std::nullopt;
}

}  // namespace cudakit::sweep
