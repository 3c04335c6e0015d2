// When a cached compilation is used again, and when a change in the file system calls for a new one.
#include <filesystem>
#include <functional>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/compile/cache/compile_cached.hpp>
#include <gpux/compile/cache/depfile.hpp>

#include "support/fails.hpp"
#include "tools/scratch.hpp"

namespace {

namespace cache = gpux::detail::cache;
using Names = std::vector<std::string>;

/// A source in src/, with first/ and second/ as its include path.
struct Project : Scratch {
  void save(const std::string& name, const std::string& contents) const {
    std::filesystem::create_directories(path(name).parent_path());
    write(name, contents);
  }

  /// With a cache that has nothing in memory, as in a new process.
  template <class Compile>
  gpux::Expected<cache::Compiled> build(Compile compile) {
    cache::Cache fresh({.folder = path("cache")});
    search.text = source;
    return cache::compile_cached(fresh, cache::Key("test"), search, compile);
  }

  bool recompiles() {
    return !build([&]() -> gpux::Expected<cache::Compiled> {
              if (meanwhile) meanwhile();
              return cache::Compiled{"output", files_read};
            })->from_cache;
  }

  /// Whether the source is cached, and changing or making this file is noticed.
  bool depends_on(const std::string& name) {
    recompiles();
    REQUIRE_FALSE(recompiles());
    save(name, read(name) + "\n// changed");
    return recompiles();
  }

  bool is_never_cached() { return recompiles() && recompiles(); }

  std::string source;
  cache::IncludeSearch search{.text = "", .folder = path("src"), .folders = {path("first"), path("second")}};
  Names files_read;
  std::function<void()> meanwhile;
};

Names included_by(const std::string& text) {
  Names names;
  for (const cache::Directive& directive : cache::read_directives(text)) {
    if (directive.name == "include") names.emplace_back(cache::header_name(directive.rest));
  }
  return names;
}

/// A preprocessor for files that have only words and "#include NAME" in them.
std::string preprocess(const Project& project, const std::string& text, const std::string& folder, int depth = 0) {
  std::string output;
  std::istringstream words(text);
  for (std::string word; depth < 4 && words >> word;) {
    output += word;
    if (word != "#include" || !(words >> word)) continue;
    for (const std::string& place : Names{word[0] == '"' ? folder : "first", "first", "second"}) {
      const std::filesystem::path file = project.path(place) / word.substr(1, word.size() - 2);
      if (!std::filesystem::is_regular_file(file)) continue;
      output += preprocess(project, project.read(file), file.parent_path(), depth + 1);
      break;
    }
  }
  return output;
}

}  // namespace

TEST_CASE("directives are found however they are written, and only they") {
  for (const char* text :
       {"\xEF\xBB\xBF#include <a>", "x\r#include <a>\r", " /* a\n b */ # /**/ include /**/ <a> // c", "%:include<a>",
        "#inc\\\nlude \\  \r\n<a>", "s = \"/*\";\n#include <a>\n/**/", "c = '\"'; /*\n#include <b>\n*/\n#include <a>",
        "n = 0xF'FF'F; /*\n#include <b>\n*/\n#include <a>", "#error don't\n#include <a>", "// /*\n#include <a>\n// */",
        "R\"x(\n#include <b>\n)\" /* )x\";\n#include <a>", "// \\\n#include <b>\n#include <a>",
        "/* \xE9 */\n#include <a>", "s = \"\\\\\"; /*\n#include <b>\n*/\n#include <a>",
        "x #include <b>\n#include <a>\n\"\\"}) {
    CAPTURE(std::string(text));
    CHECK(included_by(text) == Names{"<a>"});
  }
  CHECK(included_by("#include <a//b>\n#include \"c\\\"\n#include <d/*>\n#include <e>") ==
        Names{"<a//b>", "\"c\\\"", "<d/*>", "<e>"});
}

