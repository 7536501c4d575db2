#pragma once

#include "base/clock.h"
#include "base/uuid.h"
#include "catalog/record_store.h"

namespace firn {

/// Lets one of an account's servers do upkeep at a time. That only saves work: two at once are safe.
class Turn {
 public:
  /// `clock` must outlive this.
  Turn(RecordStore records, const Clock& clock) : records_(std::move(records)), clock_(clock) {}

  /// Takes the turn, or extends it, unless another server has it. One that falls silent soon loses it.
  bool Take();
  void Release();

 private:
  const RecordStore records_;
  const Clock& clock_;
  const Uuid server_ = Uuid::Random();
  bool held_ = false;
};

}  // namespace firn
