#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace firn {

/// The digest that LIST shows for a staged file.
class Md5 {
 public:
  Md5();

  void Add(std::string_view bytes);
  /// Call it once.
  std::string Hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace firn
