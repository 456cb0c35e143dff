// Factoring a panel of LU or QR column by column.
#pragma once

#include "core/lapack/algorithm.hpp"

namespace offblas {

// A way to factor the panels of so many rows. Work-groups hold whole columns if they can, and otherwise share
// out the rows.
class PanelMethod {
 public:
  enum class Kind : std::uint8_t { lu, qr };

  PanelMethod(Context& context, Kind kind, Element element, Index rows);

  Index most_cols() const { return most_cols_; }

  // It begins at element (`first`, `first`) of its matrix, and its list at element `first` of the whole.
  void factor(const View& panel, const View& list, Index first) const;

 private:
  void factor_by_columns(const View& panel, const View& list, Index first) const;
  void factor_by_rows(const View& panel, const View& list, Index first) const;

  Context& context_;
  Kind kind_;
  Kernels* kernels_ = nullptr;
  Index most_cols_ = 0;
};

}  // namespace offblas
