#pragma once

#include "protocol/http.h"

namespace firn {

/// The bytes of `plain`, in gzip format. Equal input gives equal output.
BodyReader Gzip(BodyReader plain);

/// The bytes that `zipped` stands for. Reading throws HttpError 400 if it is not whole, valid gzip.
BodyReader Gunzip(BodyReader zipped);

}  // namespace firn
