// What `exec` has found, with the calls that it points to, as text and as JSON.
#pragma once

#include "exec/device/findings.hpp"
#include "files/json.hpp"

namespace verbcheck::cli {

std::string witnesses_text(const exec::Finding& finding, std::string_view indent);

// Its place is that of the first call.
files::Json finding_json(const exec::Finding& finding);
// The same, with how often it happened.
files::Json note_json(const exec::Finding& finding);

}  // namespace verbcheck::cli
