// Proving a token without sending it.
#pragma once

#include <string>
#include <string_view>

#include "real/ranks/messages.hpp"

namespace verbcheck::real {

Digest random_nonce();
std::string random_token();
Digest digest_of(std::string_view text);

// Each binds the whole exchange, so that neither can be replayed or passed off as the other.
Digest guest_mac(std::string_view token, const msg::Challenge& challenge, msg::Proof proof);
Digest host_mac(std::string_view token, const msg::Proof& proof);

// In constant time.
bool same_mac(const Digest& a, const Digest& b);

}  // namespace verbcheck::real
