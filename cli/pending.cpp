// Stand-ins until each backend is wired in.
#include "verbcheck/cli/backend.hpp"

namespace verbcheck::cli {

// ---- Real verbs

Options verbs_options() { return {}; }
DeviceTraits verbs_device(const Arguments&, const DeviceTraits&) {
  throw EnvironmentError("this build has no verbs");
}
std::vector<Remark> verbs_refusals(const Layout&, const DeviceTraits&) { return {}; }
BackendRun run_verbs(const RunRequest&) { throw EnvironmentError("this build has no verbs"); }

}  // namespace verbcheck::cli
