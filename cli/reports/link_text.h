#pragma once

#include "cli/formats/render.h"

namespace netplay {

/// A result of kind `link`, `fit` or `proxy`, as text or JSON.
std::string render_link_result(const Json& result, Format format, const TextStyle& style);

}  // namespace netplay
