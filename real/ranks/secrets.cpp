#include "real/ranks/secrets.hpp"

#include <sodium.h>

#include "real/ranks/wire.hpp"

namespace verbcheck::real {
namespace {

void start_sodium() {
  if (sodium_init() < 0) throw EnvironmentError("cannot start libsodium");
}

const unsigned char* raw(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

Digest mac_of(std::string_view token, std::string_view text) {
  static_assert(sizeof(Digest) == crypto_auth_BYTES);
  static_assert(sizeof(Digest) == crypto_auth_KEYBYTES);
  Digest mac;
  crypto_auth(mac.data(), raw(text), text.size(), digest_of(token).data());
  return mac;
}

}  // namespace

Digest random_nonce() {
  start_sodium();
  Digest nonce;
  randombytes_buf(nonce.data(), nonce.size());
  return nonce;
}

std::string random_token() {
  const Digest bytes = random_nonce();
  char text[2 * sizeof bytes + 1];
  return sodium_bin2hex(text, sizeof text, bytes.data(), bytes.size());
}

Digest digest_of(std::string_view text) {
  start_sodium();
  Digest digest;
  crypto_generichash(digest.data(), digest.size(), raw(text), text.size(), nullptr, 0);
  return digest;
}

Digest guest_mac(std::string_view token, const msg::Challenge& challenge, msg::Proof proof) {
  proof.mac = {};
  return mac_of(token, "guest" + encode_frame({.message = challenge}) + encode_frame({.message = proof}));
}

Digest host_mac(std::string_view token, const msg::Proof& proof) {
  return mac_of(token, "host" + encode_frame({.message = proof}));
}

bool same_mac(const Digest& a, const Digest& b) { return sodium_memcmp(a.data(), b.data(), a.size()) == 0; }

}  // namespace verbcheck::real
