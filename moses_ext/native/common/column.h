// A read-mostly array that either owns its values or views a (memory-mapped) numpy array.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

template <class T>
class Column {
 public:
  Column() = default;
  Column(std::vector<T> values) : owned_(std::move(values)), view_(owned_) {}
  Column(std::span<const T> view, std::shared_ptr<void> keeper) : view_(view), keeper_(std::move(keeper)) {}
  Column(Column&&) = default;
  Column& operator=(Column&&) = default;

  const T& operator[](size_t i) const { return view_[i]; }
  const T* data() const { return view_.data(); }
  const T* begin() const { return view_.data(); }
  const T* end() const { return view_.data() + view_.size(); }
  size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }
  std::span<const T> slice(size_t first, size_t last) const { return view_.subspan(first, last - first); }

  void push_back(T value) {
    owned_.push_back(value);
    view_ = owned_;
  }
  void append(std::span<const T> values) {
    owned_.insert(owned_.end(), values.begin(), values.end());
    view_ = owned_;
  }

 private:
  std::vector<T> owned_;
  std::span<const T> view_;
  std::shared_ptr<void> keeper_;
};
