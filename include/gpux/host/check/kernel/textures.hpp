// Shows the checkers the texels that each thread's instruction on a texture or a surface touches, before it runs.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>

#include <gpux/host/check/kernel/state.hpp>
#include <gpux/host/interpreter/general/textures.hpp>

namespace gpux::detail::host::check {

class TextureWatcher {
 public:
  explicit TextureWatcher(BlockState& state) : state_(state), block_(state.block) {}

  void fetch(const Step& step) {
    require_place(step, step.in.size());
    const ops::texture::FetchForm form(*step.instruction);
    interpreter::general::for_each_image(block_, step, [&](unsigned thread, const Image& image, auto source) {
      const ops::texture::Fetch fetch = form.with(source);
      if (!can_read(fetch, image.layout.geometry)) return refuse_geometry(step, thread, image);
      return read_cell(step, thread, image, fetch);
    });
  }

  void surface(const Step& step) {
    const Action action = interpreter::general::action_on_surface(*step.instruction);
    require_place(step, step.in.size() - (action == Action::write ? step.count : 0));
    interpreter::general::for_each_landing(
        block_, step, [&](unsigned thread, const Image& image, const Landing& landing, auto value) {
          if (landing.kind == Landing::Kind::mismatched) return refuse_geometry(step, thread, image);
          if (landing.kind != Landing::Kind::inside) return true;
          Touch touch{interpreter::general::texel_access(thread, landing.address, landing.bytes, action)};
          if (!state_.shadow.resolve(step, touch)) return false;
          if (action == Action::write) {
            store(step, image, touch, ops::texture::stored_by(*step.instruction, image.layout.format, value));
          } else {
            load(step, touch);
          }
          return !block_.fault;
        });
  }

 private:
  using Cell = ops::texture::Cell;
  using Landing = ops::texture::Landing;

  /// The first `count` sources say where, and the results count as defined. The parts of a vector that PTX ignores
  /// hold copies of others, or registers that nothing wrote, which count as defined too.
  void require_place(const Step& step, std::size_t count) {
    state_.undefined.require(step, step.in[0], "is used as a handle");
    for (const Use& use : std::span(step.in).subspan(1, count - 1))
      state_.undefined.require(step, use, "is used as a coordinate");
    for (const Use& use : step.out) state_.undefined.registers.clear(use, block_.paths.active());
  }

  bool refuse_geometry(const Step& step, unsigned thread, const Image& image) {
    block_.fail(FaultKind::illegal_instruction,
                concat("the instruction is for another geometry than that of a ",
                       interpreter::general::noun_of(image.is_surface), " of a ", facts_of(image.layout.geometry).name,
                       "; a GPU would read zeros, and write nothing"),
                step, thread);
    return false;
  }

  void note(const Step& step, const Touch& touch, const std::byte* stored = nullptr) {
    state_.races.note(state_.races.origin_of(step, touch.access.action, touch.access.size), touch, stored);
  }

  bool read_cell(const Step& step, unsigned thread, const Image& image, const ops::texture::Fetch& fetch) {
    const Cell cell = cell_of(image, fetch);
    const TexelFormat format = image.layout.format;
    const std::size_t size = detail::bytes_of(format.type);
    std::array<Taint, 4> taints{};
    for (std::size_t corner = 0; corner < cell.addresses.size(); ++corner) {
      if (cell.addresses[corner] <= Cell::border) continue;
      Touch touch{
          interpreter::general::texel_access(thread, cell.addresses[corner], detail::bytes_of(format), Action::read)};
      if (!state_.shadow.resolve(step, touch)) return false;
      note(step, touch);
      if (UndefinedChecker::is_defined(touch)) continue;
      for (std::size_t i = 0; i < taints.size(); ++i) {
        const std::size_t channel = fetch.gathers.value_or(i);
        if (channel * size >= touch.access.size || (fetch.gathers && ops::texture::gathered_corners[i] != corner))
          continue;
        if (!taints[i]) taints[i] = state_.undefined.load(step, touch, channel * size, size);
      }
    }
    // Only a channel that comes through as it is may be padding that the kernel just copies.
    const bool converts =
        cell.use == Cell::Use::blended || image.sampler.normalized_reads || format.type == ChannelType::f16;
    taint_results(step, thread, taints, converts);
    return !block_.fault;
  }

  void taint_results(const Step& step, unsigned thread, const std::array<Taint, 4>& channels, bool converts) {
    for (std::size_t i = 0; i < channels.size(); ++i) {
      if (!channels[i]) continue;
      const Use& result = step.out[i * step.count / channels.size()];
      const bool is_computed = converts || ptx::bytes_of(result.type) * step.count != 16;
      state_.undefined.registers.set(result, thread,
                                     is_computed ? Taint{~Bits{0}, channels[i].origin | computed} : channels[i]);
    }
  }

  /// Or a reduction, which has no results.
  void load(const Step& step, const Touch& touch) {
    note(step, touch);
    if (UndefinedChecker::is_defined(touch)) return;
    state_.undefined.taint_results(step, touch);
    if (!step.out.empty()) return;
    state_.undefined.report(state_.undefined.load(step, touch, 0, touch.access.size / step.count),
                            "is updated by an atomic", block_.culprit(step, touch.access));
  }

  /// It also stores, so that each thread's value is compared with the one before. The step then stores the same.
  void store(const Step& step, const Image& image, const Touch& touch, const ops::texture::StoredBytes& bytes) {
    note(step, touch, bytes.data());
    std::array<Taint, 4> taints{};
    std::ranges::transform(std::span(step.in).last(step.count), taints.begin(),
                           [&](const Use& use) { return state_.undefined.registers.of(use, touch.access.thread); });
    const auto count =
        step.instruction->has(".p"_mod) ? static_cast<std::size_t>(image.layout.format.channels) : step.count;
    state_.undefined.store(step, touch, std::span(taints).first(count));
    std::memcpy(touch.bytes, bytes.data(), touch.access.size);
  }

  BlockState& state_;
  Block& block_;
};

}  // namespace gpux::detail::host::check
