// Amounts as spreadsheets export them: $5, -$5, $-5, ($5), $ (5), 5 €, (5), and "$ -" for nothing.
#pragma once

#include <string_view>

namespace cudakit::text {

struct Amount {
  std::string_view number;      ///< Still to be checked.
  std::string_view currency{};  ///< In the file's own bytes.
  bool bracketed = false;
  char sign = '\0';  ///< One that stood before the currency.
};

/// Of a cell with neither currency nor brackets, `number` is all of it.
Amount amount_in(std::string_view cell);

}  // namespace cudakit::text
