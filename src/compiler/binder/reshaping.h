#pragma once

#include "compiler/binder/from.h"

/// The FROM items that are made of other operators.
namespace firn::binder {

// pivot.cc
Relation BindPivot(const ast::Pivot& pivot, const Environment& environment);
Relation BindUnpivot(const ast::Unpivot& unpivot, const Environment& environment);

// match_recognize.cc
Relation BindMatchRecognize(const ast::Table& match, const Environment& environment);

// sample.cc
FromClause BindSample(const ast::Sample& sample, const Environment& environment);

// asof_join.cc
/// Turns `joined`, a left join on the ON or USING of `syntax`, into the ASOF join.
FromClause MatchNearest(FromClause joined, const ast::Join& syntax, const Environment& environment);

}  // namespace firn::binder
