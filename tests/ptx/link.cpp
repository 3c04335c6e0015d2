// The linker: what its output computes, where reports place it, and what it refuses.
#include <algorithm>
#include <cstddef>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/gpux.hpp>
#include <gpux/ptx/link.hpp>

#include "helpers.hpp"
#include "support/fails.hpp"

namespace {

using gpux::Errc;
using gpux::detail::concat;
using gpux::test::fails;
using Units = std::vector<gpux::detail::ptx::Unit>;
using Ints = std::vector<int>;

/// The modules are a.ptx, b.ptx and so on, and their items begin on line 2.
gpux::Expected<std::string> link_items(const std::vector<std::string>& modules) {
  Units units;
  for (const std::string& items : modules) {
    units.push_back({concat(static_cast<char>('a' + units.size()), ".ptx"), gpux::test::in_module(items)});
  }
  return gpux::detail::ptx::link(units);
}

gpux::Expected<Ints> run_linked(const gpux::Expected<std::string>& text, const char* name = "k",
                                std::size_t count = 1) {
  GPUX_TRY(text);
  const auto device = gpux::Platform<gpux::Host>::open().value().device(0).value();
  auto stream = device.create_stream().value();
  GPUX_TRY(const auto program, device.load(gpux::Source::ptx(*text, "linked")));
  GPUX_TRY(const auto kernel, program.kernel(name));
  const auto out = stream.upload(Ints(count)).value();
  GPUX_TRY(stream.launch(kernel, {.grid = 1, .block = 1, .shared_bytes = 16}, out));
  GPUX_TRY(stream.sync());
  return stream.download(out);
}

/// A kernel that stores what `statements` leave in r.
std::string storing(const std::string& statements) {
  return ".visible .entry k(.param .u64 p) { .reg .b32 r, s; .reg .b64 d; " + statements +
         " ld.param.u64 d, [p]; st.u32 [d], r; ret; }";
}

std::string giving(const std::string& head, const std::string& statements) {
  return head + "() { .reg .b32 s; " + statements + " ret; }";
}

Units compiled_units() {
  return {{"main.ptx", gpux::test::read_text("tests/ptx/link_main.ptx")},
          {"library.ptx", gpux::test::read_text("tests/ptx/link_library.ptx")}};
}

}  // namespace

TEST_CASE("what nvcc compiles separately links in either order, and again") {
  Units units = compiled_units();
  const Ints expected{9, 20, 8, 114, 5, 42};
  CHECK(run_linked(gpux::detail::ptx::link(units), "gather", 6).value() == expected);
  std::swap(units[0], units[1]);
  const Units linked{{"both", gpux::detail::ptx::link(units).value()}};
  CHECK(run_linked(linked[0].text, "gather", 6).value() == expected);
  CHECK(run_linked(gpux::detail::ptx::link(linked), "gather", 6).value() == expected);
}

TEST_CASE("a fault in linked code names its own source and module") {
  const Units units = compiled_units();
  const std::string& library = units[1].text;
  const auto store = static_cast<std::ptrdiff_t>(library.find("\tst.u32"));
  const auto line = 1 + std::count(library.begin(), library.begin() + store, '\n');
  const std::string place = concat("link_library.cu:11 (library.ptx:", line, ": st.u32");
  const Units linked{{"both", gpux::detail::ptx::link(units).value()}};
  CHECK(fails(run_linked(linked[0].text, "overrun"), Errc::kernel_fault, place));
  CHECK(fails(run_linked(gpux::detail::ptx::link(linked), "overrun"), Errc::kernel_fault, place));
}

TEST_CASE("mistakes are placed in their module, whether the linker or the loader finds them") {
  CHECK(fails(link_items({"", "\n.func f() { ret;"}), Errc::compile_failed, "b.ptx:3:17: expected ';'"));
  CHECK(fails(link_items({"", "nonsense"}), Errc::compile_failed, "b.ptx:2:1: expected a kernel"));
  CHECK(fails(run_linked(link_items({storing(""), "\n.func f() {\n  nonsense; }"})), Errc::compile_failed,
              "b.ptx:4:3: "));
  CHECK(fails(link_items({}), Errc::invalid_argument, "nothing to link"));
}

TEST_CASE("the strongest definition wins, in any order") {
  const std::string user = ".extern .global .u32 x[];" + storing("ld.global.u32 r, [x+4];");
  const std::string weak = ".weak .global .u32 x[2] = {0, 1};";
  const std::string small = ".common .global .u32 x[1];";
  const std::string common = ".common .global .u32 x[2];";
  const std::string strong = ".visible .global .u32 y = 3, x[] = {0, 2};";
  const auto check_all_orders = [](std::vector<std::string> modules, int expected) {
    std::ranges::sort(modules);
    do {
      CHECK(run_linked(link_items(modules)).value() == Ints{expected});
    } while (std::ranges::next_permutation(modules).found);
  };
  check_all_orders({user, weak, weak}, 1);
  check_all_orders({user, weak, small, common}, 0);
  check_all_orders({user, weak, common, strong}, 2);

  const std::string caller = giving(".weak .func (.reg .b32 r) f", "mov.u32 r, 1;") + storing("call (r), f;");
  CHECK(run_linked(link_items({caller, giving(".visible .func (.reg .b32 r) f", "mov.u32 r, 2;")})).value() == Ints{2});
}

