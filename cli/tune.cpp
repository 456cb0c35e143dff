// `offblas tune`: sharing out the time, running candidates in workers, and keeping the user's file current.
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <deque>

#include "cli/commands.hpp"
#include "cli/search.hpp"
#include "cli/trial.hpp"
#include "core/emulation.hpp"
#include "database/derive.hpp"
#include "database/files.hpp"
#include "host_cache/host_limits.hpp"
#include "host_cache/staging/copy_pool.hpp"

namespace offblas {
namespace {

// A candidate that takes longer than this has hung.
constexpr double patience_seconds = 60;

// Compiling takes far longer than timing, so several workers compile at once.
constexpr int most_workers = 8;

volatile std::sig_atomic_t interrupted = 0;

struct Subject {
  Family family;
  char precision;

  // Products are what users wait for, and have by far the largest space to search.
  double weight() const { return family != Family::gemm ? 1 : precision == 's' || precision == 'd' ? 20 : 8; }
};

class Countdown {
 public:
  explicit Countdown(double budget) : budget_(budget) {}

  double elapsed() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  double left() const { return budget_ - elapsed(); }

  std::string bar() const {
    const double share = std::min(1.0, elapsed() / budget_);
    return fmt::format("[{:<20}] {:3.0f}%", std::string(static_cast<size_t>(share * 20), '#'), share * 100);
  }

  // On a terminal, a line that the next one replaces.
  void show(const std::string& text) const {
    if (isatty(STDOUT_FILENO) != 0) fmt::print("\r\033[K{} {}", bar(), text);
    std::fflush(stdout);
  }

  void keep(const std::string& text) const {
    fmt::print("{}{} {}\n", isatty(STDOUT_FILENO) != 0 ? "\r\033[K" : "", bar(), text);
    std::fflush(stdout);
  }

 private:
  double budget_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Tuner {
 public:
  explicit Tuner(const TuneOptions& options)
      : options_(options), sources_(all_sources()), countdown_(options.seconds) {
    if (options.from_scratch) {
      std::erase_if(sources_, [](const Source& source) {
        return source.users || level_of(source.sheet.device) != Level::global;
      });
    }
    add_worker();
    const Json device = workers_[0].ask({{"do", "describe"}}, patience_seconds);
    if (device.contains("failure")) throw std::runtime_error(device["failure"].get<std::string>());
    sheet_ = parse_sheet(device["sheet"].get<std::string>());
    limits_ = {device["group_size"], device["local_bytes"], device["compute_capability"]};
    has_fp64_ = device["fp64"];
    origin_ = {Origin::Kind::measured, device["driver"], "offblas " OFFBLAS_VERSION, ""};
    // A CPU device needs its processors for the timing.
    while (sheet_.device.type != "cpu" &&
           std::ssize(workers_) < std::min(most_workers, usable_processors() / 2))
      add_worker();
    open_output();
  }

  int run() {
    fmt::print("Tuning {} for {:g} s\n", sheet_.device.name, options_.seconds);
    const std::vector<Subject> subjects = list_subjects();
    double weight_left = 0;
    for (const Subject& subject : subjects) weight_left += subject.weight();
    if (wants("link")) tune_link(countdown_.left() * 4 / (weight_left + 4));
    size_t done = 0;
    for (; done < subjects.size() && interrupted == 0 && (done == 0 || countdown_.left() > 0); ++done) {
      tune_kernel(subjects[done], countdown_.left() * subjects[done].weight() / weight_left);
      weight_left -= subjects[done].weight();
    }
    if (done < subjects.size()) {
      fmt::print("{}: {} of {} kernels keep the parameters they had\n",
                 interrupted != 0 ? "Interrupted" : "Out of time", subjects.size() - done, subjects.size());
    }
    fmt::print("{}\n", saved_ ? "Wrote " + path_.string() : "Nothing was measured, so nothing was written");
    return interrupted != 0 ? 128 + interrupted : saved_ ? 0 : 1;
  }

 private:
  void add_worker() {
    workers_.emplace_back([this] { return open_trials(sources_); });
  }

  void open_output() {
    if (options_.output.empty() && tuning_directory().empty())
      throw std::runtime_error("there is no home directory; give --output");
    path_ = std::filesystem::absolute(
        options_.output.empty() ? tuning_directory() / file_name_for(sheet_.device) : options_.output);
    std::filesystem::create_directories(path_.parent_path());
    if (access(path_.parent_path().c_str(), W_OK) != 0)
      throw std::runtime_error("cannot write to " + path_.parent_path().string());
    if (!std::filesystem::exists(path_)) return;
    try {
      const Sheet earlier = read_sheet(path_);
      if (lower_case(earlier.device.name) != lower_case(sheet_.device.name))
        throw std::runtime_error("it is not for this device");
      overlay(sheet_, earlier);
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("will not replace {}: {}. Mend or move it, or give --output",
                                           path_.string(), error.what()));
    }
  }

