// Tuning files, and the order in which they are looked up.
#include "database/database.hpp"

#include <gmock/gmock.h>

#include "database/derive.hpp"

namespace offblas {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Limits roomy{1024, 49152, 90};

Entry axpy(char precision, int group_size, Origin::Kind kind = Origin::Kind::reasoned, double rate = 0) {
  return {Family::axpy,
          precision,
          {"portable", {{"group_size", group_size}, {"vector_width", 1}}},
          rate,
          {kind, "", "", ""}};
}

std::vector<int> group_sizes(const Database& database, char precision) {
  std::vector<int> sizes;
  for (const auto& choice : database.choices(Family::axpy, precision))
    sizes.push_back(choice.entry->tuning["group_size"]);
  return sizes;
}

TEST(Names, VendorsHaveOneSpelling) {
  EXPECT_EQ(vendor_name("Intel(R) Corporation"), "Intel");
  EXPECT_EQ(vendor_name("GenuineIntel"), "Intel");
  EXPECT_EQ(vendor_name("Advanced Micro Devices, Inc."), "AMD");
  EXPECT_EQ(vendor_name("AuthenticAMD"), "AMD");
  EXPECT_EQ(vendor_name("NVIDIA Corporation"), "NVIDIA");
  EXPECT_EQ(vendor_name(" Another "), "Another");
}

TEST(Names, DevicesLoseTheirDriverNoise) {
  EXPECT_EQ(device_name("gfx906:sramecc+:xnack-"), "gfx906");
  EXPECT_EQ(device_name("AMD Radeon RX 580 Series (polaris10, LLVM 15.0.6, DRM 3.49, 6.1.0)"),
            "AMD Radeon RX 580 Series");
  EXPECT_EQ(device_name("pthread-skylake-avx512-Intel(R) Core(TM) i9-7900X"), "Intel(R) Core(TM) i9-7900X");
  EXPECT_EQ(device_name("NVIDIA H100 80GB HBM3 "), "NVIDIA H100 80GB HBM3");
}

TEST(Names, AmdDevicesHaveAnArchitecture) {
  EXPECT_EQ(amd_architecture("Ellesmere"), "gcn");
  EXPECT_EQ(amd_architecture("gfx906:sramecc+:xnack-"), "gcn");
  EXPECT_EQ(amd_architecture("gfx90a"), "cdna");
  EXPECT_EQ(amd_architecture("gfx1100"), "rdna");
}

TEST(Lookup, GoesFromTheUsersFileToTheGlobalDefaultForEachPrecisionAndPastWhatDoesNotFit) {
  const Identity card{"Card", "arch", "NVIDIA", "gpu"};
  const std::vector<Source> sources{{{{}, {}, {axpy('s', 1), axpy('d', 1)}}},
                                    {{{.type = "gpu"}, {}, {axpy('s', 8)}}},
                                    {{{.vendor = "NVIDIA", .type = "gpu"}, {}, {axpy('s', 16)}}},
                                    {{{.vendor = "AMD", .type = "gpu"}, {}, {axpy('s', 512)}}},
                                    {{{.architecture = "arch"}, {}, {axpy('s', 32), axpy('d', 32)}}},
                                    {{card, {}, {axpy('s', 64)}}},
                                    {{{.name = "Other card"}, {}, {axpy('s', 512)}}, "", true},
                                    {{{}, {}, {axpy('s', 128)}}, "", true}};
  EXPECT_THAT(group_sizes(Database(sources, card, roomy), 's'), ElementsAre(128, 64, 32, 16, 8, 1));
  EXPECT_THAT(group_sizes(Database(sources, card, roomy), 'd'), ElementsAre(32, 1));
  EXPECT_THAT(group_sizes(Database(sources, card, {16, 49152, 0}), 's'), ElementsAre(16, 8, 1));
}

TEST(Shipped, AnUnknownSmallDeviceHasEveryFamilyInEveryPrecision) {
  const Database database(shipped_sources(), {"New", "", "Newcomer", "gpu"}, {64, 16384, 0});
  EXPECT_GT(database.link().bytes_per_second, 0);
  for (const auto name : family_names) {
    for (const char precision : precisions_of(family_named(name)))
      EXPECT_FALSE(database.choices(family_named(name), precision).empty()) << name;
  }
}

TEST(Shipped, OnlyDevicesWithFp64MatrixUnitsUseThemForDgemm) {
  const auto variant = [](int capability) {
    const Identity card{"Card", "sm_" + std::to_string(capability), "NVIDIA", "gpu"};
    return Database(shipped_sources(), card, {1024, 49152, capability})
        .choices(Family::gemm, 'd')
        .at(0)
        .entry->tuning.variant;
  };
  EXPECT_EQ(variant(80), "mma");
  EXPECT_EQ(variant(90), "mma");
  EXPECT_EQ(variant(86), "portable");
  EXPECT_EQ(variant(61), "portable");
}

TEST(Shipped, EntriesSayWhereTheyCameFromAndOnlyMeasurementsHaveRates) {
  for (const Source& source : shipped_sources()) {
    EXPECT_EQ(parse_sheet(format_sheet(source.sheet)), source.sheet) << source.file;
    for (const Entry& entry : source.sheet.entries) {
      const bool measured = entry.origin.kind == Origin::Kind::measured;
      EXPECT_EQ(entry.rate > 0, measured) << source.file;
      EXPECT_EQ(!entry.origin.driver.empty() && !entry.origin.tool.empty(), measured) << source.file;
      EXPECT_EQ(entry.origin.basis.empty(), measured) << source.file;
    }
  }
}

// Users keep files like this one, so every later release must read it the same.
constexpr std::string_view version_one = R"({"version": 1,
  "device": {"name": "Card", "architecture": "sm_90", "vendor": "NVIDIA Corporation", "type": "gpu"},
  "origin": {"kind": "measured", "driver": "580.1", "tool": "offblas 0.1.0"},
  "link": {"bytes_per_second": 3e10, "latency_seconds": 0.00005, "chunk_kib": 4096, "copy_threads": 14},
  "kernels": [{"family": "axpy", "precisions": "sd", "variant": "portable", "rate": 2e12,
               "parameters": {"group_size": 64, "vector_width": 1}}]})";

