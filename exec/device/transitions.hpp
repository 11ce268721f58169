// The attributes of ibv_modify_qp: which of them each change of state takes, and what they mean to the device
// model.
#pragma once

#include "exec/wire/calls.hpp"
#include "model/device/queues.hpp"

namespace verbcheck::exec {

std::string_view name_of(ibv_qp_state state);

// The attributes after the change. Throws CallRefused where the kernel would refuse it.
ibv_qp_attr modified(ibv_qp_attr attributes, const call::ModifyQp& change, Service service,
                     const Limits& limits, const Port& port);

// `spec`, with what the attributes say of retries, their timers and READs.
QpSpec tuned(QpSpec spec, const ibv_qp_attr& attributes);
// SRD takes only rnr_retry. Its timers and its limits on READs are the device's own.
QpSpec tuned_for_srd(QpSpec spec, const call::ModifyQp& change);

// `terms`, with what a change that `modified` has accepted says of them.
model::Terms changed(model::Terms terms, const call::ModifyQp& change);

Rights rights_in(unsigned access);

}  // namespace verbcheck::exec
