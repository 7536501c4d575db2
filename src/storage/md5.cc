#include "storage/md5.h"

#include <openssl/evp.h>

#include "base/error.h"
#include "data/binary_encoding.h"

namespace firn {

Md5::Md5() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  FIRN_CHECK(context_ && EVP_DigestInit_ex(context_.get(), EVP_md5(), nullptr) == 1);
}

void Md5::Add(std::string_view bytes) {
  FIRN_CHECK(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
}

std::string Md5::Hex() {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  FIRN_CHECK(EVP_DigestFinal_ex(context_.get(), digest, &size) == 1);
  std::string hex;
  EncodeHex({reinterpret_cast<const char*>(digest), size}, hex, false);
  return hex;
}

}  // namespace firn
