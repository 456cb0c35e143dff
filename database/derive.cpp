// A class of devices gets the parameters that most of its measured members chose.
#include "database/derive.hpp"

#include <algorithm>
#include <set>

#include "database/database.hpp"

namespace offblas {
namespace {

auto slot_of(const Entry& entry) { return std::tuple(entry.family, entry.precision, entry.tuning.variant); }

bool is_measured(const Origin& origin) { return origin.kind == Origin::Kind::measured; }

Origin derived_from(const std::set<std::string>& names) {
  Origin origin{Origin::Kind::derived, "", "", ""};
  for (const std::string& name : names) origin.basis += (origin.basis.empty() ? "" : "; ") + name;
  return origin;
}

// Rates are left out: they are facts about one device, and would be guesses about another.
Sheet consensus(const std::vector<const Sheet*>& members, bool portable_only) {
  struct Support {
    std::set<std::string> devices;
    double rate = 0;
  };
  std::map<std::tuple<Family, char, std::string>, std::map<Tuning, Support>> votes;
  for (const Sheet* member : members) {
    for (const Entry& entry : member->entries) {
      if (!is_measured(entry.origin) || (portable_only && entry.tuning.variant != "portable")) continue;
      Support& support = votes[slot_of(entry)][entry.tuning];
      support.devices.insert(member->device.name);
      support.rate = std::max(support.rate, entry.rate);
    }
  }
  Sheet sheet;
  for (const auto& [slot, candidates] : votes) {
    const auto& [tuning, support] = *std::ranges::max_element(candidates, {}, [](const auto& candidate) {
      return std::pair(candidate.second.devices.size(), candidate.second.rate);
    });
    sheet.entries.push_back(
        {std::get<0>(slot), std::get<1>(slot), tuning, support.rate, derived_from(support.devices)});
  }
  std::ranges::stable_sort(sheet.entries, std::greater{}, &Entry::rate);  // The faster variant is preferred.
  for (Entry& entry : sheet.entries) entry.rate = 0;
  return sheet;
}

}  // namespace

void overlay(Sheet& sheet, const Sheet& news) {
  if (news.link) sheet.link = news.link;
  std::erase_if(sheet.entries, [&](const Entry& old) {
    return std::ranges::count(news.entries, slot_of(old), slot_of) > 0;
  });
  // What is new is preferred, unless it is portable and an older entry uses the vendor's instructions.
  const auto is_special = [](const Entry& entry) { return entry.tuning.variant != "portable"; };
  const auto portable = std::stable_partition(sheet.entries.begin(), sheet.entries.end(), is_special);
  sheet.entries.insert(portable, news.entries.begin(), news.entries.end());
  std::ranges::stable_sort(sheet.entries, {}, [](const Entry& entry) {
    return std::pair(entry.family, precisions.find(entry.precision));
  });
}

void derive_defaults(std::vector<Sheet>& sheets) {
  const std::vector<Sheet> given = sheets;
  std::vector<std::pair<Identity, std::vector<const Sheet*>>> classes;
  const auto enrol = [&](const Identity& pattern, const Sheet& member) {
    auto found = std::ranges::find(classes, pattern, [](const auto& each) { return each.first; });
    if (found == classes.end()) found = classes.insert(found, {pattern, {}});
    found->second.push_back(&member);
  };
  for (const Sheet& sheet : given) {
    const Identity& device = sheet.device;
    if (level_of(device) != Level::device) continue;
    if (!device.architecture.empty()) enrol({.architecture = device.architecture}, sheet);
    if (!device.vendor.empty()) enrol({.vendor = device.vendor, .type = device.type}, sheet);
  }
  for (const auto& [pattern, members] : classes) {
    // A vendor's own instructions differ in speed too much from one architecture to the next.
    const Sheet derived = consensus(members, level_of(pattern) == Level::vendor);
    if (derived.entries.empty()) continue;
    auto target = std::ranges::find(sheets, pattern, &Sheet::device);
    if (target == sheets.end()) target = sheets.insert(target, {pattern, {}, {}});
    overlay(*target, derived);
  }
}

}  // namespace offblas
