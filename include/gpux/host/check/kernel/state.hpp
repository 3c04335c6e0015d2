// What the checkers keep for a launch, and for each of its blocks.
#pragma once

#include <optional>

#include <gpux/host/check/kernel/block_shadow.hpp>
#include <gpux/host/check/kernel/ordering.hpp>
#include <gpux/host/check/kernel/races.hpp>
#include <gpux/host/check/kernel/undefined.hpp>

namespace gpux::detail::host::check {

struct LaunchState {
  LaunchState(const Launch& launch, const interpreter::Code& code) : timeline(launch.blocks()), sites(code.sites) {}

  /// What can only be judged once all blocks have run.
  std::optional<Error> verdict(const Launch& launch) {
    std::optional<Error> race = sites.verdict();
    return race ? race : holes.verdict(launch);
  }

  Timeline timeline;
  GlobalShadow shadow;
  RaceSites sites;
  Holes holes;
};

struct BlockState {
  BlockState(Block& of_block, LaunchState& launch)
      : block(of_block),
        shadow(block, launch.shadow),
        ordering(launch.timeline, block.shape.threads),
        races(block, ordering, launch.sites),
        undefined(block, launch.holes) {}

  Block& block;
  BlockShadow shadow;
  BlockOrdering ordering;
  RaceChecker races;
  UndefinedChecker undefined;
};

}  // namespace gpux::detail::host::check
