#include "cli/options.hpp"
#include "files/output.hpp"
#include "harness/scenario.hpp"

namespace verbcheck::cli {
namespace {

constexpr Option schema_output = output_option(OutputKind::schema);

int schema(const Arguments& arguments) {
  files::write_output(arguments.text(schema_output).value_or("-"), harness::scenario_schema());
  return exit_status::pass;
}

}  // namespace

Command schema_command() {
  return {"schema",
          "Print the JSON Schema of scenario files",
          "With it, an editor completes and checks keys. For those that use yaml-language-server, begin a "
          "scenario with the line `# yaml-language-server: $schema=scenario.schema.json`.",
          {},
          {schema_output},
          {{"verbcheck schema -o scenario.schema.json", "Put it beside your scenarios"}},
          schema};
}

}  // namespace verbcheck::cli