TEST_CASE_FIXTURE(Project, "an edit of any included header recompiles, and nothing else does") {
  source = "#include \"near.h\"\n#if 0\n#include <untaken.h>\n#endif\n#include <vector>";
  save("src/near.h", "#include <lib/far.h>");
  save("second/lib/far.h", "#include \"sibling.h\"\n#include \"../lib/far.h\"\n#include_next <next.h>");
  save("second/lib/sibling.h", "1");
  for (const char* name :
       {"src/near.h", "second/lib/far.h", "second/lib/sibling.h", "second/next.h", "first/untaken.h"}) {
    CHECK(depends_on(name));
  }
  CHECK_FALSE(depends_on("second/lib/unrelated.h"));

  SUBCASE("a header that comes to shadow another, or goes") {
    CHECK(depends_on("first/lib/far.h"));
    std::filesystem::remove(path("first/lib/far.h"));
    CHECK(recompiles());
  }
  SUBCASE("an edit that keeps the size and the time") {
    const auto time = std::filesystem::last_write_time(path("src/near.h"));
    write("src/near.h", std::string(read("src/near.h").size(), ' '));
    std::filesystem::last_write_time(path("src/near.h"), time);
    CHECK(recompiles());
  }
  SUBCASE("a header saved again as it was") {
    write("src/near.h", read("src/near.h"));
    CHECK_FALSE(recompiles());
    CHECK(depends_on("src/near.h"));
  }
  SUBCASE("a link that is pointed elsewhere") {
    save("other/lib/far.h", read("second/lib/far.h"));
    std::filesystem::rename(path("second"), path("real"));
    std::filesystem::create_symlink("real", path("second"));
    recompiles();
    std::filesystem::remove(path("second"));
    std::filesystem::create_symlink("other", path("second"));
    CHECK(recompiles());
  }
}

TEST_CASE_FIXTURE(Project, "headers in memory and flags count, and what they include") {
  search.headers = {{"memory.h", "#include <from_memory.h>"}};
  search.flags = {"-I", path("third"), "--include-path=" + path("fourth").string() + ",/absent", "-include",
                  "forced.h"};
  for (const char* name : {"first/from_memory.h", "third/from_memory.h", "fourth/from_memory.h", "second/forced.h"}) {
    CHECK(depends_on(name));
  }
  search.headers[0].second += ' ';
  CHECK(recompiles());
  std::swap(search.folders[0], search.folders[1]);
  CHECK(recompiles());
  search.flags.emplace_back("--options-file=more");
  CHECK(is_never_cached());
}

TEST_CASE_FIXTURE(Project, "macros are followed into #include and __has_include") {
  search.flags = {"-DCONFIG=\"config.h\""};
  source = R"(
    #include CONFIG
    #ifdef UNSET
    #include UNSET
    #endif
    #define HEADER <systems/SYSTEM/copy.h>
    #include HEADER
    #define HAS(x) __has_include(x)
    #define HAS_THREE HAS(<three.h>)
    #define FOUR "four.h"
    #if defined(__has_include) && __has_include(<one.h>) || HAS ( "two.h" )
    #elif HAS(FOUR)
    #endif)";
  save("src/config.h", "#if A\n#define SYSTEM cpp\n#else\n#define SYSTEM omp\n#endif");
  for (const char* name : {"src/config.h", "first/systems/cpp/copy.h", "second/systems/omp/copy.h", "first/one.h",
                           "src/two.h", "second/three.h", "src/four.h"}) {
    CHECK(depends_on(name));
  }
}

TEST_CASE_FIXTURE(Project, "what cannot be watched is not cached") {
  REQUIRE(mkfifo(path("pipe").c_str(), S_IRWXU) == 0);
  for (const std::string& text :
       Names{"#define TEXT(x) #x\n#include TEXT(a.h)", "#define A B(1)\n#include A",
             "#define A <arch/__CUDA_ARCH__.h>\n#include A", "#define HAS(x) __has_include(<x.h>)\n#if HAS(a)",
             "#define A B B B B\n#define B C C C C\n#define C D D D D\n#define D 1 2\n#include A",
             "const char* built = __TIME__;", "#include \"" + path("pipe").string() + '"'}) {
    CAPTURE(text);
    source = text;
    CHECK(is_never_cached());
  }
}

