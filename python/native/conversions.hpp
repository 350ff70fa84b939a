// These helpers convert arrays and errors between Python and C++.
#pragma once
#include <algorithm>
#include <string>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <damascene/array.hpp>

#include "long_work.hpp"

namespace nanobind::detail {

/// This caster views any DLPack or buffer-protocol array without a copy. `None` is an empty view.
template <class T, std::size_t Rank>
struct type_caster<damascene::View<T, Rank>> {
  using View = damascene::View<T, Rank>;
  NB_TYPE_CASTER(View, const_name("Array"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value = {};
    if (source.is_none()) return true;
    if (!try_cast(source, array, false)) return false;
    damascene::Shape<Rank> sizes{};
    damascene::Shape<Rank> strides{};
    std::copy_n(array.shape_ptr(), Rank, sizes.begin());
    std::copy_n(array.stride_ptr(), Rank, strides.begin());
    const bool is_on_host = array.device_type() == device::cpu::value;
    value = {array.data(), sizes, strides,
             is_on_host ? damascene::Memory::host : damascene::Memory::device};
    return true;
  }

  ndarray<T, ndim<Rank>> array;
};

}  // namespace nanobind::detail

namespace damascene::python {

/// Decodes text as Python decodes paths, since a file name in it need not be UTF-8.
inline nb::object text_of(const std::string& text) {
  return nb::steal(PyUnicode_DecodeFSDefault(text.c_str()));
}

inline nb::list texts_of(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(text_of(text));
  return list;
}

/// Hands an array in host memory over to NumPy, without a copy.
template <class T, std::size_t Rank>
nb::ndarray<nb::numpy, T> to_numpy(Array<T, Rank> array) {
  std::array<std::size_t, Rank> shape{};
  std::ranges::copy(array.shape(), shape.begin());
  T* elements = array.data();
  const nb::capsule owner(new Array<T, Rank>(std::move(array)),
                          [](void* owned) noexcept { delete static_cast<Array<T, Rank>*>(owned); });
  return {elements, Rank, shape.data(), owner};
}

inline void raise_as(PyObject* type, const Error& error) {
  PyErr_SetObject(type, text_of(error.what()).ptr());
}

/// Maps the library's errors to Python's exceptions. Those not listed become `RuntimeError`.
inline void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InvalidArgument& error) {
      raise_as(PyExc_ValueError, error);
    } catch (const OutOfMemory& error) {
      raise_as(PyExc_MemoryError, error);
    } catch (const FileError& error) {
      raise_as(PyExc_OSError, error);
    }
  });
}

}  // namespace damascene::python
