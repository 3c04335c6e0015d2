#include "buffer_file.hpp"

#include <cstddef>
#include <utility>

#include <strings.h>

#include <gpux/core/message.hpp>
#include <gpux/core/read_file.hpp>

namespace gpux::command {
namespace {

bool names_an_array(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  return dot != std::string::npos && strcasecmp(&path[dot], ".npy") == 0;
}

}  // namespace

Expected<BufferFile> BufferFile::open(const BufferArgument& argument) {
  BufferFile file{argument};
  if (argument.is_read()) {
    GPUX_TRY(file.input, detail::read_file(argument.path));
  }
  if (argument.is_written()) GPUX_TRY(check_writable(argument.path));
  if (!names_an_array(argument.path)) return file;

  if (argument.is_read()) {
    Expected<NpyFormat> format = NpyFormat::of(file.input);
    if (!format) return detail::in_context(format.error(), argument.path.string());
    file.input = format->decode(std::move(file.input));
    file.format = std::move(*format);
  } else {
    file.format.emplace(argument.type, argument.count);
  }
  return file;
}

OutputFile BufferFile::output(std::string result) const {
  return {argument.path, format ? format->encode(std::move(result)) : std::move(result)};
}

}  // namespace gpux::command
