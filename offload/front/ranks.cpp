// The variables of Open MPI, MPICH, MVAPICH and Slurm.
#include "offload/front/ranks.hpp"

#include <array>
#include <charconv>
#include <string_view>

namespace offblas {
namespace {

struct Launcher {
  const char* global;
  const char* local;
  const char* local_count;
};

// An mpirun inside a Slurm job inherits Slurm's variables, which then describe its daemon: Slurm comes last.
constexpr std::array<Launcher, 4> launchers{
    {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
     {"PMI_RANK", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
     {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
     {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}}};

std::optional<int> take_integer(std::string_view& text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text.remove_prefix(end - text.begin());
  return error == std::errc() && number >= 0 ? std::optional(number) : std::nullopt;
}

bool take(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

// A plain number, or Slurm's list for all nodes: "4(x2),3" has two nodes of four tasks, then one of three.
std::optional<int> count_on_node(std::string_view list, long node) {
  while (true) {
    const auto count = take_integer(list);
    node -= take(list, "(x") ? take_integer(list).value_or(1) : 1;
    take(list, ")");
    if (node < 0 || !take(list, ",")) return count;
  }
}

}  // namespace

Ranks read_ranks(const char* (*variable)(const char*)) {
  const auto text = [&](const char* name) {
    const char* value = variable(name);
    return std::string_view(value != nullptr ? value : "");
  };
  const auto number = [&](const char* name) {
    std::string_view digits = text(name);
    return take_integer(digits);
  };
  for (const Launcher& launcher : launchers) {
    const auto local = number(launcher.local);
    const auto count = count_on_node(text(launcher.local_count), number("SLURM_NODEID").value_or(0));
    if (local && count && *local < *count) return {number(launcher.global).value_or(*local), *local, *count};
  }
  return {};
}

}  // namespace offblas