TEST_CASE_FIXTURE(Project, "a header that changes while the compiler runs keeps the result out of the cache") {
  source = "#include <a.h>";
  save("first/a.h", "1");
  SUBCASE("with a scan") {}
  SUBCASE("with the compiler's list") {
    search.compiler_lists_files = true;
    files_read = {path("first/a.h")};
  }
  meanwhile = [&] {
    write("first/a.h", "2");
    write("first/a.h", "1");
  };
  CHECK(is_never_cached());
  meanwhile = nullptr;
  CHECK(depends_on("first/a.h"));
}

TEST_CASE_FIXTURE(Project, "a compiler's list covers what no scan could find") {
  source = "#define TEXT(x) #x\n#include TEXT(computed.h)";
  search.compiler_lists_files = true;
  CHECK(is_never_cached());
  save("second/computed.h", "#include <system.h>");
  save("system/system.h", "#if __has_include(<optional.h>)\n#endif");
  files_read = {path("second/computed.h"), path("system/system.h")};
  for (const char* name : {"system/system.h", "first/computed.h", "first/system.h", "second/optional.h"})
    CHECK(depends_on(name));

  CHECK(cache::read_depfile("out\\ put.o : a.cu \\\n  my\\ b.h\tc$$\\#:.h\n\nother.h:\n") ==
        Names{"a.cu", "my b.h", "c$#:.h"});
}

TEST_CASE_FIXTURE(Project, "two copies of a project are told apart when each is the current folder") {
  const std::filesystem::path before = std::filesystem::current_path();
  source = "#define TEXT(x) #x\n#include TEXT(a.h)";
  search.folder = "";
  search.compiler_lists_files = true;
  for (const std::string copy : {"one", "two"}) {
    save(copy + "/a.h", copy);
    files_read = {path(copy + "/a.h")};
    std::filesystem::current_path(path(copy));
    CHECK(recompiles());
    CHECK_FALSE(recompiles());
  }
  std::filesystem::current_path(before);
}

TEST_CASE_FIXTURE(Project, "the files read are given for a source that is never cached") {
  source = "#include <a.h>\nconst char* built = __DATE__;";
  save("second/a.h", "");
  const auto accept = []() -> gpux::Expected<cache::Compiled> { return cache::Compiled{"output"}; };
  CHECK(build(accept)->files_read == Names{path("second/a.h")});
  CHECK(is_never_cached());
}

TEST_CASE_FIXTURE(Project, "errors are not cached, and the files read are given with a hit too") {
  source = "#include <a.h>";
  save("second/a.h", "");
  const auto refuse = []() -> gpux::Expected<cache::Compiled> { return gpux::Error(gpux::Errc::compile_failed, "no"); };
  CHECK(gpux::test::fails(build(refuse), gpux::Errc::compile_failed));
  CHECK(recompiles());
  const cache::Compiled hit = build(refuse).value();
  CHECK(hit.bytes == "output");
  CHECK(hit.files_read == Names{path("second/a.h")});
}

TEST_CASE_FIXTURE(Project, "after any changes to a tree of headers the cache gives what a compiler would") {
  std::mt19937 random(3);
  const auto pick = [&](const Names& names) { return names[random() % names.size()]; };
  const Names names{"a.h", "b.h", "sub/a.h", "sub/c.h", "../second/b.h"};
  source = "#include \"a.h\"\n#include <sub/c.h>";
  int hits = 0;
  for (int round = 0; round < 150; ++round) {
    const std::string name = pick({"src/", "first/", "second/"}) + pick(names);
    if (random() % 3 == 0) {
      std::error_code is_absent;
      std::filesystem::remove(path(name), is_absent);
    } else if (random() % 4 != 0) {
      save(name, gpux::detail::concat(random() % 10, "\n#include \"", pick(names), "\"\n#include <", pick(names), '>'));
    }
    const auto compile = [&]() -> gpux::Expected<cache::Compiled> {
      return cache::Compiled{preprocess(*this, source, "src")};
    };
    const cache::Compiled result = build(compile).value();
    REQUIRE(result.bytes == compile()->bytes);
    hits += result.from_cache ? 1 : 0;
  }
  CHECK(hits > 20);
}