  bool wants(std::string_view kernel) const {
    if (!options_.kernels.empty()) return std::ranges::count(options_.kernels, kernel) > 0;
    return kernel != name_of(Family::emulated_gemm) || multiplies_bytes_fast(limits_);
  }

  // The most valuable first, in case time runs out.
  std::vector<Subject> list_subjects() const {
    std::vector<Subject> subjects;
    for (const char precision : std::string_view("dszch")) {
      const bool listed = options_.precisions.empty() ||
                          std::ranges::count(options_.precisions, std::string(1, precision)) > 0;
      if (!listed || (!has_fp64_ && (precision == 'd' || precision == 'z'))) continue;
      for (const std::string_view name : family_names) {
        const Family family = family_named(name);
        if (wants(name) && precisions_of(family).find(precision) != std::string_view::npos)
          subjects.push_back({family, precision});
      }
    }
    std::ranges::stable_sort(subjects, std::greater{}, &Subject::weight);
    return subjects;
  }

  void save(const Sheet& news) {
    overlay(sheet_, news);
    replace_file(path_, format_sheet(sheet_));
    saved_ = true;
  }

  // What is in use now comes first, so the result is never worse. A sibling precision's winner is a good
  // guess.
  std::vector<Tuning> seeds(const Subject& subject) const {
    std::vector<Tuning> list;
    const Database database(sources_, sheet_.device, limits_);
    for (const auto& choice : database.choices(subject.family, subject.precision))
      list.push_back(choice.entry->tuning);
    for (const Entry& entry : sheet_.entries) {
      if (entry.family == subject.family &&
          (!options_.from_scratch || tuned_.contains({entry.family, entry.precision}))) {
        list.insert(list.begin() + (list.empty() ? 0 : 1), entry.tuning);
      }
    }
    return list;
  }

  // Builds a candidate in each worker, then times them one by one. Returns how many there were.
  size_t run_round(const Subject& subject, Search& search, int& failures) {
    std::vector<Tuning> candidates;
    for (Worker& worker : workers_) {
      const auto tuning = search.propose();
      if (!tuning) break;
      worker.send({{"do", "build"},
                   {"sheet", format_sheet({{}, {}, {{subject.family, subject.precision, *tuning, 0, {}}}})}});
      candidates.push_back(*tuning);
    }
    // Once there is a result, a slow compiler may not hold up the end for long.
    const double limit = search.winners().empty() ? patience_seconds
                                                  : std::clamp(countdown_.left(), 1.0, patience_seconds / 4);
    const double deadline = countdown_.elapsed() + limit;
    std::vector<Json> answers;
    for (size_t i = 0; i < candidates.size(); ++i)
      answers.push_back(workers_[i].receive(interrupted != 0 ? 0 : deadline - countdown_.elapsed()));
    for (size_t i = 0; i < candidates.size() && interrupted == 0; ++i) {
      if (!answers[i].contains("failure")) answers[i] = workers_[i].ask({{"do", "time"}}, limit);
      if (!answers[i].contains("failure"))
        search.record({candidates[i], answers[i]["seconds"], answers[i]["rate"]});
      failures += answers[i].contains("failure") ? 1 : 0;
      if (options_.verbose)
        countdown_.keep(fmt::format("  {}: {}", describe(candidates[i]), answers[i].dump()));
    }
    return candidates.size();
  }

