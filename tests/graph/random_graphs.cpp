// Random graphs, which must give what their nodes would one after another.
#include <random>

#include "graph/graph_fixture.hpp"
#include "graph/random_nodes.hpp"

namespace gpux::test {
namespace {

TEST_CASE_FIXTURE(GraphFixture, "random graphs give the results of their nodes in order") {
  const Ints one{1};
  const auto set_flag = stream.upload(one).value();
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    graph = device.create_graph().value();
    const std::vector<RandomNode> nodes = random_nodes(random, 24, 1.0);
    GraphNodes names;
    for (const RandomNode& node : nodes) {
      const GraphNodes after = node.after_in(names);
      Graph<> inner = device.create_graph().value();
      node.add_to(inner, {}, add, values).value();
      switch (random() % 4) {
        case 0: names.push_back(graph.add_child(after, inner).value()); break;
        case 1: names.push_back(graph.add_if(after, set_flag, inner).value()); break;
        default: names.push_back(node.add_to(graph, after, add, values).value());
      }
    }
    Ints expected = stream.download(values).value();
    for (int round = 0; round < 2; ++round) {
      for (const RandomNode& node : nodes) node.apply_to(expected);
    }
    CHECK(run(graph, 2) == expected);
  }
}

}  // namespace
}  // namespace gpux::test
