#include "array/operands.hpp"

#include <algorithm>

#include "array/promotion.hpp"
#include "base/errors.hpp"
#include "base/files/store.hpp"
#include "base/text/text.hpp"

namespace cudakit {

Outline common_outline(const std::vector<NamedOutline>& arrays, bool broadcast) {
  Outline common = arrays[0].outline;
  const NamedOutline* model = arrays.data();
  for (const NamedOutline& next : arrays) {
    const Outline& outline = next.outline;
    const std::optional<Shape> stretched = broadcast_shape(common.shape, outline.shape);
    const bool same = may_share_shape(common, outline);
    if (!same && !(broadcast && stretched)) {
      fail("the shapes differ: {} is {} and {} is {}{}", model->name, format_shape(model->outline),
           next.name, format_shape(outline),
           stretched ? phrase("; @broadcast combines them as NumPy does") : "");
    }
    Shape shape = common.open_ended ? outline.shape : common.shape;
    if (!same) shape = stretched.value_or(shape);
    if (shape == outline.shape && model->outline.shape != shape) model = &next;
    common = {promote(common.dtype, outline.dtype), shape, common.open_ended && outline.open_ended,
              same && common.fortran_order && outline.fortran_order};
  }
  if (!is_addressable(common.shape))
    fail("the shapes combine to {}, which is larger than any file", format_shape(common));
  return common;
}

Operands::Operands(Sources sources, bool broadcast, std::uint64_t memory, ThreadPool& pool)
    : pool_(pool),
      sources_(std::move(sources)),
      memory_each_(Store::share_of(memory, sources_.size())) {
  for (std::unique_ptr<Source>& source : sources_) {
    if (source->empty_rows()) tables_.push_back(source->empty_rows());
    // A first length that is still unknown might be the 1 that stretches.
    if (broadcast && source->outline().open_ended)
      source = kept_whole(std::move(source), memory_each_);
  }
  outline_ = outline_of_sources(broadcast);
  require_paired_rows();
  if (!outline_.fortran_order) use_c_order();
  if (broadcast) stretch_to_one_shape();
}

Outline Operands::outline_of_sources(bool broadcast) const {
  std::vector<NamedOutline> arrays;
  arrays.reserve(sources_.size());
  for (const std::unique_ptr<Source>& source : sources_)
    arrays.push_back({source->name(), source->outline()});
  return common_outline(arrays, broadcast);
}

void Operands::stretch_to_one_shape() {
  for (std::unique_ptr<Source>& source : sources_) {
    if (source->outline().shape != outline_.shape)
      source = stretched(kept_whole(std::move(source), memory_each_), outline_.shape);
  }
}

void Operands::use_c_order() {
  constexpr std::size_t slab_bytes = 32 << 20;
  outline_.fortran_order = false;
  for (std::unique_ptr<Source>& source : sources_) {
    if (source->outline().fortran_order)
      source = in_c_order(std::move(source), pool_, slab_bytes / divide_up(sources_.size(), 4));
  }
}

void Operands::measure() {
  std::vector<std::uint64_t> lengths;
  for (const std::unique_ptr<Source>& source : sources_)
    lengths.push_back(source->outline().open_ended ? read_to_the_end(*source)
                                                   : source->outline().size());
  require_same_length(lengths);
  outline_ = outline_.closed(lengths[0]);
}

void Operands::prepare_to_repeat() {
  for (std::unique_ptr<Source>& source : sources_) {
    if (source->is_sequential()) source = recorded(std::move(source), memory_each_);
  }
}

void Operands::rewind() {
  for (const std::unique_ptr<Source>& source : sources_) source->rewind();
  outline_ = outline_of_sources(false);
}

void Operands::require_same_length(std::span<const std::uint64_t> ends) const {
  const auto [shortest, longest] = std::ranges::minmax_element(ends);
  if (*shortest == *longest) return;
  const auto name_at = [&](auto end) {
    return sources_[static_cast<std::size_t>(end - ends.begin())]->name();
  };
  fail("the shapes differ: {} ends after {}, and {} goes on", name_at(shortest),
       counted(*shortest, "value"), name_at(longest));
}

void Operands::require_paired_rows() const {
  const EmptyRows* model = nullptr;
  for (const std::shared_ptr<const EmptyRows>& rows : tables_) {
    if (!rows->are_all_known || rows->all.count == 0) continue;
    if (model == nullptr) model = rows.get();
    const bool both_have_gaps = model->before_the_end.count > 0 && rows->before_the_end.count > 0;
    if (rows->before_the_end != model->before_the_end &&
        (both_have_gaps || rows->all.count == model->all.count)) {
      fail(
          "{} and {} have empty rows in different places, so their values may not pair up; "
          "remove those rows, or write nan in them",
          model->table, rows->table);
    }
    if (model->before_the_end.count == 0) model = rows.get();
  }
}

}  // namespace cudakit