  void tune_kernel(const Subject& subject, double seconds) {
    const double end = countdown_.elapsed() + seconds;
    const std::string name = fmt::format("{} {}", name_of(subject.family), subject.precision);
    const char* unit = counts_flops(subject.family) ? "GFLOP/s" : "GB/s";
    Search search(subject.family, subject.precision, limits_, seeds(subject));
    Sheet news;
    size_t tried = 0;
    int failures = 0;
    for (double round_seconds = 0;
         interrupted == 0 && (tried == 0 || countdown_.elapsed() + round_seconds / 2 < end);) {
      countdown_.show(fmt::format("{}: {} tried, best {:.0f} {}", name, tried,
                                  news.entries.empty() ? 0 : news.entries[0].rate / 1e9, unit));
      size_t count = 0;
      round_seconds = seconds_for([&] { count = run_round(subject, search, failures); });
      if (count == 0) break;
      tried += count;
      news.entries.clear();
      for (const auto& winner : search.winners())
        news.entries.push_back({subject.family, subject.precision, winner.tuning, winner.rate, origin_});
      if (!news.entries.empty()) save(news);
    }
    if (news.entries.empty())
      return countdown_.keep(fmt::format("{}: none of {} candidates worked", name, tried));
    tuned_.insert({subject.family, subject.precision});
    countdown_.keep(fmt::format("{}: {:.1f} {} with {} ({} tried, {} failed)", name,
                                news.entries[0].rate / 1e9, unit, describe(news.entries[0].tuning), tried,
                                failures));
  }

  void tune_link(double seconds) {
    const double end = countdown_.elapsed() + seconds;
    const Link current = Database(sources_, sheet_.device, limits_).link();
    const int processors = usable_processors();
    std::vector<std::pair<int, int>> candidates{{current.chunk_kib, current.copy_threads}};
    for (const int threads :
         {std::min(CopyPool::useful_threads(processors), 24), std::min(processors / 2, 8)}) {
      for (const int chunk_kib : {4096, 8192, 2048}) candidates.emplace_back(chunk_kib, threads);
    }
    Sheet news;
    for (const auto& [chunk_kib, threads] : candidates) {
      if (interrupted != 0 || (news.link && countdown_.elapsed() > end)) break;
      countdown_.show("link");
      const Json answer = workers_[0].ask(
          {{"do", "link"}, {"chunk_kib", chunk_kib}, {"copy_threads", threads}}, patience_seconds);
      if (answer.contains("failure") ||
          (news.link && answer["bytes_per_second"] <= news.link->bytes_per_second))
        continue;
      news.link =
          Link{answer["bytes_per_second"], std::round(answer.value("latency_seconds", 0.0) * 1e6) / 1e6,
               chunk_kib, threads, origin_};
      save(news);
    }
    if (!news.link) return countdown_.keep("link: no candidate worked");
    countdown_.keep(fmt::format("link: {:.1f} GB/s and {:.0f} us with chunk_kib={} copy_threads={}",
                                news.link->bytes_per_second / 1e9, news.link->latency_seconds * 1e6,
                                news.link->chunk_kib, news.link->copy_threads));
  }

  const TuneOptions& options_;
  std::vector<Source> sources_;
  Countdown countdown_;
  std::deque<Worker> workers_;
  Limits limits_;
  bool has_fp64_ = false;
  Origin origin_;
  std::filesystem::path path_;
  Sheet sheet_;
  std::set<std::pair<Family, char>> tuned_;
  bool saved_ = false;
};

}  // namespace

int tune(const TuneOptions& options) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP})
    std::signal(number, [](int received) { interrupted = received; });
  return Tuner(options).run();
}

}  // namespace offblas
