// Results, errors, shapes, files and handles: what needs no backend.
#include <array>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <random>
#include <sstream>
#include <string>
#include <system_error>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include <doctest/doctest.h>
#include <unistd.h>

#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/launch.hpp>
#include <gpux/core/read_file.hpp>
#include <gpux/core/shared_library.hpp>
#include <gpux/typed/conversion.hpp>

#include "support/fails.hpp"

namespace gpux::test {
namespace {

static_assert(std::is_same_v<decltype(std::declval<Expected<std::string>>().value()), std::string>);
static_assert(std::is_same_v<decltype(*std::declval<Expected<std::string>>()), std::string>);
static_assert(std::is_same_v<decltype(std::declval<Expected<std::string>&>().value()), std::string&>);
static_assert(std::is_same_v<decltype(std::declval<Status>().error()), Error>);
static_assert(!std::is_constructible_v<bool, Expected<bool>>);
static_assert(std::is_constructible_v<bool, Expected<int>> && !std::is_convertible_v<Expected<int>, bool>);

Expected<std::unique_ptr<int>> boxed(int value) {
  if (value < 0) return Error(Errc::invalid_argument, "negative", 7);
  return std::make_unique<int>(value);
}

Expected<int> sum_of_boxes(int first, int second, int third) {
  GPUX_TRY(boxed(first));
  GPUX_TRY(auto box, boxed(second));
  const int kept = *box;
  GPUX_TRY(box, boxed(third));
  return first + kept + *box;
}

TEST_CASE("GPUX_TRY passes on the first error, and else gives the value") {
  CHECK(sum_of_boxes(1, 2, 3).value() == 6);
  for (const auto& result : {sum_of_boxes(-1, 2, 3), sum_of_boxes(1, -2, 3), sum_of_boxes(1, 2, -3)}) {
    CHECK(result.error() == Error(Errc::invalid_argument, "negative", 7));
  }
}

TEST_CASE("GPUX_TRY leaves a named result as it was") {
  Expected<std::string> named = std::string(100, 'x');
  const auto length = [&]() -> Expected<std::size_t> {
    GPUX_TRY(const std::string text, named);
    return text.size();
  };
  CHECK(length().value() == 100);
  CHECK(named->size() == 100);
}

TEST_CASE("asking a result for what it does not hold throws") {
  CHECK_THROWS_WITH_AS(boxed(-1).value(), "negative", Exception);
  CHECK_THROWS_AS(*boxed(-1), Exception);
  CHECK_THROWS_AS(static_cast<void>(boxed(1).error()), Exception);
  CHECK_THROWS_AS(Status(Error(Errc::expired, "gone")).value(), Exception);
}

TEST_CASE("errors print, and their codes are error codes") {
  const Error fault = Error::fault(FaultKind::out_of_bounds, "write");
  CHECK(fault.code() == Errc::kernel_fault);
  CHECK(fault.fault_kind() == FaultKind::out_of_bounds);
  std::ostringstream out;
  out << fault << ", " << fault.code();
  CHECK(out.str() == "[out-of-bounds] write, kernel_fault");

  const std::error_code code = Errc::out_of_memory;
  CHECK(code == Errc::out_of_memory);
  CHECK(code.message() == "out_of_memory");
  CHECK(std::string(code.category().name()) == "gpux");
}

TEST_CASE("a fault is reported once if no call returned it, and never if one did") {
  std::vector<Errc> seen;
  detail::ErrorLog log(std::make_shared<detail::Reporter>([&](const Error& error) { seen.push_back(error.code()); }));
  const Error fault = Error::fault(FaultKind::trap, "");
  log.unobserved(fault);
  log.unobserved(Error(Errc::backend_failed, ""));
  CHECK(log.admit("launch").has_value());
  std::vector expected{Errc::backend_failed};
  SUBCASE("returned") { log.returned(fault); }
  SUBCASE("not returned") { expected.push_back(Errc::kernel_fault); }
  log.report_unknown_fault();
  log.report_unknown_fault();
  CHECK(seen == expected);
  CHECK(fails(log.admit("launch"), Errc::kernel_fault, "[trap]"));
}

TEST_CASE("cover gives the smallest grid that has a thread for each point") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    const auto points = static_cast<std::int64_t>(random() >> (2 + random() % 62));
    const auto threads = static_cast<std::int64_t>(1 + random() % 1024);
    const std::int64_t blocks = cover({1, points}, {1, threads}).grid.y;
    REQUIRE(blocks * threads >= points);
    REQUIRE((blocks - 1) * threads < points);
  }
  CHECK(cover({9, 8, 1}, {4, 4, 4}) == Launch{.grid = {3, 2, 1}, .block = {4, 4, 4}});
  CHECK(cover(-1, 256).grid.x < 0);
  CHECK(cover(10, 0).block.x == 0);
  CHECK(Dim3(std::numeric_limits<std::uint64_t>::max()).x == std::numeric_limits<std::int64_t>::max());
}

