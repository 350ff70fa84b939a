// How arrays and errors cross between Python and C++.
#pragma once
#include <algorithm>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <damascene/error.hpp>
#include <damascene/view.hpp>

namespace nanobind::detail {

/// Any array that DLPack or the buffer protocol offers, without a copy; `None` is an empty view.
template <class T, std::size_t Rank>
struct type_caster<damascene::View<T, Rank>> {
  using View = damascene::View<T, Rank>;
  NB_TYPE_CASTER(View, const_name("Array"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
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

namespace nb = nanobind;

/// A file's name in a message need not be UTF-8.
inline void raise_as(PyObject* type, const Error& error) {
  PyErr_SetObject(type, nb::steal(PyUnicode_DecodeFSDefault(error.what())).ptr());
}

/// Other errors become `RuntimeError`.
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
