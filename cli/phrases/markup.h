#pragma once

#include <string>
#include <string_view>

namespace netplay {

/// Safe between the tags, and in the quoted attributes, of XML and HTML. Very long text is cut, to bound a page.
std::string markup_text(std::string_view text);

}  // namespace netplay
