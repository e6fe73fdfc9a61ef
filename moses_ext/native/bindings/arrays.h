// Arrays cross between numpy and C++ without being copied.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "common/numbered_text.h"

namespace nb = nanobind;
using namespace nb::literals;
using ReleaseGil = nb::call_guard<nb::gil_scoped_release>;

template <class Scalar>
using Array = nb::ndarray<const Scalar, nb::c_contig, nb::device::cpu>;

template <class Scalar>
std::span<const Scalar> view(const Array<Scalar>& array) {
  return {array.data(), array.size()};
}

// `T` is `Scalar`, or a struct that a row of scalars stands for.
template <class T, class Scalar = T>
Column<T> to_column(nb::handle object) {
  auto array = std::make_shared<Array<Scalar>>(nb::cast<Array<Scalar>>(object, false));
  return {{reinterpret_cast<const T*>(array->data()), array->nbytes() / sizeof(T)}, array};
}

// From Python's class of the same name.
inline NumberedText to_text(nb::handle text) {
  nb::object words = text.attr("words");
  return {to_column<int32_t>(text.attr("tokens")), to_column<int64_t>(text.attr("starts")), nb::len(words)};
}

// A read-only array over `values`, which `owner` keeps alive.
template <class Scalar, class Values, class Owner>
nb::object lend(const Values& values, std::shared_ptr<Owner> owner) {
  nb::capsule keeper(new std::shared_ptr<Owner>(std::move(owner)),
                     [](void* held) noexcept { delete static_cast<std::shared_ptr<Owner>*>(held); });
  size_t size = values.size() * sizeof(*values.data()) / sizeof(Scalar);
  return nb::cast(nb::ndarray<nb::numpy, const Scalar>(reinterpret_cast<const Scalar*>(values.data()), {size}, keeper));
}

template <class T, class Scalar = T>
nb::object to_numpy(std::vector<T> values) {
  auto owned = std::make_shared<std::vector<T>>(std::move(values));
  return lend<Scalar>(*owned, owned);
}

template <class Function>
auto without_gil(Function function) {
  nb::gil_scoped_release released;
  return function();
}

inline nb::bytes to_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

void bind_alignment(nb::module_& module);
void bind_language_models(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_index(nb::module_& module);
void bind_search(nb::module_& module);
void bind_features(nb::module_& module);
void bind_examples(nb::module_& module);
void bind_neural(nb::module_& module);
