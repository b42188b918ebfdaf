// What lets a rung say `c[i] = apply<Op>(a[i], b[i])` for every type. apply() only notes its two
// numbers. The assignment knows the index and the settings, so it does the arithmetic, and
// saturates or reports an integer that overflows. For floats, the compiler leaves two loads, an add
// and a store.
#pragma once

#include "launchers.cuh"

namespace cudakit::kernels {

/// An element of an input.
template <class T>
struct Number {
  T value;
};

template <ElementOp Op, class T>
struct Expression {
  T left;
  T right;

  /// As the result's element `i`. Of those that overflow, the lowest index is kept; looking first
  /// spares the atomic when a great many do.
  __device__ T evaluate(const ElementwiseSettings& settings, std::size_t i) const {
    const Outcome<T> outcome = combine<Op>(left, right, settings.saturate);
    if (outcome.overflowed) {
      const unsigned long long index = settings.first_index + i;
      if (settings.first_overflow != nullptr && index < *settings.first_overflow)
        atomicMin(settings.first_overflow, index);
    }
    return outcome.value;
  }
};

template <ElementOp Op, class T>
__device__ Expression<Op, T> apply(Number<T> a, Number<T> b) {
  return {a.value, b.value};
}

/// The second operand: an array, or a scalar that is the same at every index.
template <ElementOp Op, class T>
struct Second {
  const Number<T>* array;
  Number<T> scalar;

  __device__ Number<T> operator[](std::size_t i) const {
    return reads_two_arrays<Op> ? array[i] : scalar;
  }
};

template <class T>
struct Results {
  T* array;
  ElementwiseSettings settings;

  struct Element {
    const Results& of;
    std::size_t i;

    template <ElementOp Op>
    __device__ void operator=(Expression<Op, T> expression) const {
      of.array[i] = expression.evaluate(of.settings, i);
    }
  };

  __device__ Element operator[](std::size_t i) const { return {*this, i}; }
};

}  // namespace cudakit::kernels