TEST(Format, VersionOneReadsWhole) {
  const Origin origin{Origin::Kind::measured, "580.1", "offblas 0.1.0", ""};
  const Tuning tuning = axpy('s', 64).tuning;
  EXPECT_EQ(parse_sheet(version_one),
            (Sheet{{"Card", "sm_90", "NVIDIA", "gpu"},
                   Link{3e10, 5e-5, 4096, 14, origin},
                   {{Family::axpy, 's', tuning, 2e12, origin}, {Family::axpy, 'd', tuning, 2e12, origin}}}));
}

TEST(Format, OnlyCheckedNumbersAndKnownNamesGetThrough) {
  const auto edits =
      std::to_array<std::array<std::string, 3>>({{"\"version\": 1", "\"version\": 2", "the number 1"},
                                                 {": 64", ": 65", "not one of"},
                                                 {": 64", ": 64.5", "whole number"},
                                                 {": 64", ": \"64 -I/\"", "not a number"},
                                                 {"group_size", "x\\n#include", "the parameters of axpy"},
                                                 {"portable", "mma", "the variants of axpy"},
                                                 {"axpy", "ax\\npy", "unknown family"},
                                                 {"\"sd\"", "\"q\"", "precisions"},
                                                 {"rate", "rat", "unknown key"},
                                                 {"4096", "0", "chunk_kib"}});
  for (const auto& edit : edits) {
    std::string text(version_one);
    text.replace(text.find(edit[0]), edit[0].size(), edit[1]);
    EXPECT_THAT([&] { parse_sheet(text); },
                ThrowsMessage<std::exception>(testing::AllOf(HasSubstr(edit[2]), Not(HasSubstr("\n")))));
  }
}

TEST(Derive, AClassGetsWhatMostOfItsMeasuredDevicesChose) {
  constexpr auto measured = Origin::Kind::measured;
  std::vector<Sheet> sheets{{{.architecture = "arch"}, {}, {axpy('s', 1), axpy('d', 8)}},
                            {{"A", "arch", "AMD", "gpu"}, {}, {axpy('s', 64, measured, 1), axpy('d', 16)}},
                            {{"B", "arch", "AMD", "gpu"}, {}, {axpy('s', 64, measured, 2)}},
                            {{"C", "arch", "AMD", "gpu"}, {}, {axpy('s', 128, measured, 9)}}};
  derive_defaults(sheets);
  Entry derived = axpy('s', 64, Origin::Kind::derived);
  derived.origin.basis = "A; B";
  EXPECT_THAT(sheets[0].entries, ElementsAre(derived, axpy('d', 8)));
  EXPECT_EQ(sheets.back(), (Sheet{{.vendor = "AMD", .type = "gpu"}, {}, {derived}}));
}

}  // namespace
}  // namespace offblas
