// The words and the finding for a race between streams, or between a stream and the host.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <gpux/core/error.hpp>
#include <gpux/core/finding.hpp>
#include <gpux/core/message.hpp>
#include <gpux/host/check/streams/access.hpp>
#include <gpux/host/check/streams/order.hpp>

namespace gpux::detail::host::check::streams {

inline constexpr const char* allocation_work = "allocate";
inline constexpr const char* discard_work = "allocate or free";

inline std::string words_for(const Finding::Memory& memory) {
  return concat("offset ", memory.offset, " of a ", memory.size, "-byte ", memory.name);
}

/// "written by add (argument 1) on stream 2", and for a kernel where it first did so.
inline std::string words_for(const Access& access) {
  const Finding::Party& party = access.party;
  if (party.work == allocation_work && !party.thread) return concat("allocated in the order of stream ", access.stream);
  std::string words = concat(writes(access.mode) ? "written by " : "read by ", party.work);
  if (access.memory.argument) words += concat(" (argument ", *access.memory.argument, ')');
  words += concat(access.is_in_graph ? " in a graph" : "", " on stream ", access.stream);
  if (party.ptx_line == 0) return words;
  const std::string in_ptx = concat("PTX line ", party.ptx_line, ": ", party.instruction);
  if (party.source_line == 0) return concat(words, ", first at ", in_ptx);
  return concat(words, ", first at ", party.source_file, ':', party.source_line, " (", in_ptx, ')');
}

inline Error report_race(const Access& later, const Race& race) {
  const Access& earlier = *race.earlier;
  Finding::Memory memory = later.memory;
  memory.offset = static_cast<std::int64_t>(race.address - later.region);
  if (!memory.argument) memory.argument = earlier.memory.argument;
  const bool is_one_graph = later.is_in_graph && earlier.is_in_graph && later.stream == earlier.stream;
  const std::string advice = is_one_graph ? "make one of the nodes wait for the other"
                                          : concat("record an event on stream ", earlier.stream, " and have stream ",
                                                   later.stream, " wait for it");
  const std::string message =
      concat("nothing orders two ", is_one_graph ? "nodes" : "streams", "' uses of ", words_for(memory), "\n  ",
             words_for(later), "\n  ", words_for(earlier), "\n  ", advice);
  return Error::fault({FaultKind::stream_race, {later.party, earlier.party}, std::move(memory)}, message);
}

inline Error report_undefined(const Access& read) {
  return Error::fault({FaultKind::uninitialized, {read.party}, read.memory},
                      concat(read.party.work, " reads ", words_for(read.memory), ", which was never given a value"));
}

inline Error report_refill(const Access& upload) {
  const Finding::Party host{.action = Finding::Action::write, .work = "host"};
  return Error::fault(
      {FaultKind::stream_race, {host, upload.party}, upload.memory},
      concat("the host changed pinned memory that a copy on stream ", upload.stream,
             " may not have read yet\n  the copy reads ", upload.party.bytes, " bytes at ", words_for(upload.memory),
             "\n  wait for the stream, or for an event after the copy, before writing there"));
}

}  // namespace gpux::detail::host::check::streams
