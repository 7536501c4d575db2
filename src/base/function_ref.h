#pragma once

#include <type_traits>
#include <utility>

namespace firn {

template <class Signature>
class FunctionRef;

/// A borrowed callable, for parameters: no allocation, and far cheaper to compile than std::function.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
    requires(!std::is_same_v<std::remove_cvref_t<F>, FunctionRef> &&
             std::is_invocable_r_v<Result, F&, Args...>)
  FunctionRef(F&& callable)
      : target_(const_cast<std::remove_cvref_t<F>*>(&callable)),
        call_([](void* target, Args... args) -> Result {
          return (*static_cast<std::remove_reference_t<F>*>(target))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(target_, std::forward<Args>(args)...); }

 private:
  void* target_;
  Result (*call_)(void*, Args...);
};

}  // namespace firn