TEST_CASE("a conversion is refused exactly when it would change an integer") {
  std::mt19937_64 random(2);
  for (int i = 0; i < 10'000; ++i) {
    const std::int64_t value = static_cast<std::int64_t>(random()) >> (random() % 64);
    const auto bits = static_cast<std::uint64_t>(value);
    REQUIRE(detail::holds<int>(value) == std::in_range<int>(value));
    REQUIRE(detail::holds<std::uint64_t>(value) == std::in_range<std::uint64_t>(value));
    REQUIRE(detail::holds<std::uint8_t>(value) == std::in_range<std::uint8_t>(value));
    REQUIRE(detail::holds<std::int64_t>(bits) == std::in_range<std::int64_t>(bits));
    REQUIRE(detail::holds<bool>(value) == (bits <= 1));
  }
  CHECK(detail::holds<float>(0.1));
  CHECK(detail::holds<float>(-std::numeric_limits<double>::infinity()));
  CHECK_FALSE(detail::holds<float>(-1e300));
}

TEST_CASE("a handle is closed once, wherever it moves") {
  std::vector<int> closed;
  struct Close {
    std::vector<int>* closed = nullptr;
    void operator()(int number) const { closed->push_back(number); }
  };
  {
    detail::Handle<int, Close> first(1, {&closed});
    detail::Handle<int, Close> second(2, {&closed});
    second = std::move(first);
    CHECK(closed == std::vector{2});
    const detail::Handle<int, Close> third(std::move(second));
    CHECK(third.get() == 1);
  }
  CHECK(closed == std::vector{2, 1});
}

TEST_CASE("a file is read whole, up to a limit, and a failure names it") {
  const std::size_t size = std::filesystem::file_size("tests/core/core.cpp");
  CHECK(detail::read_file("tests/core/core.cpp", size)->size() == size);
  CHECK(fails(detail::read_file("tests/core/core.cpp", size - 1), Errc::invalid_argument, "limit"));
  CHECK(fails(detail::read_file("/dev/zero", 1'000'000), Errc::invalid_argument, "limit"));
  CHECK(detail::read_file("/dev/null")->empty());
  CHECK(fails(detail::read_file("tests/absent"), Errc::not_found, "tests/absent"));
  CHECK(fails(detail::read_file("tests"), Errc::io_failed, "directory"));
}

TEST_CASE("a pipe is read to its end") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const std::string sent(300'000, 'x');
  const std::jthread writer([&] {
    CHECK(write(ends[1], sent.data(), sent.size()) == std::ssize(sent));
    close(ends[1]);
  });
  CHECK(detail::read_file("/dev/fd/" + std::to_string(ends[0])).value() == sent);
  close(ends[0]);
}

TEST_CASE("a shared library gives its functions, or an error") {
  const auto library = detail::SharedLibrary::open("libm.so.6").value();
  CHECK(library.function<double (*)(double)>("sqrt").value()(9) == 3);
  CHECK(std::filesystem::exists(library.path()));
  CHECK(fails(library.function<void (*)()>("absent"), Errc::not_found, "absent"));
  CHECK(fails(detail::SharedLibrary::open("libabsent.so"), Errc::not_found, "libabsent.so"));
}

}  // namespace
}  // namespace gpux::test