TEST_CASE("private names stay apart, even those that are also opcodes") {
  const auto module = [](int value) {
    return concat(".global .u32 v = ", value, "; .global .u32 v$2 = 1000;",
                  giving(".func (.reg .b32 r) add",
                         ".reg .pred p; setp.eq.u32 p, 0, 0; ld.global.u32 r, [v]; "
                         "L: @p add.u32 r, r, 1; { add.u32 r, r, 1; }"));
  };
  const auto text = link_items({module(10) + ".extern .func (.reg .b32 r) other();" +
                                    storing("call (r), add; call (s), other; mad.lo.u32 r, r, 100, s;"),
                                module(20) + giving(".visible .func (.reg .b32 r) other", "call (r), add;"),
                                ".visible .global .u32 v = 30;"});
  CHECK(run_linked(text).value() == Ints{1222});
  CHECK(text.value().find(".visible .global .align 4 .u32 v = 30;") != std::string::npos);
}

TEST_CASE("variables may hold one another's addresses, and an alias is a definition") {
  const std::string first = ".extern .global .u64 b[]; .visible .global .u64 a[2] = {b, 6};";
  const std::string second = ".extern .global .u64 a[]; .visible .global .u64 b[2] = {a, 7};";
  const std::string around = storing("ld.global.u64 d, [a]; ld.global.u64 d, [d]; ld.global.u32 r, [d+8];");
  CHECK(run_linked(link_items({first + around, second})).value() == Ints{6});

  const std::string aliased =
      ".visible .func (.reg .b32 r) g();" + giving(".visible .func (.reg .b32 r) f", "mov.u32 r, 8;") + ".alias g, f;";
  CHECK(run_linked(link_items({".extern .func (.reg .b32 r) g();" + storing("call (r), g;"), aliased})).value() ==
        Ints{8});
}

TEST_CASE("the output asks for the latest version and target, and the largest alignment") {
  const Units units{{"a", ".version 8.4\n.target sm_90a, debug\n.extern .shared .align 4 .b8 s[];"},
                    {"b", "\xEF\xBB\xBF.version 7.8\r\n.target sm_90\r\n.extern .shared .align 64 .b8 s[];"},
                    {"c\nd", ".version 8.0 .target sm_100 .visible .entry k() { an.instruction.to.come; }"}};
  const auto older = gpux::test::parsed(gpux::detail::ptx::link(std::span(units).first(2)).value());
  CHECK(older.text.find(".version 8.4\n.target sm_90a, debug\n") != std::string::npos);
  REQUIRE(older.variables.size() == 1);
  CHECK(older.variables[0].alignment == 64);
  const std::string newer = gpux::detail::ptx::link(units).value();
  CHECK(newer.find(".target sm_100") != std::string::npos);
  CHECK(gpux::test::error_of(newer).starts_with("c?d:1:"));
}

TEST_CASE("undefined, duplicate and mismatched symbols are refused") {
  const auto refused = [](const std::vector<std::string>& modules, const std::string& message) {
    return fails(link_items(modules), Errc::compile_failed, message);
  };
  const std::string calls_missing = ".extern .func _Z4lostv(); .visible .func f() { call _Z4lostv; }";
  const std::string calls_f = ".extern .func f();" + storing("call f;");
  CHECK(refused({calls_f, calls_missing}, "b.ptx:2: undefined reference to lost(), which k needs"));
  CHECK(refused({calls_f, "\n.func f() {}"}, "the one at b.ptx:3 is static"));
  CHECK(refused({".extern .global .u32 x; .global .u64 y = x;"}, "undefined reference to x, which y needs"));
  CHECK(run_linked(link_items({storing("mov.u32 r, 1;"), calls_missing})).value() == Ints{1});

  CHECK(refused({storing(""), "\n" + storing("")}, "b.ptx:3: multiple definition of k, which a.ptx:2 defines too"));
  CHECK(refused({calls_f, ".visible .func (.param .b32 r) f(.param .b64 a, .param .b8 b[3]) {}"},
                "b.ptx:2: f is a function that takes (8, 3) bytes and returns (4) bytes, but at a.ptx:2 it is a "
                "function that takes () bytes"));
  CHECK(refused({calls_f, ".visible .global .u32 f;"}, "f is a .global variable of 4 bytes, but"));
  CHECK(refused({".extern .const .u32 x;", ".visible .global .u32 x;"}, "it is a .const variable"));
  CHECK(refused({".extern .global .u64 x;", ".visible .global .u32 x;"}, "variable of 8 bytes"));
  CHECK(refused({".common .global .u64 x;", ".visible .global .u32 x;"}, "variable of 8 bytes"));
}

TEST_CASE("a chain of calls and pointers gives the same sum however it is spread over modules") {
  std::mt19937 random(6);
  for (int round = 0; round < 20; ++round) {
    constexpr int links = 8;
    std::vector<std::string> modules(1 + random() % 4);
    std::vector<int> owns;
    for (std::string& module : modules) {
      owns.push_back(static_cast<int>(random() % 1000));
      module = concat(".global .u32 own = ", owns.back(), ';');
      for (int i = 0; i <= links; ++i)
        module += concat(".extern .func (.reg .b32 r) f", i, "(); .extern .global .u64 p", i, ';');
    }
    int sum = 0;
    for (int i = 0; i < links; ++i) {
      const std::size_t home = random() % modules.size();
      const std::size_t pointer_home = random() % modules.size();
      sum += owns[home] + owns[pointer_home];
      modules[pointer_home] += concat(".visible .global .u64 p", i, " = own;");
      modules[home] += giving(concat(".visible .func (.reg .b32 r) f", i),
                              concat(".reg .b64 d; call (r), f", i + 1, "; ld.global.u32 s, [own]; add.u32 r, r, s; ",
                                     "ld.global.u64 d, [p", i, "]; ld.global.u32 s, [d]; add.u32 r, r, s;"));
    }
    modules.back() += giving(concat(".weak .func (.reg .b32 r) f", links), "mov.u32 r, 0;");
    modules.front() += storing("call (r), f0;");
    CHECK(run_linked(link_items(modules)).value() == Ints{sum});
  }
}
