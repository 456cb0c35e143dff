// Once host memory has changed, nothing here may throw, unless the call can put its inputs back.
#include "offload/engine/crew.hpp"

#include "offload/run/halving.hpp"
#include "offload/run/sharing.hpp"
#include "offload/run/tall.hpp"
#include "offload/run/task_run.hpp"

namespace offblas {

size_t Crew::line_up() {
  if (stations_.size() == 1) return 1;
  std::array<std::tuple<int, double, size_t, Station*>, most_devices> all{};
  const auto ranks = std::span(all).first(stations_.size());
  for (size_t at = 0; at < ranks.size(); ++at) {
    Station* station = stations_[at];
    const int load = station->supervisor.session() == nullptr ? INT_MAX : station->callers.load();
    ranks[at] = {load, -station->experience.rates(types_).flops_per_second, at, station};
  }
  std::ranges::sort(ranks);
  std::ranges::transform(ranks, stations_.begin(), [](const auto& rank) { return std::get<Station*>(rank); });
  return std::max<size_t>(1,
                          std::ranges::count(ranks, 0, [](const auto& rank) { return std::get<int>(rank); }));
}

void Crew::at_each_station(size_t count, const std::function<void(size_t)>& work) {
  std::array<std::optional<BackgroundJob>, most_devices> jobs;
  for (size_t at = 1; at < count; ++at) {
    try {
      jobs.at(at) = stations_[at]->agent.post([&work, at] { work(at); });
    } catch (const std::exception&) {
      // With no thread to be had, this one does it.
    }
  }
  for (size_t at = 0; at < count; ++at) {
    if (!jobs.at(at)) work(at);
  }
  for (const auto& job : jobs) {
    if (job) JobThread::await(job->end);
  }
}

void Crew::count_callers(Station& station, int more) {
  station.callers += more;
  if (stations_.size() == 1) return;
  const auto busy = std::ranges::count_if(stations_, [](const Station* each) { return each->callers > 0; });
  for (Station* each : stations_) {
    if (const auto open = each->supervisor.session())
      open->share_the_host(std::max(1, static_cast<int>(busy)));
  }
}

Route Crew::run_at(Station& station, const auto& work, const Cpu& cpu, const Residency& residency,
                   Progress& progress) {
  count_callers(station, 1);
  const Route route = station.executor.execute(work, cpu, residency, progress);
  count_callers(station, -1);
  if (progress.is_emulated) has_emulated_ = true;
  return route;
}

void Crew::run_from(size_t number, size_t others, const Operation& op) {
  const auto hand_on = [&](const Operation& rest) {
    if (others > 0) return run_from((number + 1) % stations_.size(), others - 1, rest);
    if (std::holds_alternative<Stack>(rest))
      return;  // The caller's own thread does all that are open, in the end.
    const std::lock_guard one_at_a_time(cpu_mutex_);
    cpu_.run(cpu_, rest);
  };
  Cpu next{.run = [](const Cpu& cpu,
                     const Operation& rest) { (*static_cast<decltype(&hand_on)>(cpu.context))(rest); },
           .context = &hand_on,
           .gains = cpu_.gains};
  Progress progress;
  if (run_at(*stations_[number], op, next, {}, progress) != Route::device) hand_on(op);
}

Route Crew::run_whole(const Operation& op, const Residency& residency) {
  if (stations_.size() == 1) {
    Progress progress;
    return run_at(*stations_[0], op, cpu_, residency, progress);
  }
  std::array<DeviceRates, most_devices> rates{};
  const size_t idle = line_up();
  for (size_t at = 0; at < idle; ++at) rates.at(at) = stations_[at]->experience.rates(types_);
  const Sharing sharing = share(op, std::span(rates).first(idle));
  const auto run_part = [&](size_t at) { run_from(at, stations_.size() - 1, sharing.parts.at(at)); };
  at_each_station(sharing.count, std::ref(run_part));
  return Route::device;
}

Route Crew::execute(const Operation& op, const Residency& residency, Progress& /*progress*/) {
  const Route route = run_whole(outlined(op), residency);
  if (route == Route::device && std::holds_alternative<Stack>(op)) {
    // The members that the device has declined count towards its time.
    Guest::admit_default_actions();
    cpu_.run(cpu_, op);
  }
  return route;
}

Route Crew::try_the_others(size_t first, const Task& task, Route route, Progress& progress) {
  for (size_t step = 1; step < stations_.size() && route != Route::device && route != Route::special_input;
       ++step)
    route = run_at(*stations_[(first + step) % stations_.size()], task, cpu_, {}, progress = {});
  return route;
}

Route Crew::execute(const Task& task, const Residency& residency, Progress& progress) try {
  const Residency none;
  line_up();
  const Route route = try_the_others(
      0, task, run_at(*stations_[0], task, cpu_, stations_.size() == 1 ? residency : none, progress),
      progress);
  const auto open = stations_[0]->supervisor.session();
  if (route != Route::memory_cap || open == nullptr) return route;

  room_ = open->room();
  try {
    threads_.emplace(open->copy_threads(), 0);
  } catch (const std::exception&) {
    return route;
  }
  may_finish_ = has_strands(task);
  progress = may_finish_ ? Progress{.info = run_in_halves(*this, task)}
                         : Progress{.count = run_by_rows(*this, task)};
  progress.is_complete = true;
  return Route::device;
} catch (const HandedBack& back) {
  progress = {.is_declined = back.reason == Route::special_input};
  return back.reason;
}

bool Crew::fits(const Task& task) const { return offblas::fits(task, room_); }

void Crew::run(const Operation& op) {
  if (const Route route = run_whole(op, {}); route != Route::device) {
    if (!must_finish_) throw HandedBack(route);
    Guest::admit_default_actions();
    cpu_.run(cpu_, op);
  }
  must_finish_ = may_finish_;
}

void Crew::run_one_pass(const Operation& op) {
  if (cpu_.threads <= 1) return run(op);
  must_finish_ = may_finish_;
  Guest::admit_default_actions();
  cpu_.run(cpu_, op);
}

Progress Crew::run(std::span<const Task> tasks, std::uint64_t series) {
  std::array<Progress, most_devices> progress{};
  std::array<Route, most_devices> routes{};
  const auto run_task = [&](size_t at) {
    routes.at(at) = run_at(*stations_[at], tasks[at], cpu_, {.series = series}, progress.at(at));
  };
  line_up();
  at_each_station(tasks.size(), std::ref(run_task));
  for (size_t at = 0; at < tasks.size(); ++at) {
    routes.at(at) = try_the_others(at, tasks[at], routes.at(at), progress.at(at));
    if (routes.at(at) == Route::device) must_finish_ = may_finish_;
  }
  for (size_t at = 0; at < tasks.size(); ++at) {
    Progress& own = progress.at(at);
    if (own.is_complete) continue;
    if (!must_finish_)
      throw HandedBack(routes.at(at) == Route::device ? Route::device_failed : routes.at(at));
    Guest::admit_default_actions();
    own.info = cpu_.finish(cpu_, tasks[at], routes.at(at) == Route::device ? own : Progress{});
  }
  return progress[0];
}

void Crew::on_the_host(Index cols, const std::function<void(Range)>& work) {
  constexpr Index cols_of_a_run = 16;
  const auto some = [&](Index run) {
    work({run * cols_of_a_run, std::min((run + 1) * cols_of_a_run, cols)});
  };
  must_finish_ = may_finish_;
  Guest::admit_default_actions();
  threads_->share(divide_up(cols, cols_of_a_run), std::ref(some));
}

}  // namespace offblas
