// The cache's stores: what they keep, what they refuse, and many processes at once.
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpux/compile/cache/cache.hpp>

#include "cache.hpp"
#include "support/fails.hpp"
#include "tools/scratch.hpp"

namespace {

namespace cache = gpux::detail::cache;
namespace fs = std::filesystem;
using gpux::Errc;
using gpux::test::fails;

cache::Digest key_of(unsigned number) { return cache::Key("test").add(number).digest(); }

/// Differs with `number` in length and throughout.
std::string value_of(unsigned number) {
  std::string value = std::string(key_of(number).view()).substr(0, 17 + number % 15);
  while (value.size() < 40'000) value += value;
  return value;
}

struct Disk : Scratch {
  static constexpr std::uint64_t limit = 1 << 20;

  [[nodiscard]] std::string file(unsigned number) const { return store.path() + '/' + key_of(number).hex(); }

  [[nodiscard]] std::uint64_t bytes_on_disk() const {
    std::uint64_t bytes = 0;
    for (const auto& entry : fs::directory_iterator(store.path())) bytes += entry.file_size();
    return bytes;
  }

  cache::DiskStore store{path("made/for it"), limit};
};

/// Unsets all that the cache reads, and puts it back at the end.
// NOLINTBEGIN(concurrency-mt-unsafe)
class Variables {
 public:
  Variables() {
    for (const char* name : {"GPUX_CACHE", "GPUX_CACHE_DIR", "GPUX_CACHE_SIZE", "XDG_CACHE_HOME", "HOME"}) {
      const char* value = std::getenv(name);
      saved_[name] = value != nullptr ? std::optional<std::string>(value) : std::nullopt;
      unsetenv(name);
    }
  }
  Variables(const Variables&) = delete;
  Variables& operator=(const Variables&) = delete;
  ~Variables() {
    for (const auto& [name, value] : saved_)
      value ? set(name.c_str(), *value) : static_cast<void>(unsetenv(name.c_str()));
  }

  static void set(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

 private:
  std::map<std::string, std::optional<std::string>> saved_;
};
// NOLINTEND(concurrency-mt-unsafe)

template <class Work>
pid_t start_child(Work work) {
  static_cast<void>(std::fflush(nullptr));  // ThreadSanitizer makes `_exit` write what is buffered.
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) _exit(work() ? 0 : 1);
  return child;
}

int status_of(pid_t child) {
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

}  // namespace

TEST_CASE("the digest is BLAKE2b-256, however its input is cut up") {
  // From Python's hashlib.
  CHECK(cache::digest_of("").hex() == "0e5751c026e543b2e8ab2eb06099daa1d1e5df47778f7787faab45cdf12fe3a8");
  CHECK(cache::digest_of(std::string(128, 'a')).hex() ==
        "ae2aa48507885c4c950fb809b2076f959cde9f8ea6da260d9a3587df33dac450");
  CHECK(cache::digest_of(value_of(0).substr(0, 1000)).hex() ==
        "30e3c7449c0517a5a127f39b83c7857a27556232f47ab08ed901790b277efe77");

  std::mt19937 random(1);
  const std::string whole = value_of(1).substr(0, 700);
  for (int round = 0; round < 50; ++round) {
    cache::Hasher hasher;
    for (std::size_t at = 0, size = 0; at < whole.size(); at += size)
      hasher.update(whole.substr(at, size = random() % 200));
    CHECK(hasher.digest() == cache::digest_of(whole));
  }
}

TEST_CASE("keys and records keep their fields apart") {
  CHECK(cache::Key("k").add("ab").add("c").digest() != cache::Key("k").add("a").add("bc").digest());
  CHECK(cache::Key("k").add("").digest() != cache::Key("k").digest());

  const std::vector<std::string> fields{"", std::string("a\0b", 3), "last"};
  const std::string record = cache::pack(fields);
  CHECK(cache::unpack(record) == fields);
  for (std::size_t size = 0; size < record.size(); ++size) CHECK(cache::unpack(record.substr(0, size)) != fields);

  const Scratch scratch;
  const auto identity = [&] { return cache::Key("k").add_file_identity(scratch.path("compiler")).digest(); };
  scratch.write("compiler", "old");
  const cache::Digest before = identity();
  CHECK(identity() == before);
  scratch.write("compiler", "newer");
  CHECK(identity() != before);
}

TEST_CASE("memory drops what was used longest ago") {
  cache::MemoryStore store(3500);
  const std::string value(1000, 'x');
  for (unsigned i = 0; i < 3; ++i) store.put(key_of(i), value);
  CHECK(store.get(key_of(0)) == value);
  store.put(key_of(3), value);
  CHECK_FALSE(store.get(key_of(1)));
  store.put(key_of(3), "replaced");
  CHECK(store.get(key_of(3)) == "replaced");
  store.put(key_of(3), value_of(0));
  CHECK_FALSE(store.get(key_of(3)));
  CHECK(store.get(key_of(0)) == value);
  CHECK(store.get(key_of(2)) == value);
}

TEST_CASE_FIXTURE(Disk, "entries are private whatever the umask, and a damaged one is a miss") {
  const mode_t mask = umask(0);
  REQUIRE(store.put(key_of(0), "machine code"));
  umask(mask);
  CHECK(fs::status(path("made")).permissions() == fs::perms::owner_all);
  CHECK(fs::status(store.path()).permissions() == fs::perms::owner_all);
  CHECK(fs::status(file(0)).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(store.get(key_of(0)) == "machine code");

  const std::string good = read(file(0));
  for (std::size_t at = 0; at < good.size(); ++at) {
    std::string flipped = good;
    flipped[at] ^= 1;
    for (const std::string& bad : {flipped, good.substr(0, at), good + '\0'}) {
      write(file(0), bad);
      CHECK_FALSE(store.get(key_of(0)));
    }
  }
  CHECK(store.put(key_of(0), ""));
  CHECK(store.get(key_of(0)) == "");

  fs::rename(file(0), file(1));
  CHECK_FALSE(store.get(key_of(1)));
  REQUIRE(mkfifo(file(0).c_str(), S_IRWXU) == 0);
  CHECK_FALSE(store.get(key_of(0)));
}

TEST_CASE_FIXTURE(Disk, "nothing is read that another user could have written") {
  REQUIRE(store.put(key_of(0), "code"));
  for (const std::string& target : {file(0), store.path()}) {
    for (const fs::perms right : {fs::perms::group_write, fs::perms::others_write}) {
      fs::permissions(target, right, fs::perm_options::add);
      CHECK_FALSE(store.get(key_of(0)));
      fs::permissions(target, right, fs::perm_options::remove);
    }
    if (geteuid() == 0 && chown(target.c_str(), 1, 0) == 0) {
      CHECK_FALSE(store.get(key_of(0)));
      REQUIRE(chown(target.c_str(), 0, 0) == 0);
    }
    fs::rename(target, path("elsewhere"));
    fs::create_symlink(path("elsewhere"), target);
    CHECK_FALSE(store.get(key_of(0)));
    fs::remove(target);
    fs::rename(path("elsewhere"), target);
  }

  fs::permissions(path("made/for it"), fs::perms::all);
  CHECK(store.get(key_of(0)) == "code");
  fs::permissions(store.path(), fs::perms::all);
  CHECK_FALSE(store.put(key_of(1), "code"));
  CHECK(fails(store.usage(), Errc::io_failed, "another user could write"));
}

TEST_CASE_FIXTURE(Disk, "the disk stays within its limit, and drops what was used longest ago") {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(100);
  for (unsigned i = 0; i < 60; ++i) {
    REQUIRE(store.put(key_of(i), value_of(i)));
    fs::last_write_time(file(i), long_ago + std::chrono::hours(i));
    if (i == 30) write(store.path() + "/tally", "damaged");
    CHECK(store.get(key_of(0)));
    CHECK(bytes_on_disk() <= limit);
  }
  CHECK(bytes_on_disk() > limit / 4 * 3);
  CHECK_FALSE(store.get(key_of(1)));
  CHECK(store.get(key_of(50)) == value_of(50));
  CHECK_FALSE(store.put(key_of(1), std::string(limit, 'x')));
  CHECK(store.get(key_of(59)) == value_of(59));
}

TEST_CASE_FIXTURE(Disk, "a disk that takes nothing costs only the entry") {
  write("file", "");
  cache::Cache blocked({.folder = path("file/below")});
  blocked.put(cache::Key("k"), "kept in memory");
  CHECK(blocked.get(cache::Key("k")) == "kept in memory");

  REQUIRE(store.put(key_of(0), "old"));
  const pid_t with_a_quota = start_child([&] {
    const rlimit quota{1000, 1000};
    return setrlimit(RLIMIT_FSIZE, &quota) == 0 && !store.put(key_of(0), value_of(0));
  });
  CHECK(status_of(with_a_quota) == 0);
  CHECK_FALSE(fs::exists(store.path() + "/unfinished"));

  fs::permissions(store.path(), fs::perms::owner_write, fs::perm_options::remove);
  CHECK(store.put(key_of(1), "new") == (geteuid() == 0));
  CHECK(store.get(key_of(0)) == "old");
  fs::permissions(store.path(), fs::perms::owner_all);
}

TEST_CASE_FIXTURE(Disk, "sixteen processes, half of them killed, leave only whole entries") {
  constexpr unsigned keys = 24;  // More than fit.
  std::array<int, 2> progress{};
  REQUIRE(pipe(progress.data()) == 0);
  std::array<pid_t, 16> children{};
  for (unsigned child = 0; child < 16; ++child) {
    children[child] = start_child([&] {
      alarm(300);
      std::mt19937 random(child);
      for (int round = 0; round < 12 || child % 2 == 1; ++round) {
        const auto number = static_cast<unsigned>(random() % keys);
        const std::string value = value_of(number);
        if (store.get(key_of(number)).value_or(value) != value) return false;
        store.put(key_of(number), value);
        if (::write(progress[1], "!", 1) != 1) return false;
      }
      return true;
    });
  }
  close(progress[1]);
  for (unsigned child = 1; child < 16; child += 2) {
    for (int puts = 0; puts < 12; ++puts) {
      char sign = 0;
      CHECK(::read(progress[0], &sign, 1) == 1);
    }
    kill(children[child], SIGKILL);
  }
  for (unsigned child = 0; child < 16; ++child) CHECK(status_of(children[child]) == (child % 2 == 1 ? SIGKILL : 0));
  close(progress[0]);

  CHECK(bytes_on_disk() <= limit);
  for (unsigned number = 0; number < keys; ++number) {
    if (fs::exists(file(number))) CHECK((store.get(key_of(number)) == value_of(number)));
  }
  write(store.path() + "/unfinished", "as a killed writer leaves it");
  CHECK(store.put(key_of(0), "later"));
  const auto files = static_cast<std::size_t>(std::distance(fs::directory_iterator(store.path()), {}));
  CHECK(files > 8);
  CHECK(files == store.usage()->entries + 1);  // The other is the tally.
}

TEST_CASE_FIXTURE(Disk, "threads share a cache") {
  cache::Cache shared({.folder = path("threads"), .memory_bytes = 200'000});
  std::array<bool, 4> saw_wrong{};
  std::vector<std::jthread> threads;
  threads.reserve(saw_wrong.size());
  for (bool& wrong : saw_wrong) {
    threads.emplace_back([&] {
      for (unsigned i = 0; i < 16; ++i) {
        const auto key = cache::Key("k").add(i % 8);
        wrong |= shared.get(key).value_or(value_of(i % 8)) != value_of(i % 8);
        shared.put(key, value_of(i % 8));
      }
    });
  }
  threads.clear();
  CHECK(saw_wrong == std::array<bool, 4>{});
}

TEST_CASE("the environment places, sizes and turns off the cache") {
  const Scratch scratch;
  const Variables saved;
  CHECK(cache::settings_from_environment()->folder.empty());
  Variables::set("HOME", "/no/such/home");
  Variables::set("XDG_CACHE_HOME", "relative");
  CHECK(cache::settings_from_environment()->folder == "/no/such/home/.cache/gpux");
  Variables::set("XDG_CACHE_HOME", "/caches");
  CHECK(cache::settings_from_environment()->folder == "/caches/gpux");
  if (geteuid() == 0 && chown(scratch.path("").c_str(), 1, 0) == 0) {
    Variables::set("XDG_CACHE_HOME", scratch.path(""));
    CHECK(cache::settings_from_environment()->folder == "/no/such/home/.cache/gpux");
  }
  Variables::set("GPUX_CACHE_DIR", scratch.path(""));

  const cache::Key key("k");
  for (const std::string mode : {"off", "memory", "on"}) {
    Variables::set("GPUX_CACHE", mode);
    cache::Cache::shared()->put(key, "value");
    CHECK(cache::Cache::shared()->get(key).has_value() == (mode != "off"));
    CHECK(fs::is_empty(scratch.path("")) == (mode != "on"));
  }
  CHECK(cache::Cache({.folder = scratch.path("")}).get(key) == "value");
  Variables::set("GPUX_CACHE", "perhaps");
  CHECK(fails(cache::settings_from_environment(), Errc::invalid_argument, "on, memory or off"));

  CHECK(cache::parse_size("4096").value() == 4096);
  CHECK(cache::parse_size("500M").value() == 500U << 20U);
  CHECK(cache::parse_size("2 GiB").value() == 2ULL << 30U);
  CHECK(cache::parse_size("3kB").value() == 3072);
  for (const char* bad : {"M", "-1", "1.5G", "12X", "1Gi", "99999999999T"}) {
    CHECK(fails(cache::parse_size(bad), Errc::invalid_argument, bad));
  }
}

TEST_CASE_FIXTURE(Disk, "gpux cache shows the cache, and clears only what is its own") {
  const Variables saved;
  const auto output_of = [](auto command) {
    std::ostringstream out;
    command(out).value();
    return out.str();
  };
  std::ostringstream unused;
  CHECK(fails(gpux::command::show_cache(unused), Errc::not_found, "GPUX_CACHE_DIR"));
  Variables::set("GPUX_CACHE_DIR", path("made/for it"));
  Variables::set("GPUX_CACHE_SIZE", "1536K");
  CHECK(output_of(gpux::command::show_cache) ==
        "folder   " + store.path() + "\nentries  0\nsize     0 bytes\nlimit    1.5 MiB\n");
  CHECK_FALSE(fs::exists(path("made")));

  store.put(key_of(0), "a");
  store.put(key_of(1), "b");
  write(store.path() + "/notes.txt", "mine");
  CHECK(mentions(output_of(gpux::command::show_cache), "entries  2\nsize     8.0 KiB\n"));
  CHECK(output_of(gpux::command::clear_cache) == "removed 2 entries (8.0 KiB) from " + store.path() + '\n');
  CHECK(bytes_on_disk() == 4);
}
