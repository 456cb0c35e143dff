// What a worker gets ready before its program asks for it.
#pragma once

#include <future>

#include "database/database.hpp"
#include "driver/remote/server.hpp"

namespace offblas {

struct Supplies {
  std::vector<Source> sources;
  Server::Rings rings;
};

// Filling the rings takes nearly as long as making a context, so another thread does it meanwhile.
std::future<Supplies> gather_supplies(const DeviceInfo& device, int ranks);

// Pins the rings. A spare also starts a thread that loads from the cache the kernels of real numbers.
void warm_up(OpenclDriver& driver, Server& server, const Board& board, std::future<Supplies> supplies);

bool is_warming_up();

}  // namespace offblas
