#pragma once

#include <optional>
#include <string>
#include <utility>

namespace gpuready {

struct Error {
  std::string message;  // A whole cause, fit to show: "/etc/x: Permission denied (EACCES)".
  int code = 0;         // errno, where the system gave one.

  // The thing is not there, which is a fact. Any other error leaves it unknown.
  [[nodiscard]] bool absent() const;
};

// "EACCES" for 13.
std::string errno_name(int code);
// The error of a failed system call on `subject`.
Error system_error(const std::string& subject, int code);

struct Done {};

// A value, or why there is none.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return value_.has_value(); }
  T& operator*() { return value_.value(); }
  const T& operator*() const { return value_.value(); }
  T* operator->() { return &value_.value(); }
  const T* operator->() const { return &value_.value(); }
  [[nodiscard]] T value_or(T fallback) const& { return value_.value_or(std::move(fallback)); }
  [[nodiscard]] T value_or(T fallback) && { return std::move(value_).value_or(std::move(fallback)); }
  [[nodiscard]] const Error& error() const { return error_; }
  [[nodiscard]] Result<Done> status() const { return value_ ? Result<Done>(Done{}) : error_; }

 private:
  std::optional<T> value_;
  Error error_;
};

using Status = Result<Done>;

}  // namespace gpuready
