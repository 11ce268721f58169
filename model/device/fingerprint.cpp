#include "model/device/fingerprint.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace verbcheck::model {

StateHash Fingerprint::hash() const {
  const XXH128_hash_t hash = XXH3_128bits(words_.data(), used_ * sizeof(std::uint64_t));
  return {hash.low64, hash.high64};
}

}  // namespace verbcheck::model
