#pragma once

#include "compiler/binder/from.h"

namespace firn {

/// The sequence of `name.NEXTVAL`, if `expr` is that and there is one.
ObjectPtr FindSequence(const ast::Expr& expr, const Snapshot& catalog, const NameContext& names);

ExprPtr NextValueOf(const Sequence& sequence);

namespace binder {

/// Null unless `name` is a sequence's, followed by NEXTVAL.
ExprPtr BindNextValue(const ast::Name& name, const Environment& environment);

bool IsGetNextValue(const ast::Call& call);
/// GETNEXTVAL, which gives each row of `input` a value. The scope has only that.
FromClause BindGetNextValue(const ast::Call& call, PlanPtr input, const Environment& environment);

}  // namespace binder
}  // namespace firn
