// Letters are CBOR, which takes a driver's text as it comes.
#include <nlohmann/json.hpp>

#include "driver/remote/protocol.hpp"

namespace offblas {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identity, name, architecture, vendor, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Limits, group_size, local_bytes, compute_capability)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, reported_name, platform, driver, card, identity, limits,
                                   compute_units, megahertz, memory_bytes, largest_buffer, shares_host_memory,
                                   has_fp64, shares_buffers_between_queues, failures_are_sticky,
                                   builds_in_parallel)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Greeting, kind, cause, index, unmatched, device, start_seconds, listed,
                                   times_listed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuiltKernel, name, id, group_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuildResult, kernels, failure)

namespace {

std::string as_cbor(const nlohmann::json& value) {
  std::string text;
  nlohmann::json::to_cbor(value, text);
  return text;
}

}  // namespace

std::string encode(const Greeting& greeting) { return as_cbor(greeting); }
std::string encode(const BuildResult& result) { return as_cbor(result); }
Greeting decode_greeting(std::string_view text) { return nlohmann::json::from_cbor(text); }
BuildResult decode_build_result(std::string_view text) { return nlohmann::json::from_cbor(text); }

}  // namespace offblas
