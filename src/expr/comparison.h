#pragma once

#include <memory>
#include <vector>

#include "expr/scalar_function.h"

/// The kernels behind ExprKind::kCompare and kIn. They take arguments as KernelInput::kValuesAndNulls does,
/// except that kSame and kDistinct see to their own NULLs.
namespace firn {

std::unique_ptr<Kernel> MakeCompareKernel(CompareOp op);
std::unique_ptr<Kernel> MakeInKernel(std::shared_ptr<const std::vector<Value>> list);

}  // namespace firn
