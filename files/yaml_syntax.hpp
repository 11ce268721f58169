// Mistakes that yaml-cpp accepts, or reports in its own terms. Each check throws InputError.
#pragma once

#include "files/yaml_data.hpp"

namespace verbcheck::files {

void refuse_control_characters(const YamlSource& source);

// If the line of `offset` is indented with a tab.
void refuse_tab(const YamlSource& source, std::size_t offset);

// If the scalar at `offset` opens a quote that never closes.
void refuse_open_quote(const YamlSource& source, std::size_t offset);

// If the plain scalar `text`, in brackets or braces, was cut at the comma of a call such as min(a, b).
void refuse_split_call(const YamlSource& source, std::size_t offset, std::string_view text);

// Where a value begins, after its anchor and its tag. Only YAML's own tags, such as !!str, are let through.
std::size_t skip_properties(const YamlSource& source, std::size_t offset);

// Says what yaml-cpp's `message` means. `open_bracket` is the innermost one that is not yet closed.
[[noreturn]] void explain_syntax_error(const YamlSource& source, std::size_t offset,
                                       const std::string& message, std::optional<std::size_t> open_bracket);

}  // namespace verbcheck::files
