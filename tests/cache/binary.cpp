// The readers of cubins, fatbins and host objects, on what the CUDA toolkit made and on damaged copies of that.
#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/core/read_file.hpp>

#include "cache/promises.hpp"
#include "support/fails.hpp"

namespace {

namespace binary = gpux::detail::binary;
using gpux::Errc;
using gpux::detail::concat;
using gpux::test::fails;

std::string sample(const std::string& name) { return gpux::detail::read_file("tests/cache/binaries/" + name).value(); }

bool lacks_decompressors() {
  return !gpux::detail::SharedLibrary::open("libzstd.so.1") || !gpux::detail::SharedLibrary::open("liblz4.so.1");
}

template <class Record>
std::string raw(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

/// An uncompressed image whose contents are its own description.
std::string image(std::uint16_t kind, std::uint32_t architecture, std::uint64_t flags = 0) {
  const std::string contents = concat(kind == 1 ? "ptx " : "cubin ", architecture, flags != 0 ? "a" : "");
  binary::ImageHeader header{};
  header.kind = kind;
  header.size = sizeof header;
  header.padded_size = contents.size();
  header.architecture = architecture;
  header.flags = flags;
  return raw(header) + contents;
}

std::string fatbin_of(const std::string& images) {
  return raw(binary::FatbinHeader{0xBA55ED50, 1, 16, images.size()}) + images;
}

/// An object file for x86-64 with one section besides that of the names.
std::string object_with(const std::string& name, const std::string& contents) {
  const std::string names = name + '\0';
  const auto section = [](std::uint64_t offset, std::uint64_t size) {
    return raw(std::array<std::uint64_t, 8>{1ULL << 32U, 0, 0, offset, size});
  };
  const binary::Elf::Header header{0x464C457F, 2, 1, 1, 0, 0, 1, 62, 1, 0, 0, 64, 0, 64, 0, 0, 64, 2, 1};
  return raw(header) + section(192 + names.size(), contents.size()) + section(192, names.size()) + names + contents;
}

std::string archive_of(const std::vector<std::string>& members) {
  std::string archive = "!<arch>\n";
  for (const std::string& member : members) {
    std::string header = concat(std::string(48, ' '), member.size());
    header.resize(58, ' ');
    archive += concat(header, "`\n", member, member.size() % 2 == 1 ? "\n" : "");
  }
  return archive;
}

/// All that both PTX and a cubin say, by name.
std::map<std::string, std::string> layouts_of(const gpux::detail::ptx::Signatures& signatures) {
  std::map<std::string, std::string> layouts;
  for (const auto& kernel : signatures.kernels) {
    std::string& layout = layouts[kernel.name];
    for (const auto& parameter : kernel.parameters) layout += concat(parameter.size, '@', parameter.offset, ' ');
    layout += concat(kernel.parameter_bytes, kernel.largest_block ? concat(" <= ", kernel.largest_block->at(0)) : "");
  }
  for (const auto& variable : signatures.variables)
    layouts[variable.name] = concat(name_of(variable.space), variable.size);
  return layouts;
}

}  // namespace

TEST_CASE("a file's kind is told from its first bytes") {
  using binary::Kind;
  CHECK(binary::kind_of(sample("shapes.cubin")) == Kind::cubin);
  CHECK(binary::kind_of(sample("lz4.fatbin")) == Kind::fatbin);
  CHECK(binary::kind_of(object_with(".text", "")) == Kind::host_object);
  CHECK(binary::kind_of(archive_of({})) == Kind::archive);
  CHECK(binary::kind_of("BC\xC0\xDE") == Kind::bitcode);
  for (const char* text : {"", "BC", ".version 8.0"}) CHECK(binary::kind_of(text) == Kind::text);
}

TEST_CASE("compressed cubins, old, new and relocatable, declare what their PTX does" *
          doctest::skip(lacks_decompressors())) {
  const auto expected = layouts_of(gpux::detail::ptx::scan_signatures(sample("kernels.ptx")));
  CHECK(expected.at("mixed") == "1@0 2@2 4@4 8@8 48@16 4@64 68 <= 128");
  std::string seen;
  for (const std::string& fatbin : {sample("zstd.fatbin"), sample("lz4.fatbin")}) {
    CHECK(layouts_of(gpux::detail::ptx::scan_signatures(binary::best_ptx(fatbin, 80).value())) == expected);
    for (const binary::Image& found : binary::read_fatbin(fatbin).value()) {
      if (found.kind != binary::Image::Kind::cubin) continue;
      const binary::Cubin cubin = binary::read_cubin(binary::extract(found).value()).value();
      CHECK(layouts_of(cubin.signatures) == expected);
      seen += concat(cubin.architecture, found.suffix, cubin.is_relocatable ? " relocatable" : ", ");
    }
  }
  CHECK(seen == "80, 90, 90a relocatable");
}

TEST_CASE("a cubin gives a kernel's required shape, and its parameters' real places") {
  std::string bytes = sample("shapes.cubin");
  const auto kernel = binary::read_cubin(bytes)->signatures.kernels.at(0);
  CHECK(kernel.required_block == std::array<std::uint32_t, 3>{8, 4, 2});
  CHECK(kernel.needs_cluster);
  CHECK(kernel.parameters.at(0).type == gpux::detail::ptx::Type::b32);
  CHECK(kernel.parameters.at(1).is_array);
  CHECK(kernel.parameters.at(1).offset == 48);  // Parameters start 16 bytes past a multiple of 64.

  bytes.at(bytes.find("\x04\x17\x0C") + 1) = '\x7F';  // As if a later assembler had a new attribute for a parameter.
  CHECK_FALSE(binary::read_cubin(bytes)->signatures.kernels.at(0).is_understood);
}

TEST_CASE("the best image is chosen, or the error says what there is") {
  constexpr std::uint64_t specific = 0x100000;
  const std::string code =
      image(2, 80) + image(2, 86) + image(2, 90, specific) + image(2, 90) + image(2, 100, specific);
  const std::string all = fatbin_of(code + image(1, 90, specific) + image(1, 70) + image(1, 90) + image(1, 75));
  for (const auto& [architecture, best] : std::map<unsigned, int>{{52, 70}, {75, 75}, {89, 75}, {120, 90}}) {
    CHECK(binary::best_ptx(all, architecture).value() == concat("ptx ", best));
  }
  CHECK(binary::best_cubin(all, 80).value() == "cubin 80");
  CHECK(binary::best_cubin(all, 89).value() == "cubin 86");
  CHECK(binary::best_cubin(all, 90).value() == "cubin 90a");
  CHECK(fails(binary::best_cubin(all, 103), Errc::not_found, "no machine code for sm_103"));
  CHECK(fails(binary::best_ptx(fatbin_of(image(2, 90, specific)), 80), Errc::unsupported,
              "no PTX, only machine code for sm_90a; build it with -gencode arch=compute_80,code=compute_80"));
  CHECK(fails(binary::best_ptx(fatbin_of(image(1, 80, 0x1000)), 80), Errc::unsupported, "neither zstd nor LZ4"));
  CHECK(fails(binary::decompress("abc", binary::Compression::zstd, 1ULL << 40U), Errc::compile_failed, "damaged"));
}

TEST_CASE("fatbins are found in object files and archives") {
  const std::string first = fatbin_of(image(1, 80));
  const std::string second = fatbin_of(image(2, 90));
  const std::string archive = archive_of({"odd", object_with(".nv_fatbin", first + std::string(2, '\0') + second),
                                          object_with(".text", first), object_with("__nv_relfatbin", first)});
  CHECK(binary::fatbins_in(archive).value() == std::vector<std::string_view>{first, second, first});
  CHECK(fails(binary::fatbins_in(archive.substr(0, archive.size() - 2)), Errc::compile_failed, "member 4"));
  CHECK(fails(binary::read_cubin(object_with(".text", "")), Errc::compile_failed, "no cubin"));
}

TEST_CASE("every truncated binary is refused") {
  const std::string cubin = sample("shapes.cubin");
  const std::string fatbin = sample("zstd.fatbin");
  for (std::size_t size = 0; size < cubin.size(); ++size) REQUIRE_FALSE(binary::read_cubin(cubin.substr(0, size)));
  for (std::size_t size = 0; size < fatbin.size(); ++size) REQUIRE_FALSE(binary::read_fatbin(fatbin.substr(0, size)));
}

TEST_CASE("the readers keep their promises on damaged files") {
  std::mt19937_64 random(4);
  const std::string header =
      "#define H(x) __has_include(x)\n#define A <B/a.h>\n#if H(A) /* */\n#include A\nR\"x()x\" '\\''";
  for (const std::string& good : {sample("shapes.cubin"), sample("zstd.fatbin"), sample("lz4.fatbin"), header,
                                  archive_of({object_with(".nv_fatbin", fatbin_of(image(1, 80)))})}) {
    for (int round = 0; round < 500; ++round) {
      std::string bad = good;
      for (auto changes = 1 + random() % 4; changes > 0; --changes) {
        const std::array<std::uint64_t, 5> values{0, ~0ULL, random(), random() % good.size(),
                                                  static_cast<unsigned char>("\"'<(/*\n\\"[random() % 8])};
        const std::size_t size = std::size_t{1} << random() % 4;
        std::memcpy(&bad[random() % (bad.size() / size) * size], &values.at(random() % values.size()), size);
      }
      REQUIRE((good == header ? gpux::test::keeps_directive_promises(bad) : gpux::test::keeps_binary_promises(bad)));
    }
  }
}
