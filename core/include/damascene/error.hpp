#pragma once
#include <stdexcept>

namespace damascene {

/// The library's exceptions derive from `Error`. Messages name the stage or file, and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A shape, an option or a value is not what the call accepts.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// The host or the GPU cannot give the memory that the call needs.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The problem does not fit a fixed limit of the GPU. Nothing was launched.
class DeviceLimit : public Error {
 public:
  using Error::Error;
};

/// CUDA is unusable, or a call or a kernel failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read, understood or written.
class FileError : public Error {
 public:
  using Error::Error;
};

}  // namespace damascene
